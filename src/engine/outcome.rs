//! What the engine tells a job about its requests.

use std::time::Duration;

use super::received::Received;
use super::request::Request;
use crate::sys::Errno;

/// Why a request got no reply that can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RequestFailure {
    /// The port has no agent for this class.
    NotRegistered(u8),
    Closed,
    Send(Errno),
    Receive(Errno),
    /// If `tries` is 0, it was never sent, since its node had left others like it unanswered.
    Timeout {
        tries: u32,
        elapsed: Duration,
        notice_was_late: bool,
    },
    /// No node at all has answered for this long, so the group has given up.
    SilentPath {
        silence: Duration,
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

impl RequestFailure {
    pub(crate) fn errno(self) -> Errno {
        match self {
            Self::NotRegistered(_) => Errno::EINVAL,
            Self::Closed => Errno::EBADF,
            Self::Send(errno) | Self::Receive(errno) => errno,
            Self::Timeout { .. } | Self::SilentPath { .. } => Errno::ETIMEDOUT,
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
    pub result: Result<Box<Received>, RequestFailure>,
}

/// What has happened to a request.
#[derive(Debug)]
pub(crate) enum RequestEvent {
    /// An answer came that is not the reply: a notice, a redirect, or one of a wrong length.
    Discarded(Box<Received>),
    /// It is about to be sent again.
    Retrying { tries_made: u32 },
    /// It is about to be sent to another address, which it now has.
    Redirected(Box<Request>),
    /// The last event of every request that is not cancelled.
    Done(Box<Completion>),
}
