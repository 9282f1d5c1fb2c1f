//! libibcommon
//!
//! The two functions of libibcommon that infiniband-diags 1.4.0 to 1.5.0 use. Both are
//! thread-safe.

use std::ffi::{c_char, c_int};
use std::time::{SystemTime, UNIX_EPOCH};

use super::pointers;
use crate::sys::{Errno, fd};

/// Returns the microseconds since the epoch, by the wall clock.
#[unsafe(no_mangle)]
pub extern "C" fn getcurrenttime() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_micros() as u64)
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
        let path = [folder, b"/", file].concat();
        // SAFETY: the C contract.
        let text = unsafe { pointers::bytes_mut(text, pointers::size(size)) };
        let text = text.ok_or(Errno::EINVAL)?;
        let length = fd::read_line(&path, text)?.len();
        *text.get_mut(length).ok_or(Errno::EINVAL)? = 0;
        Ok(0)
    };
    read().unwrap_or_else(|errno: Errno| {
        errno.set();
        -(errno as c_int)
    })
}
