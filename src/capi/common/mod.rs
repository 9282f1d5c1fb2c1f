//! libibcommon
//!
//! The two functions of libibcommon that infiniband-diags 1.4.0 to 1.5.0 use. Both are
//! thread-safe.

// Nothing here allocates or can panic: either would link 270 KB of Rust's backtrace printer.

use std::ffi::{CStr, c_char, c_int};

use nix::time::ClockId;

use super::pointers;
use crate::sys::{Errno, fd};

/// Returns the microseconds since the epoch, by the wall clock.
#[unsafe(no_mangle)]
pub extern "C" fn getcurrenttime() -> u64 {
    let now = ClockId::CLOCK_REALTIME.now();
    now.map_or(0, |now| now.tv_sec() as u64 * 1_000_000 + now.tv_nsec() as u64 / 1000)
}

/// Reads the file `folder/file` into `text`: at most `size - 1` bytes, terminated, and cut at
/// the last newline.
///
/// Returns 0, or a negative errno value, which errno also holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sys_read_string(
    folder: *const c_char,
    file: *const c_char,
    text: *mut c_char,
    size: c_int,
) -> c_int {
    let read = || {
        // SAFETY: the C contract.
        let path = unsafe { [pointers::string(folder), pointers::string(file)] };
        let [Some(folder), Some(file)] = path else { return Err(Errno::EINVAL) };
        let mut path = [0; libc::PATH_MAX as usize];
        path.iter_mut().zip(folder.iter().chain(b"/").chain(file)).for_each(|(to, by)| *to = *by);
        let path = CStr::from_bytes_until_nul(&path).map_err(|_| Errno::ENAMETOOLONG)?;
        // SAFETY: the C contract.
        let text = unsafe { pointers::bytes_mut(text, pointers::size(size)) };
        let text = text.ok_or(Errno::EINVAL)?;
        let length = fd::read_line(path, text)?.len();
        *text.get_mut(length).ok_or(Errno::EINVAL)? = 0;
        Ok(0)
    };
    read().unwrap_or_else(|errno: Errno| {
        errno.set();
        -(errno as c_int)
    })
}
