//! Descriptors, through exactly the calls that ibsim's preload intercepts.

use std::ffi::{CStr, CString, c_int};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, RawFd};
use std::os::unix::ffi::OsStringExt;

use nix::NixPath;
use nix::fcntl::OFlag;
use nix::sys::stat::Mode;

use super::{Errno, last_errno};

/// What becomes of a descriptor when the process runs another program.
#[derive(Clone, Copy, PartialEq)]
pub enum OnExec {
    Close,
    Inherit,
}

/// A descriptor of our own, which closes when it is dropped. It is not an `OwnedFd`, since the
/// simulator's descriptors are unknown to the kernel.
#[derive(Debug)]
pub struct Descriptor(c_int);

impl Descriptor {
    /// Non-blocking, because the removal of a device does not wake a blocked `read`.
    pub fn open_device(path: &str, on_exec: OnExec) -> Result<Self, Errno> {
        let mut flags = OFlag::O_RDWR | OFlag::O_NONBLOCK;
        flags.set(OFlag::O_CLOEXEC, on_exec == OnExec::Close);
        Self::open(path.as_bytes(), flags)
    }

    fn open(path: &(impl NixPath + ?Sized), flags: OFlag) -> Result<Self, Errno> {
        match nix::fcntl::open(path, flags, Mode::empty()) {
            Ok(fd) => Ok(Self(fd.into_raw_fd())),
            Err(Errno::UnknownErrno) => Err(Errno::EIO),
            Err(errno) => Err(errno),
        }
    }

    pub fn as_fd(&self) -> Fd<'_> {
        Fd(self.0, PhantomData)
    }
}

impl FromRawFd for Descriptor {
    unsafe fn from_raw_fd(fd: RawFd) -> Self {
        Self(fd)
    }
}

impl IntoRawFd for Descriptor {
    fn into_raw_fd(self) -> RawFd {
        ManuallyDrop::new(self).0
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours, and no `Fd` outlives this.
        unsafe { libc::close(self.0) };
    }
}

/// A descriptor that is lent. Unlike a `BorrowedFd`, it may be any number that a program passes.
#[derive(Clone, Copy, Debug)]
pub struct Fd<'a>(c_int, PhantomData<&'a Descriptor>);

impl AsRawFd for Fd<'_> {
    fn as_raw_fd(&self) -> RawFd {
        self.0
    }
}

impl Fd<'_> {
    /// # Safety
    /// If `fd` is open, its owner lends it for as long as the result is used.
    pub unsafe fn borrow_raw(fd: RawFd) -> Self {
        Self(fd, PhantomData)
    }

    pub fn read(self, buffer: &mut [u8]) -> Result<usize, Errno> {
        // SAFETY: the pointer and length are those of a live slice.
        unsafe { self.read_raw(buffer.as_mut_ptr(), buffer.len()) }
    }

    /// # Safety
    /// `start` has room for what the descriptor gives, which is at most `size` bytes.
    pub unsafe fn read_raw(self, start: *mut u8, size: usize) -> Result<usize, Errno> {
        // SAFETY: `start` has room for what is read, as the caller promises.
        match unsafe { libc::read(self.0, start.cast(), size) } {
            // The simulator returns the error in place of setting errno.
            count if count == -(libc::EAGAIN as isize) => Err(Errno::EAGAIN),
            count => usize::try_from(count).map_err(|_| last_errno()),
        }
    }

    pub fn write(self, bytes: &[u8]) -> Result<usize, Errno> {
        // SAFETY: the pointer and length are those of a live slice.
        unsafe { self.write_raw(bytes.as_ptr(), bytes.len()) }
    }

    /// Unlike a slice, the memory may be freed by another thread before this returns.
    ///
    /// # Safety
    /// `start` has `size` bytes until the kernel has copied them.
    pub unsafe fn write_raw(self, start: *const u8, size: usize) -> Result<usize, Errno> {
        // SAFETY: `start` has `size` bytes, as the caller promises.
        let count = unsafe { libc::write(self.0, start.cast(), size) };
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

    /// Whether the descriptor is one of ibsim's preload, which the kernel does not know.
    pub fn is_simulated(self) -> bool {
        // SAFETY: the call takes no pointer, and changes nothing.
        unsafe { libc::fcntl(self.0, libc::F_GETFD) < 0 }
    }
}

/// The file that a descriptor is open on, where `/proc` tells.
pub fn path_of(fd: RawFd) -> Option<Vec<u8>> {
    nix::fcntl::readlink(format!("/proc/self/fd/{fd}").as_str()).ok().map(OsStringExt::into_vec)
}

/// Reads the start of a file, and returns how many bytes came.
///
/// # Safety
/// `start` has room for `size` bytes.
pub unsafe fn read_start(
    path: &(impl NixPath + ?Sized),
    start: *mut u8,
    size: usize,
) -> Result<usize, Errno> {
    let file = Descriptor::open(path, OFlag::O_RDONLY | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK)?;
    // SAFETY: `start` has room for `size` bytes, as the caller promises.
    unsafe { file.as_fd().read_raw(start, size) }
}

/// Reads as much of a file as fits.
pub fn read_into<'a>(path: &[u8], buffer: &'a mut [u8]) -> Result<&'a [u8], Errno> {
    // SAFETY: the pointer and length are those of a live slice.
    let count = unsafe { read_start(path, buffer.as_mut_ptr(), buffer.len()) }?;
    buffer.get(..count).ok_or(Errno::EIO)
}

/// The names in a folder, in the kernel's order. `std::fs::read_dir` would clear the thread's `errno`,
/// and `ibstat` prints what a missing sysfs file left there.
pub fn list(path: &[u8]) -> Result<Vec<Vec<u8>>, Errno> {
    let path = CString::new(path).map_err(|_| Errno::EIO)?;
    // SAFETY: `path` is terminated.
    let folder = unsafe { libc::opendir(path.as_ptr()) };
    if folder.is_null() {
        return Err(last_errno());
    }
    // SAFETY: `folder` is open. An entry's name is terminated, and is copied before the next read.
    // No reference to the entry is made, since it may be shorter than its type.
    let names = std::iter::from_fn(|| unsafe {
        let entry = libc::readdir64(folder);
        let name = (!entry.is_null()).then(|| &raw const (*entry).d_name)?;
        Some(CStr::from_ptr(name.cast()).to_bytes().to_vec())
    });
    let names = names.filter(|name| name != b"." && name != b"..").collect();
    // SAFETY: `folder` is open, and is not used again.
    unsafe { libc::closedir(folder) };
    Ok(names)
}

/// Whether a device node is there, without opening it. The simulator's nodes never are.
pub fn node_exists(path: &str) -> bool {
    nix::unistd::access(path, nix::unistd::AccessFlags::F_OK).is_ok()
}
