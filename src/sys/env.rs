//! Reads environment variables without the allocation and the lock of `std::env`. A forked child
//! could inherit that lock while another thread holds it.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// Passes a variable's value to `read`, if it is set.
pub(crate) fn with<T>(name: &CStr, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
    // SAFETY: `name` is terminated.
    let value = unsafe { libc::getenv(name.as_ptr()) };
    // SAFETY: getenv's result is a C string until the program changes the environment.
    (!value.is_null()).then(|| read(unsafe { CStr::from_ptr(value) }.to_bytes()))
}

/// The path in a variable, unless it is empty. A program that is set-uid or set-gid, or has file
/// capabilities, gets `None`, since it would open a file that its user may not.
pub(crate) fn path(name: &CStr) -> Option<PathBuf> {
    // SAFETY: getauxval takes any key.
    let is_privileged = || unsafe { libc::getauxval(libc::AT_SECURE) != 0 };
    let path = with(name, |value| PathBuf::from(OsStr::from_bytes(value)))?;
    (!path.as_os_str().is_empty() && !is_privileged()).then_some(path)
}
