//! What the capture file needs beyond `std::fs`.

use std::fs::File;
use std::os::fd::AsRawFd;

use super::Errno;

pub fn errno_of(error: &std::io::Error) -> Errno {
    error.raw_os_error().map_or(Errno::EIO, Errno::from_raw)
}

/// Takes the file's advisory lock without waiting.
pub fn try_lock(file: &File) -> Result<(), Errno> {
    // SAFETY: the descriptor is open.
    Errno::result(unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) }).map(drop)
}

/// Closing is not enough: a child forked meanwhile would keep the lock alive.
pub fn unlock(file: &File) {
    // SAFETY: the descriptor is open.
    unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_UN) };
}

/// Whether a file may grow to `size` without the process getting SIGXFSZ.
pub fn size_is_allowed(size: u64) -> bool {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: `limit` is valid for writing.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur == libc::RLIM_INFINITY || u128::from(size) <= u128::from(limit.rlim_cur)
}
