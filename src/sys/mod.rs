//! Safe wrappers around system calls.

pub mod cancel;
pub mod env;
pub mod fd;
pub mod file;
pub mod ioctl;
pub mod wake;

pub use nix::errno::Errno;

/// The `errno` of a call that has just failed. ibsim's preload fails without setting one.
fn last_errno() -> Errno {
    match Errno::last() {
        Errno::UnknownErrno => Errno::EIO,
        errno => errno,
    }
}
