//! The LID of the port behind a descriptor, which the driver's header does not give.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::host::adapter::Port;
use crate::host::nodes;
use crate::sys::fd::Fd;

/// The subnet manager may change a LID, but reading it can cost a firmware command.
const LIFETIME_MS: u64 = 100;
const DESCRIPTORS: usize = 1024;
const FREE: u32 = 0;

/// Atomics, so that neither `fork` nor cancellation can leave a lock behind.
struct Entry {
    fd_plus_one: AtomicU32,
    device: AtomicU32,
    /// When the LID was read, in milliseconds, above its 16 bits.
    dated_lid: AtomicU64,
}

static ENTRIES: [Entry; DESCRIPTORS] = [const {
    Entry {
        fd_plus_one: AtomicU32::new(FREE),
        device: AtomicU32::new(0),
        dated_lid: AtomicU64::new(0),
    }
}; DESCRIPTORS];

fn key(fd: Fd) -> u32 {
    (fd.0 as u32).wrapping_add(1)
}

/// An entry stays with its descriptor number, and serves the next device that gets the number.
pub(super) fn opened(fd: Fd, device: u32) {
    let claim = |entry: &&Entry| {
        let holder = entry.fd_plus_one.compare_exchange(FREE, key(fd), Relaxed, Relaxed);
        holder.is_ok() || holder == Err(key(fd))
    };
    if let Some(entry) = ENTRIES.iter().find(claim) {
        entry.device.store(device, Relaxed);
        entry.dated_lid.store(0, Relaxed);
    }
}

/// The base LID, or 0 if it is not known.
pub(super) fn of(fd: Fd, now: Duration) -> u16 {
    let Some(entry) = ENTRIES.iter().find(|entry| entry.fd_plus_one.load(Relaxed) == key(fd))
    else {
        return 0;
    };
    let (now_ms, dated_lid) = (now.as_millis() as u64, entry.dated_lid.load(Relaxed));
    if now_ms.abs_diff(dated_lid >> 16) < LIFETIME_MS {
        return dated_lid as u16;
    }
    let port = nodes::port_of(entry.device.load(Relaxed));
    let lid = port.and_then(|(adapter, number)| Port::new(&adapter, number).lid().ok());
    let lid = lid.unwrap_or(0) as u16;
    entry.dated_lid.store(now_ms << 16 | u64::from(lid), Relaxed);
    lid
}
