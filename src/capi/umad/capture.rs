//! The process's capture, and which port each of its descriptors is.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use once_cell::race::OnceBox;

use super::header;
use crate::capi::cancel::without_cancellation;
use crate::capi::errno::keeping_errno;
use crate::capi::log::ibwarn;
use crate::capi::stdio::Strerror;
use crate::host::capture::{self, Capture, Direction, LocalLid, Trouble};
use crate::sys::fd::Fd;

const DESCRIPTORS: usize = 1024;
const FREE: u32 = 0;

/// It stays with its descriptor number, and serves the next device that gets the number.
struct Entry {
    fd_plus_one: AtomicU32,
    lid: LocalLid,
}

static CAPTURE: OnceBox<Capture> = OnceBox::new();
static ENTRIES: [Entry; DESCRIPTORS] =
    [const { Entry { fd_plus_one: AtomicU32::new(FREE), lid: LocalLid::of(0) } }; DESCRIPTORS];

fn key(fd: Fd) -> u32 {
    (fd.0 as u32).wrapping_add(1)
}

/// Notes which device a new descriptor is. The first one that finds the variable set starts
/// the capture.
pub(super) fn opened(fd: Fd, device: u32) {
    let start = |capture| CAPTURE.set(Box::new(capture)).is_ok();
    if CAPTURE.get().is_none() && Capture::from_environment().is_some_and(start) {
        // A bad path shows at once, and a run without MADs leaves a valid file.
        unnoticed(|| append(&[]));
    }
    let claim = |entry: &&Entry| {
        let holder = entry.fd_plus_one.compare_exchange(FREE, key(fd), Relaxed, Relaxed);
        holder.is_ok() || holder == Err(key(fd))
    };
    if let Some(entry) = CAPTURE.get().and_then(|_| ENTRIES.iter().find(claim)) {
        entry.lid.set_device(device);
    }
}

#[inline]
pub(super) fn is_on() -> bool {
    CAPTURE.get().is_some_and(Capture::is_on)
}

/// Runs `body` so that it neither changes `errno` nor lets the thread be cancelled.
pub(super) fn unnoticed<T>(body: impl FnOnce() -> T) -> T {
    keeping_errno(|| without_cancellation(body))
}

/// The records of `message`, a header and a MAD.
#[cold]
pub(super) fn records_of(message: &[u8], direction: Direction, fd: Fd) -> Option<Vec<u8>> {
    let entry = ENTRIES.iter().find(|entry| entry.fd_plus_one.load(Relaxed) == key(fd));
    let unknown = LocalLid::of(u32::MAX);
    let lid = entry.map_or(&unknown, |entry| &entry.lid);
    capture::records_of(message, header::size(), direction, lid)
}

#[cold]
pub(super) fn received(message: &[u8], fd: Fd) {
    unnoticed(|| {
        if let Some(records) = records_of(message, Direction::Received, fd) {
            append(&records);
        }
    });
}

#[cold]
pub(super) fn append(records: &[u8]) {
    let Some(capture) = CAPTURE.get() else { return };
    let why = match capture.append(records) {
        Ok(()) => return,
        Err(Trouble::System(errno)) => Strerror(errno).to_string(),
        Err(Trouble::Pipe) => "it is a pipe".into(),
        Err(Trouble::OtherContent) => "it holds something other than a capture of MADs".into(),
    };
    let path = capture.path();
    ibwarn!("umad_capture", "cannot record in {}: {why}; capture is off", path.display());
}
