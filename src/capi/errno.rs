//! Hiding our own work from the program's `errno`.

use crate::sys::Errno;

/// Runs `body`, and then puts `errno` back as it was.
pub fn keeping_errno<T>(body: impl FnOnce() -> T) -> T {
    let errno = Errno::last_raw();
    let result = body();
    Errno::set_raw(errno);
    result
}
