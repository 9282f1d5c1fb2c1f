//! Why a libibmad call failed. That is either a fault that the Rust core reports, such as a
//! timeout, or a mistake that only a C program can make, such as a NULL pointer.

use std::cell::LazyCell;
use std::ffi::{c_int, c_uint, c_void};
use std::fmt;

use crate::capi::pointers::Buffer;
use crate::client::explain::local::{opened_port, trouble};
use crate::client::explain::sentence::{class_title, explain};
use crate::client::fault::{Cause, Fault};
use crate::engine::RequestFailure;
use crate::host::status::PortStatus;
use crate::sys::Errno;
use crate::wire::ParseAddressError;
use crate::wire::destination::PortlessLid;

/// An argument of an export, by its name in the header.
pub(super) type Parameter = &'static str;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mistake {
    Null(Parameter),
    OutOfRange(Parameter),
    BufferTooSmall,
    UnknownField(c_uint),
    NoSuchField,
    /// Data that would lie outside the MAD.
    Span {
        offset: c_int,
        size: c_int,
    },
    HopCount(c_int),
    Lid(c_int),
    NeedsLid,
    PortlessLid(PortlessLid),
    PortNumber(c_uint),
    Tries(c_int),
    PortNotOpen,
    UnknownClass(c_int),
    NoVendorClass(c_uint),
    AlreadyRegistered(u8),
    AlreadyQueued,
    NotQueued,
}

impl Mistake {
    fn errno(self) -> Errno {
        match self {
            Self::PortNotOpen => Errno::EBADF,
            Self::AlreadyQueued => Errno::EBUSY,
            Self::NotQueued | Self::NoSuchField => Errno::ENOENT,
            _ => Errno::EINVAL,
        }
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Null(name) => write!(out, "the argument {name} is NULL"),
            Self::OutOfRange(name) => write!(out, "the value of {name} is out of range"),
            Self::BufferTooSmall => write!(out, "the buffer is too small"),
            Self::UnknownField(id) => {
                write!(out, "{} is not a field of enum MAD_FIELDS", id as i32)
            }
            Self::NoSuchField => write!(out, "no field has that attribute and name"),
            Self::Span { offset, size } => write!(
                out,
                "{size} bytes of data at offset {offset} do not fit a MAD: check dataoffs and datasz"
            ),
            Self::HopCount(count) => write!(out, "a directed route has 0 to 63 hops, not {count}"),
            Self::Lid(lid) => write!(out, "the destination's LID, {lid}, has more than 16 bits"),
            Self::NeedsLid => out.write_str(&explain(&Cause::NeedsLid.into(), || None)),
            Self::PortlessLid(lid) => lid.fmt(out),
            Self::PortNumber(number) => {
                write!(out, "there is no port {number}: ports go up to 255")
            }
            Self::Tries(tries) => write!(out, "a request cannot be sent {tries} times"),
            Self::PortNotOpen => write!(
                out,
                "the port is not open: call madrpc_init first, and use a pair's smi port only if \
                 the adapter has one"
            ),
            Self::UnknownClass(class) => {
                write!(
                    out,
                    "the class {class:#x} is unknown to libibmad: register it with umad_register"
                )
            }
            Self::NoVendorClass(class) => write!(out, "{class:#x} is not a vendor class"),
            Self::AlreadyRegistered(class) => {
                let class = class_title(class);
                write!(out, "{class} already has an agent on this port: serve it on another")
            }
            Self::AlreadyQueued => write!(out, "the entry is already in the queue"),
            Self::NotQueued => write!(out, "the entry is not in the queue"),
        }
    }
}

pub(super) struct Explanation {
    pub(super) sentence: String,
    /// What other failures of the same cause have in common with this one, such as a local port
    /// that is down. A terminal is told each cause only once. `None` stands for the whole sentence.
    pub(super) shared: Option<String>,
}

/// This type is `Copy`, because the thread-local that keeps the last error must have no destructor.
#[derive(Clone, Copy, Debug)]
#[allow(clippy::large_enum_variant)]
pub(crate) enum CallError {
    Mistake(Mistake),
    Fault(Fault),
}

impl CallError {
    pub(crate) fn errno(&self) -> Errno {
        match self {
            Self::Mistake(mistake) => mistake.errno(),
            Self::Fault(fault) => fault.cause.errno(),
        }
    }

    /// The status of the reply, or 0 if none came.
    pub(super) fn mad_status(&self) -> u16 {
        match self {
            Self::Mistake(_) => 0,
            Self::Fault(fault) => fault.cause.status().map_or(0, u16::from),
        }
    }

    /// The error as a sentence, with a capital and a full stop.
    pub(super) fn explain(&self) -> Explanation {
        let mut explanation = match self {
            Self::Mistake(mistake) => Explanation { sentence: mistake.to_string(), shared: None },
            Self::Fault(fault) => explain_to_c(fault),
        };
        if let Some(first) = explanation.sentence.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        explanation.sentence.push('.');
        explanation
    }
}

/// Explains a fault. Sysfs is read only here, and not when the call fails, so that tools that probe
/// for optional attributes do not pay for it.
fn explain_to_c(fault: &Fault) -> Explanation {
    let status = LazyCell::new(|| PortStatus::read(&opened_port(fault.port.as_ref()?)?).ok());
    let trouble = || status.as_ref().and_then(|port| trouble(port, fault));
    let shared = match fault.cause {
        Cause::Request(RequestFailure::Timeout { .. }) => {
            trouble().or(fault.subject.map(|subject| subject.destination.to_string()))
        }
        Cause::Request(RequestFailure::SilentPath { .. }) => trouble().or(Some("the path".into())),
        _ => None,
    };
    let remedy = match fault.cause {
        Cause::Request(RequestFailure::LongReply { .. }) => {
            ": fetch tables with sa_get_table, or narrow the query"
        }
        Cause::Request(RequestFailure::Receive(Errno::ENOSPC)) => ", so fetch it with umad_recv",
        _ => "",
    };
    Explanation { sentence: explain(fault, || status.clone()) + remedy, shared }
}

impl From<Mistake> for CallError {
    fn from(mistake: Mistake) -> Self {
        Self::Mistake(mistake)
    }
}

impl From<Fault> for CallError {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Cause> for CallError {
    fn from(cause: Cause) -> Self {
        Self::Fault(cause.into())
    }
}

impl From<ParseAddressError> for CallError {
    fn from(error: ParseAddressError) -> Self {
        Cause::Address(error).into()
    }
}

/// A pointer that may not be NULL.
pub(super) fn required<T>(pointer: Option<T>, name: Parameter) -> Result<T, Mistake> {
    pointer.ok_or(Mistake::Null(name))
}

/// A buffer that may not be NULL.
///
/// # Safety
/// `start` is NULL, or has `size` bytes for as long as the result is used.
pub(super) unsafe fn required_buffer<'a>(
    start: *const c_void,
    size: usize,
    name: Parameter,
) -> Result<Buffer<'a>, Mistake> {
    // SAFETY: `start` is NULL or has `size` bytes.
    required((!start.is_null()).then(|| unsafe { Buffer::new(start, size) }), name)
}
