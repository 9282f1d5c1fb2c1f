//! A failure as plain data, with what is needed to explain it after its port has been closed.

use crate::engine::{Completion, Received, Request, RequestFailure};
use crate::host::keys::{KeyError, KeyKind, KeyTrouble, Keyring};
use crate::host::{HostError, Selector};
use crate::sys::Errno;
use crate::wire::bytes::padded;
use crate::wire::destination::PortlessLid;
use crate::wire::field::IB_SA_MKEY_F;
use crate::wire::text::until_nul;
use crate::wire::umad::Address;
use crate::wire::{Destination, Mad, ParseAddressError, Status, class};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Open {
        step: OpenStep,
        errno: Errno,
        needs_smi: bool,
    },
    Register {
        class: u8,
        errno: Errno,
    },
    Address(ParseAddressError),
    NeedsLid,
    PortlessLid(PortlessLid),
    NoSubnetManager,
    /// The counters of port 255 were asked of a node that does not add up its ports.
    NoSumOfPorts,
    Request(RequestFailure),
    Status(Status),
    /// An SA table of `length` bytes that does not end with a record.
    CutTable {
        length: usize,
    },
    /// Only `mad_rpc_rmpp` looks at the RMPP header, which is otherwise the kernel's business.
    #[cfg(feature = "mad")]
    RmppVersion,
    /// Another subscription receives the SA's reports on this port.
    ReportsTaken,
    /// The folder of keys cannot be read.
    Keys(KeyError),
    /// The process lacks memory or descriptors.
    System(Errno),
}

/// How far the opening of a port got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OpenStep {
    Driver,
    Choice,
    Device,
}

impl Cause {
    pub(crate) fn opening(error: HostError, needs_smi: bool) -> Self {
        let (step, errno) = match error {
            HostError::NoDriver => (OpenStep::Driver, Errno::ENOENT),
            HostError::OldDriver => (OpenStep::Driver, Errno::EOPNOTSUPP),
            HostError::NoSuchAdapter | HostError::NoSuchPort | HostError::NoDeviceNode => {
                (OpenStep::Choice, Errno::ENODEV)
            }
            HostError::Sysfs(errno) => (OpenStep::Choice, errno),
            HostError::Open { errno, .. } => (OpenStep::Device, errno),
        };
        Self::Open { step, errno, needs_smi }
    }

    pub(crate) fn errno(&self) -> Errno {
        match *self {
            Self::Open { errno, .. } | Self::Register { errno, .. } | Self::System(errno) => errno,
            Self::Address(_) | Self::NeedsLid | Self::PortlessLid(_) => Errno::EINVAL,
            Self::Keys(error) => error.errno(),
            Self::NoSubnetManager => Errno::ENXIO,
            Self::NoSumOfPorts => Errno::EOPNOTSUPP,
            Self::ReportsTaken => Errno::EADDRINUSE,
            Self::Request(failure) => failure.errno(),
            Self::Status(_) => Errno::EIO,
            Self::CutTable { .. } => Errno::EPROTO,
            #[cfg(feature = "mad")]
            Self::RmppVersion => Errno::EPROTO,
        }
    }

    /// Whether a request has had no reply in time.
    pub(crate) fn is_timeout(&self) -> bool {
        use RequestFailure::{SilentPath, Timeout};
        matches!(self, Self::Request(Timeout { .. } | SilentPath { .. }))
    }

    /// The status of the reply, if that is the cause.
    pub(crate) fn status(&self) -> Option<Status> {
        if let Self::Status(status) = *self { Some(status) } else { None }
    }
}

/// A local port as the program asked for it. No adapter and port 0 each mean the default.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PortName {
    /// One byte more than the kernel allows, so that a longer name matches no adapter.
    adapter: Option<[u8; 64]>,
    pub number: i32,
    /// The `umadN` that a default came to, which may no longer be the default.
    pub device: Option<u32>,
}

impl PortName {
    pub(crate) fn new(adapter: Option<&[u8]>, number: i32) -> Self {
        let adapter = adapter.map(|name| padded(until_nul(name)));
        Self { adapter, number, device: None }
    }

    pub(crate) fn adapter(&self) -> Option<&[u8]> {
        self.adapter.as_ref().map(|name| until_nul(name))
    }

    /// `None` if no port can have the number.
    pub(crate) fn selector(&self) -> Option<Selector<'_>> {
        let port = Some(self.number.try_into().ok()?);
        Some(Selector { adapter: self.adapter(), port, needs_smi: false })
    }
}

/// Which request failed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subject {
    pub class: u8,
    pub method: u8,
    pub attribute: u16,
    pub destination: Destination,
    pub has_global_route: bool,
    pub has_sm_key: bool,
    /// The key that the program has left to the port's folder.
    pub wanted_key: Option<KeyKind>,
    pub key_trouble: Option<KeyTrouble>,
}

impl Subject {
    pub(crate) fn of(mad: &Mad, address: &Address) -> Self {
        Self {
            class: mad.class(),
            method: mad.method(),
            attribute: mad.attribute(),
            destination: Destination::of(mad, address),
            has_global_route: address.global_route.is_some(),
            has_sm_key: mad.class() == class::SA && IB_SA_MKEY_F.read(&mad.0) != 0,
            wanted_key: KeyKind::wanted_by(mad),
            key_trouble: None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub cause: Cause,
    pub port: Option<PortName>,
    pub subject: Option<Subject>,
}

impl Fault {
    pub(crate) fn of_request(cause: Cause, request: &Request) -> Self {
        Self { cause, port: None, subject: Some(Subject::of(&request.mad, &request.address)) }
    }

    /// Notes what the port's keys may have to do with a timeout.
    pub(crate) fn with_keys(mut self, keys: &Keyring) -> Self {
        if let Some(subject) = self.subject.as_mut().filter(|_| self.cause.is_timeout()) {
            subject.key_trouble =
                subject.wanted_key.and_then(|kind| keys.trouble(kind, &subject.destination));
        }
        self
    }

    pub(crate) fn on(self, port: PortName) -> Self {
        Self { port: Some(port), ..self }
    }
}

impl From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        Self { cause, port: None, subject: None }
    }
}

/// The reply, if one came and has no error status.
pub(crate) fn good_reply(completion: &Completion) -> Result<&Received, Fault> {
    let cause = match &completion.result {
        Ok(reply) if reply.mad.status() == Status::OK => return Ok(reply),
        Ok(reply) => Cause::Status(reply.mad.status()),
        Err(failure) => Cause::Request(*failure),
    };
    Err(Fault::of_request(cause, &completion.request))
}
