//! Why a libibumad call failed.

use std::ffi::c_int;

use crate::sys::Errno;

/// C gets a negative code and `errno`, and for many failures the two have always differed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error {
    /// A failure whose code is its `errno`.
    Plain(Errno),
    /// `ib_umad` is not loaded, or too old.
    NoDriver(Errno),
    /// No adapter and port fit the request.
    NoSuchPort(Errno),
    /// The driver has no device for the port.
    NoDevice,
    /// A port's files could not be read, or its device not opened, polled or written.
    Io(Errno),
    /// A failure for which C gets -1, such as an agent that the kernel refuses.
    MinusOne(Errno),
}

impl Error {
    pub const INVALID: Self = Self::Plain(Errno::EINVAL);

    pub fn errno(self) -> Errno {
        match self {
            Self::Plain(errno)
            | Self::NoDriver(errno)
            | Self::NoSuchPort(errno)
            | Self::Io(errno)
            | Self::MinusOne(errno) => errno,
            Self::NoDevice => Errno::ENOENT,
        }
    }

    pub fn code(self) -> c_int {
        let code = match self {
            Self::Plain(errno) => errno,
            Self::NoDriver(_) => Errno::EOPNOTSUPP,
            Self::NoSuchPort(_) => Errno::ENODEV,
            Self::NoDevice => Errno::EINVAL,
            Self::Io(_) => Errno::EIO,
            Self::MinusOne(_) => Errno::EPERM,
        };
        -(code as c_int)
    }
}

impl From<Errno> for Error {
    fn from(errno: Errno) -> Self {
        Self::Plain(errno)
    }
}
