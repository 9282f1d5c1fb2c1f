//! `LIBIBUMAD_CAPTURE`: a record of every MAD, in a file that Wireshark opens.

mod file;
mod local_lid;
pub mod record;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use once_cell::race::OnceBox;
pub use record::Direction;

use super::device::header_size;
use crate::capi::log::ibwarn;
use crate::sys::fd::Fd;
use crate::sys::memory::header_of;
use crate::sys::process::without_cancellation;
use crate::sys::{Errno, env};

static IS_ON: AtomicBool = AtomicBool::new(false);
/// The file's name, in which `%p` still stands.
static NAME: OnceBox<PathBuf> = OnceBox::new();

/// Notes which device a new descriptor is. The first one that finds the variable set starts
/// the capture.
pub fn opened(fd: Fd, device: u32) {
    // The file would be created with privileges that the user does not have.
    if NAME.get().is_none() && !env::is_privileged() {
        let name = env::with(c"LIBIBUMAD_CAPTURE", file::anchored).flatten();
        if name.is_some_and(|name| NAME.set(Box::new(name)).is_ok()) {
            IS_ON.store(true, Relaxed);
            // A bad path shows at once, and a run without MADs leaves a valid file.
            without_cancellation(|| append(&[]));
        }
    }
    if NAME.get().is_some() {
        local_lid::opened(fd, device);
    }
}

/// The time since the epoch, if a capture is running.
#[inline]
pub fn moment() -> Option<Duration> {
    IS_ON.load(Relaxed).then(|| SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default())
}

/// Records `message`, a header and a MAD, if there is a [`moment`].
#[inline]
pub fn record(moment: Option<Duration>, direction: Direction, fd: Fd, message: &[u8]) {
    if let Some(time) = moment {
        record_at(time, direction, fd, message);
    }
}

#[cold]
fn record_at(time: Duration, direction: Direction, fd: Fd, message: &[u8]) {
    let (Some(header), Some(mad)) = (header_of(message), message.get(header_size()..)) else {
        return;
    };
    let errno = Errno::last_raw();
    without_cancellation(|| {
        let local_lid = local_lid::of(fd, time);
        let trip = record::Trip { time, direction, local_lid, remote: header.address };
        append(&record::records(&trip, mad));
    });
    Errno::set_raw(errno);
}

fn append(records: &[u8]) {
    let Some(path) = NAME.get().map(|name| file::for_this_process(name)) else { return };
    if let Err(why) = file::append(&path, records) {
        if IS_ON.swap(false, Relaxed) {
            ibwarn!("umad_capture", "cannot record in {}: {why}; capture is off", path.display());
        }
    }
}
