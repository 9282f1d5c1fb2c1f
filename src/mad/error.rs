//! Why a libibmad call failed.

use std::ffi::{c_int, c_uint};

use super::open::PortName;
use crate::capi::abi::PortId;
use crate::capi::text::c_array;
use crate::sys::Errno;
use crate::sys::libibumad::Refusal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error {
    /// A pointer that may not be NULL, by its parameter's name.
    Null(&'static str),
    /// A parameter that is out of range, by its name.
    OutOfRange(&'static str),
    BufferTooSmall,
    OutOfMemory,
    UnknownField(c_uint),
    /// Data that would lie outside the MAD.
    Span {
        offset: c_int,
        size: c_int,
    },
    HopCount(c_int),
    NeedsLid,
    /// Text that is not the `expected` kind of address.
    Address {
        text: [u8; 40],
        expected: &'static str,
    },
    NoSubnetManager,

    Open {
        refusal: Refusal,
        needs_smi: bool,
    },
    PortNotOpen,
    UnknownClass(c_int),
    AlreadyRegistered(u8),
    Register {
        class: u8,
        errno: Errno,
    },
    NotRegistered(u8),

    Send(Errno),
    Receive(Errno),
    Timeout {
        tries: c_int,
        elapsed_ms: u64,
        notice_was_late: bool,
    },
    Status(u16),
    ShortReply {
        length: usize,
    },
    LongReply {
        length: usize,
        limit: usize,
    },
    RedirectLoop,
    RmppVersion,
}

impl Error {
    pub fn address(text: &[u8], expected: &'static str) -> Self {
        Self::Address { text: c_array(text), expected }
    }

    pub fn errno(&self) -> Errno {
        match *self {
            Self::Null(_)
            | Self::OutOfRange(_)
            | Self::BufferTooSmall
            | Self::UnknownField(_)
            | Self::Span { .. }
            | Self::HopCount(_)
            | Self::NeedsLid
            | Self::Address { .. }
            | Self::UnknownClass(_)
            | Self::AlreadyRegistered(_)
            | Self::NotRegistered(_) => Errno::EINVAL,
            Self::OutOfMemory => Errno::ENOMEM,
            Self::NoSubnetManager => Errno::ENXIO,
            Self::Open { refusal, .. } => refusal.errno,
            Self::PortNotOpen => Errno::EBADF,
            Self::Register { errno, .. } | Self::Send(errno) | Self::Receive(errno) => errno,
            Self::Timeout { .. } => Errno::ETIMEDOUT,
            Self::Status(_) => Errno::EIO,
            Self::ShortReply { .. } | Self::RmppVersion => Errno::EPROTO,
            Self::LongReply { .. } => Errno::ENOSPC,
            Self::RedirectLoop => Errno::ELOOP,
        }
    }

    /// The status of the reply, or 0 if none came.
    pub fn mad_status(&self) -> u16 {
        if let Self::Status(status) = *self { status } else { 0 }
    }
}

/// Which request failed.
#[derive(Clone, Copy, Debug)]
pub struct Subject {
    pub class: u8,
    pub method: u8,
    pub attribute: u16,
    pub dest: PortId,
}

/// An error, with what is needed to explain it after the port has been closed.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub error: Error,
    pub port: Option<PortName>,
    pub subject: Option<Subject>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, port: None, subject: None }
    }
}
