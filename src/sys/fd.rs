//! Descriptors, through exactly the calls that ibsim's preload intercepts.

use std::ffi::c_int;
use std::os::fd::IntoRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use nix::NixPath;
use nix::fcntl::OFlag;
use nix::sys::stat::Mode;

use super::{Errno, last_errno};
use crate::capi::text::Text;
use crate::wire::text::{leading_number, until_nul, whole_number};

/// Not an `OwnedFd`: the simulator's descriptors are unknown to the kernel, and programs pass
/// any number.
#[derive(Clone, Copy)]
pub struct Fd(pub c_int);

impl Fd {
    /// Non-blocking, because the removal of a device does not wake a blocked `read`.
    pub fn open_device(path: &str) -> Result<Self, Errno> {
        Self::open(path.as_bytes(), OFlag::O_RDWR | OFlag::O_NONBLOCK)
    }

    fn open(path: &(impl NixPath + ?Sized), flags: OFlag) -> Result<Self, Errno> {
        match nix::fcntl::open(path, flags, Mode::empty()) {
            Ok(fd) => Ok(Self(fd.into_raw_fd())),
            Err(Errno::UnknownErrno) => Err(Errno::EIO),
            Err(errno) => Err(errno),
        }
    }

    pub fn read(self, buffer: &mut [u8]) -> Result<usize, Errno> {
        // SAFETY: the pointer and length are those of a live slice.
        match unsafe { libc::read(self.0, buffer.as_mut_ptr().cast(), buffer.len()) } {
            // The simulator returns the error in place of setting errno.
            count if count == -(libc::EAGAIN as isize) => Err(Errno::EAGAIN),
            count => usize::try_from(count).map_err(|_| last_errno()),
        }
    }

    pub fn write(self, bytes: &[u8]) -> Result<usize, Errno> {
        // SAFETY: the pointer and length are those of a live slice.
        let count = unsafe { libc::write(self.0, bytes.as_ptr().cast(), bytes.len()) };
        usize::try_from(count).map_err(|_| last_errno())
    }

    /// Whether input or an error came in time. A negative timeout waits for ever.
    pub fn poll(self, timeout_ms: c_int) -> Result<bool, Errno> {
        let mut watched = libc::pollfd { fd: self.0, events: libc::POLLIN, revents: 0 };
        // SAFETY: `watched` is one valid entry.
        match unsafe { libc::poll(&mut watched, 1, timeout_ms) } {
            ..0 => Err(last_errno()),
            ready => Ok(ready > 0),
        }
    }

    /// The N of the `/dev/infiniband/umadN` that this is, where `/proc` tells.
    pub fn device_number(self) -> Option<u32> {
        let (mut link, mut target) = ([0; 32], [0u8; 64]);
        let mut text = Text::new(&mut link);
        text.format(format_args!("/proc/self/fd/{}", self.0));
        let link = text.finish().as_ptr();
        // SAFETY: `link` is terminated, and the pointer and length are those of a live array.
        let length =
            unsafe { libc::readlink(link.cast(), target.as_mut_ptr().cast(), target.len()) };
        let digits =
            target.get(..length.try_into().ok()?)?.strip_prefix(b"/dev/infiniband/umad")?;
        whole_number(leading_number(digits, 10))?.try_into().ok()
    }

    pub fn close(self) {
        // SAFETY: no Rust object owns the descriptor.
        unsafe { libc::close(self.0) };
    }
}

/// Reads as much of a one-line file as leaves room for a terminator, up to its last newline.
pub fn read_line<'a>(
    path: &(impl NixPath + ?Sized),
    buffer: &'a mut [u8],
) -> Result<&'a [u8], Errno> {
    let fd = Fd::open(path, OFlag::O_RDONLY | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK)?;
    let room = buffer.len().saturating_sub(1);
    let count = fd.read(buffer.get_mut(..room).unwrap_or_default());
    fd.close();
    let text = until_nul(buffer.get(..count?).unwrap_or_default());
    let end = text.iter().rposition(|&byte| byte == b'\n').unwrap_or(text.len());
    Ok(text.get(..end).unwrap_or(text))
}

/// The names in a folder, in the kernel's order.
pub fn list(path: &[u8]) -> Result<Vec<Vec<u8>>, Errno> {
    // Rust clears errno as it reads, and `ibstat` prints what a missing sysfs file left there.
    let errno = Errno::last_raw();
    let entries = std::fs::read_dir(std::ffi::OsStr::from_bytes(path))
        .map_err(|error| super::file::errno_of(&error))?;
    let names = entries.map_while(Result::ok).map(|entry| entry.file_name().into_vec()).collect();
    Errno::set_raw(errno);
    Ok(names)
}

/// Whether a device node is there, without opening it. The simulator's nodes never are.
pub fn node_exists(path: &str) -> bool {
    nix::unistd::access(path, nix::unistd::AccessFlags::F_OK).is_ok()
}
