//! What goes into the engine, and what comes out.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use super::map::Fibonacci;
use crate::sys::Errno;
use crate::wire::bytes::padded;
use crate::wire::packet::{MAD_SIZE, Mad};
use crate::wire::umad::{Address, FULL_SIZE, Header};
use crate::wire::{class, method};

/// From here on, an attribute is a vendor's own.
const VENDOR_ATTRIBUTES: u16 = 0xff00;
const MELLANOX_EXTENDED_PORT_INFO: u16 = 0xff90;

/// A MAD that is ready to go, and what to expect of it.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// Its tries share it.
    pub mad: Arc<Mad>,
    /// A redirect changes it.
    pub address: Address,
    pub target: Target,
    pub tid: Tid,
    /// For each try.
    pub timeout_ms: u32,
    pub tries: u32,
    pub schedule: Schedule,
    pub follows_redirects: bool,
    /// The end of the data that the caller will read.
    pub reply_size: usize,
    /// The longest reply that the caller can take.
    pub reply_limit: usize,
}

impl Request {
    /// A request whose reply is one whole MAD.
    pub(crate) fn new(mad: Mad, address: Address, timeout_ms: u32, tries: u32) -> Self {
        Self {
            target: Target::Node(node_id(&mad, &address)),
            mad: Arc::new(mad),
            address,
            tid: Tid::Fresh,
            timeout_ms,
            tries,
            schedule: Schedule::Fixed,
            follows_redirects: true,
            reply_size: MAD_SIZE,
            reply_limit: MAD_SIZE,
        }
    }

    pub(super) fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.into())
    }

    /// Only a request without effects may be sent early. The SA would build its answer twice, and a
    /// vendor's Get may take a lock in the device.
    pub(super) fn may_be_early(&self) -> bool {
        let (class, attribute) = (self.mad.class(), self.mad.attribute());
        let is_harmless = match class {
            class::PERFORMANCE => attribute < VENDOR_ATTRIBUTES,
            class::SMP | class::DIRECTED_SMP => {
                attribute < VENDOR_ATTRIBUTES || attribute == MELLANOX_EXTENDED_PORT_INFO
            }
            _ => false,
        };
        self.schedule != Schedule::Fixed && self.mad.method() == method::GET && is_harmless
    }

    pub(super) fn question(&self) -> Question {
        let (mad, mut hasher) = (&self.mad, Fibonacci::default());
        let asked = (node_id(mad, &self.address), mad.class(), mad.method(), mad.attribute());
        (asked, self.timeout_ms, self.tries).hash(&mut hasher);
        Question(hasher.finish() as u32)
    }

    pub(super) fn transmit(&self) -> Transmit {
        Transmit { mad: Arc::clone(&self.mad), address: self.address, timeout_ms: self.timeout_ms }
    }
}

/// Stands for requests that differ in no more than a port's or a block's number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Question(u32);

/// When a request is sent again. One that may have an effect always keeps to `Fixed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Schedule {
    /// Its tries are a timeout apart.
    Fixed,
    /// As `Fixed`, with copies in between while it is overdue.
    Early,
    /// As `Early`, but copies count as tries, so that it fails after one timeout.
    Brief,
    /// As `Early`, with one more timeout if its silence may be due to loss.
    Persistent,
}

/// Stands for a destination in one word. Two that collide merely share a limit.
fn node_id(mad: &Mad, address: &Address) -> u64 {
    match (mad.route(), address.global_route) {
        (None, None) => address.lid.into(),
        (route, global_route) => {
            let mut hasher = DefaultHasher::new();
            (address.lid, route, global_route.map(|route| route.gid)).hash(&mut hasher);
            hasher.finish()
        }
    }
}

/// Which node has to answer a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Target {
    /// Requests with the same number load the same node.
    Node(u64),
    /// The request probes a cable, and may reach any node.
    Unknown,
}

/// Where a request's transaction id comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tid {
    /// The engine chooses it.
    Fresh,
    /// The MAD has one that has never been used. libibmad shows it to the program beforehand.
    #[cfg(any(test, feature = "mad"))]
    Unused,
    /// The MAD has one that may have been sent before. The engine replaces it where the kernel
    /// refuses it, or where an earlier request's reply could be taken for this one's.
    Used,
}

