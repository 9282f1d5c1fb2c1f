//! What the fuzz targets share.

#[path = "../../properties/checks/mod.rs"]
pub mod checks;
pub mod device;
pub mod host;

use std::ffi::CStr;

use ibmad::capi::mad::last_error::mad_last_error;

/// Checks that the call that has just failed set `errno`, and is explained in a sentence.
pub fn check_failure() {
    assert_ne!(std::io::Error::last_os_error().raw_os_error(), Some(0));
    // SAFETY: the result is a C string of this thread.
    let sentence = unsafe { CStr::from_ptr(mad_last_error()) }.to_bytes();
    assert!(sentence.len() > 10, "{}", sentence.escape_ascii());
}
