//! Safe wrappers around the C library, the kernel and libibumad's exports.

pub mod env;
pub mod fd;
pub mod file;
pub mod ibdebug;
pub mod ioctl;
pub mod libibumad;
pub mod memory;
pub mod process;
pub mod stdio;
pub mod wake;

pub use nix::errno::Errno;

/// The `errno` of a call that has just failed. ibsim's preload fails without setting one.
fn last_errno() -> Errno {
    match Errno::last() {
        Errno::UnknownErrno => Errno::EIO,
        errno => errno,
    }
}