/// A message from the driver: a MAD, or the notice that a send went unanswered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Received {
    header: [u8; FULL_SIZE],
    header_size: usize,
    /// The first segment, padded with zeros.
    pub mad: Box<Mad>,
    length: usize,
    /// The whole buffer of a message that is longer than one MAD.
    long: Vec<u8>,
}

impl Received {
    /// `buffer` starts with a header, and the message after it has `length` bytes. Of a long
    /// message, this keeps the first segment.
    pub(crate) fn new(buffer: &[u8], header_size: usize, length: usize) -> Self {
        let (head, body) = buffer.split_at(header_size.min(buffer.len()));
        let mad = Box::new(Mad(padded(body.get(..length).unwrap_or(body))));
        Self { header: padded(head), header_size, mad, length, long: Vec::new() }
    }

    /// As [`new`](Self::new), keeping every segment.
    pub(crate) fn with_segments(buffer: Vec<u8>, header_size: usize, length: usize) -> Self {
        let first = Self::new(&buffer, header_size, length);
        Self { long: buffer, ..first }
    }

    /// The driver's header.
    pub(crate) fn header(&self) -> &[u8] {
        self.header.get(..self.header_size).unwrap_or(&self.header)
    }

    /// The length of the message, without the driver's header.
    pub(crate) fn length(&self) -> usize {
        self.length
    }

    /// Exactly what was received, without the driver's header.
    pub(crate) fn bytes(&self) -> &[u8] {
        let start = self.long.get(self.header_size..).unwrap_or(&self.mad.0);
        start.get(..self.length).unwrap_or(start)
    }

    /// Whether this is the driver's notice of a timeout. Old kernels mark a reply that they had to
    /// cut with ENOMEM.
    pub(crate) fn is_notice(&self) -> bool {
        let status = Header::new(self.header()).map_or(0, |header| header.status());
        status != 0 && status != Errno::ENOMEM as u32
    }

    /// Whether this ends a transaction, as opposed to starting one.
    pub(crate) fn is_answer(&self) -> bool {
        self.mad.is_response() || self.is_notice()
    }
}

/// Why a request got no reply that can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// The port has no agent for this class.
    NotRegistered(u8),
    Closed,
    Send(Errno),
    Receive(Errno),
    /// With no tries, it was waiting for a node that left others like it unanswered.
    Timeout {
        tries: u32,
        elapsed: Duration,
        notice_was_late: bool,
    },
    ShortReply {
        length: usize,
    },
    LongReply {
        length: usize,
        limit: usize,
    },
    RedirectLoop,
}

impl Failure {
    pub(crate) fn errno(self) -> Errno {
        match self {
            Self::NotRegistered(_) => Errno::EINVAL,
            Self::Closed => Errno::EBADF,
            Self::Send(errno) | Self::Receive(errno) => errno,
            Self::Timeout { .. } => Errno::ETIMEDOUT,
            Self::ShortReply { .. } => Errno::EPROTO,
            Self::LongReply { .. } => Errno::ENOSPC,
            Self::RedirectLoop => Errno::ELOOP,
        }
    }
}

/// The end of a request.
#[derive(Debug)]
pub(crate) struct Completion {
    /// As it was last sent.
    pub request: Request,
    pub was_redirected: bool,
    /// A reply may have any MAD status.
    pub result: Result<Received, Failure>,
}

/// What has happened to a request.
#[derive(Debug)]
pub(crate) enum Event {
    /// An answer came that is not the reply: a notice, a redirect, or one of a wrong length.
    Discarded(Received),
    /// It is about to be sent again.
    Retrying { tries_made: u32 },
    /// It is about to be sent to this address.
    Redirected(Address),
    /// The last event of every request that is not cancelled.
    Done(Box<Completion>),
}

/// One try of a request, for the driver to send.
#[derive(Clone, Debug)]
pub(crate) struct Transmit {
    pub mad: Arc<Mad>,
    pub address: Address,
    pub timeout_ms: u32,
}

impl Transmit {
    pub(super) fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.into())
    }
}
