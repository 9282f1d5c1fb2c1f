//! Properties that hold for any input. The tests feed them from a seed, and the fuzz targets
//! from libFuzzer.

// The fuzz package exports this module.
#![allow(unreachable_pub)]

pub mod addresses;
mod fields;
pub mod formatters;
mod source;

pub use fields::FIELDS;
pub use source::Source;

/// Odd input makes the library warn on C's `stderr`. A failure is still reported: Rust writes to
/// the descriptor.
pub fn discard_warnings() {
    unsafe extern "C" {
        static mut stderr: *mut libc::FILE;
    }
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: glibc lets a program assign `stderr`, and whatever prints there calls this first.
    ONCE.call_once(|| unsafe { stderr = libc::fopen(c"/dev/null".as_ptr(), c"w".as_ptr()) });
}
