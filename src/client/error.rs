//! The Rust API's one error.

use std::{fmt, io};

use super::explain::explain;
use super::fault::{Cause, Fault};
use crate::engine::Failure;
use crate::sys::Errno;
use crate::wire::{Destination, ParseAddressError, Status};

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
///
/// It displays the cause and, where there is one, the remedy. To find those it may look at the
/// host's ports as they are when it is displayed. The wording is for people, and may change: a
/// program should look at [`kind`](Self::kind).
pub struct Error(Inner);

#[derive(Debug)]
enum Inner {
    Fault(Box<Fault>),
    Io(io::Error),
}

/// What kind of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The host has no such adapter or port, or no `ib_umad` driver.
    NotFound,
    /// The process may not open the port's device, or a file.
    PermissionDenied,
    /// The port cannot carry this class, as an Ethernet port carries no SMPs.
    Unsupported,
    /// An address or another argument is wrong.
    InvalidInput,
    /// No subnet manager has configured the port.
    NoSubnetManager,
    /// No reply came.
    TimedOut,
    /// The reply has an error [`Status`].
    Refused,
    /// A reply or a file is cut or malformed.
    InvalidData,
    /// Any other failure, such as the removal of the adapter.
    Other,
}

impl Error {
    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        match self.fault().map(|fault| fault.cause) {
            Some(Cause::Status(_)) => ErrorKind::Refused,
            Some(Cause::NoSubnetManager) => ErrorKind::NoSubnetManager,
            _ => match self.io_kind() {
                io::ErrorKind::NotFound => ErrorKind::NotFound,
                io::ErrorKind::PermissionDenied => ErrorKind::PermissionDenied,
                io::ErrorKind::Unsupported => ErrorKind::Unsupported,
                io::ErrorKind::InvalidInput => ErrorKind::InvalidInput,
                io::ErrorKind::TimedOut => ErrorKind::TimedOut,
                io::ErrorKind::InvalidData => ErrorKind::InvalidData,
                _ => ErrorKind::Other,
            },
        }
    }

    /// The status with which the node refused the request, if it did.
    pub fn status(&self) -> Option<Status> {
        self.fault()?.cause.status()
    }

    /// Where the request went, if a request failed.
    pub fn destination(&self) -> Option<Destination> {
        Some(self.fault()?.subject?.destination)
    }

    pub(crate) fn new(fault: impl Into<Fault>) -> Self {
        Self(Inner::Fault(Box::new(fault.into())))
    }

    fn fault(&self) -> Option<&Fault> {
        match &self.0 {
            Inner::Fault(fault) => Some(fault),
            Inner::Io(_) => None,
        }
    }

    fn io_kind(&self) -> io::ErrorKind {
        let cause = match &self.0 {
            Inner::Fault(fault) => fault.cause,
            Inner::Io(error) => return error.kind(),
        };
        match (cause, cause.errno()) {
            (Cause::Open { .. }, Errno::ENODEV) => io::ErrorKind::NotFound,
            (Cause::Register { .. }, Errno::EPROTONOSUPPORT) => io::ErrorKind::Unsupported,
            (Cause::NoSubnetManager, _) => io::ErrorKind::NetworkDown,
            (Cause::Request(Failure::LongReply { .. } | Failure::RedirectLoop), _)
            | (_, Errno::EPROTO) => io::ErrorKind::InvalidData,
            (_, Errno::EIO) => io::ErrorKind::Other,
            (_, errno) => io::Error::from(errno).kind(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Inner::Fault(fault) => out.write_str(&explain(fault).sentence),
            Inner::Io(error) => error.fmt(out),
        }
    }
}

/// It shows the sentence, since that is what `main` prints when it returns an error.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Error");
        fields.field("kind", &self.kind()).field("cause", &self.to_string()).finish()
    }
}

impl std::error::Error for Error {}

impl From<ParseAddressError> for Error {
    fn from(error: ParseAddressError) -> Self {
        Self::new(Cause::Address(error))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self(Inner::Io(error)))
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = error.io_kind();
        match error.0 {
            Inner::Io(error) => error,
            Inner::Fault(_) => Self::new(kind, error),
        }
    }
}
