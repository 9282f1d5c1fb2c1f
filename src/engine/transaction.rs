//! One request from its submission to its end: its tries, its redirects and the length of its reply.

use std::time::{Duration, Instant};

use super::id::Owner;
use super::limits::Window;
use super::line::LineKey;
use super::outcome::RequestFailure;
use super::received::Received;
use super::request::{Request, Schedule, Tid};
use super::round_trip::Deadlines;
use super::sent::{Number, Role, SentTry};
use super::subnet::NodeKey;
use super::tids::Key;
use crate::wire::attribute::{ClassPortInfo, Layout};
use crate::wire::class::{self, DATA_OFFSET, SA_DATA_OFFSET};
use crate::wire::field::IB_CPI_REDIRECT_QKEY_F;
use crate::wire::packet::{COMMON_HEADER_SIZE, MAD_SIZE};
use crate::wire::{Status, method};

pub(crate) const REDIRECT_LIMIT: u32 = 32;

/// What a reply means for its request.
pub(super) enum Meaning {
    Reply,
    /// It answers a ping, so the request itself gets one more try.
    NodeIsAlive,
    Redirect(Box<Request>),
    Fail(RequestFailure),
}

/// The tries of a request to its present destination.
#[derive(Default)]
pub(super) struct Tries {
    /// How many have been sent, copies included.
    pub(super) sent: u32,
    /// How many have timed out and count against the request.
    pub(super) lost: u32,
    pub(super) first: Number,
    /// The last try that is no copy. The request's timeout runs on it.
    pub(super) current: Option<(Number, Key)>,
    pub(super) last_copy: Option<Key>,
    /// Whether the current try has timed out on a silent path, so that it may not be the node's fault.
    pub(super) is_undecided: bool,
    /// Whether the node had answered something else before the current try was sent.
    pub(super) has_seen_node_alive: bool,
}

/// A request that has not ended.
pub(super) struct Transaction {
    pub(super) owner: Owner,
    pub(super) request: Request,
    pub(super) node: Option<NodeKey>,
    /// `None` for a single call, and once a request to an unknown node has left its line.
    pub(super) line: Option<LineKey>,
    /// The resend that is planned.
    pub(super) next: Option<Role>,
    pub(super) tries: Tries,
    /// How long the kernel's late notices have been waited for.
    pub(super) lateness: Duration,
    pub(super) first_sent: Option<Instant>,
    pub(super) redirects: u32,
}

impl Transaction {
    pub(super) fn new(owner: Owner, request: Request, window: Window) -> Self {
        let (next, tries, lateness, first_sent, redirects) = Default::default();
        let node = NodeKey::of(&request);
        let line = LineKey::new(window, node);
        Self { owner, request, node, line, next, tries, lateness, first_sent, redirects }
    }

    /// Counts a try, and returns the one that it replaces as the current try.
    pub(super) fn on_try(&mut self, sent: &SentTry, key: Key) -> Option<Number> {
        if self.tries.sent == 0 {
            self.tries.first = sent.number;
        }
        self.tries.sent += 1;
        if sent.role == Role::Copy {
            self.tries.last_copy = Some(key);
            return None;
        }
        self.tries.current.replace((sent.number, key)).map(|(number, _)| number)
    }

    /// A try has been written. A single Get's second copy is due after half the timeout.
    pub(super) fn on_sent(&mut self, sent: &mut SentTry, now: Instant) {
        self.first_sent.get_or_insert(now);
        if sent.role == Role::Copy && self.is_single_get() {
            let Deadlines { overdue, timeout } = &mut sent.deadlines;
            *overdue = (*timeout / 2).saturating_sub(self.elapsed(now)).max(*overdue);
        }
    }

    /// The current try has timed out.
    pub(super) fn on_timeout(&mut self, sent: &SentTry, has_notice: bool, now: Instant) {
        if sent.role == Role::Regular {
            // Without a notice, the kernel may still hold the TID.
            self.request.tid = if has_notice { Tid::Used } else { Tid::Fresh };
        }
        // A fixed number of tries has a fixed deadline, so they share one allowance for lateness.
        if !self.request.is_patient() {
            self.lateness += sent.age(now).saturating_sub(sent.deadlines.timeout);
        }
    }

    /// Whether a reply to this try counts. One from before a redirect does not.
    pub(super) fn awaits(&self, number: Number) -> bool {
        self.tries.sent > 0 && number >= self.tries.first
    }

    pub(super) fn is_current(&self, number: Number) -> bool {
        self.tries.current.is_some_and(|(current, _)| current == number)
    }

    /// Whether it is a single Get, which makes all its tries within one timeout.
    pub(super) fn is_single_get(&self) -> bool {
        self.request.schedule == Schedule::Single && self.request.is_cheap()
    }

    pub(super) fn has_tries_left(&self) -> bool {
        let used = if self.is_single_get() { self.tries.sent } else { self.tries.lost };
        used < self.request.allowed_tries()
    }

    /// Whether it is to be sent early, now that one of its tries is lost.
    pub(super) fn wants_copy(&self) -> bool {
        let has_copies_left = match self.request.schedule {
            Schedule::Chosen => false,
            Schedule::Job => self.tries.sent == 1,
            Schedule::Single => self.has_tries_left(),
        };
        has_copies_left && self.next.is_none() && self.request.is_cheap()
    }

    pub(super) fn elapsed(&self, now: Instant) -> Duration {
        now.duration_since(self.first_sent.unwrap_or(now))
    }

    pub(super) fn on_reply(&mut self, role: Role, reply: &Received, now: Instant) -> Meaning {
        let (length, limit) = (reply.length(), self.request.reply_limit);
        let is_redirect = reply.mad.status() == Status::REDIRECT && self.request.follows_redirects;
        let is_whole = match reply.mad.status() {
            Status::OK => holds_all_data(reply, self.request.reply_size),
            _ if is_redirect => length >= DATA_OFFSET + IB_CPI_REDIRECT_QKEY_F.range().end,
            _ => length >= COMMON_HEADER_SIZE,
        };
        if role == Role::Ping {
            self.tries.has_seen_node_alive = true;
            Meaning::NodeIsAlive
        } else if length > limit {
            Meaning::Fail(RequestFailure::LongReply { length, limit })
        } else if !is_whole {
            Meaning::Fail(RequestFailure::ShortReply { length })
        } else if is_redirect {
            self.redirect(&ClassPortInfo::read(&reply.mad.0[DATA_OFFSET..]), now)
        } else {
            Meaning::Reply
        }
    }

    /// Each destination gets all tries, but none is taken on after the first one's time is up.
    #[cold]
    fn redirect(&mut self, to: &ClassPortInfo, now: Instant) -> Meaning {
        // A redirect to a GID alone goes to the caller as a status.
        if to.redirect_lid() == 0 {
            return Meaning::Reply;
        }
        let allowed = self.request.timeout().saturating_mul(self.request.tries);
        if self.redirects == REDIRECT_LIMIT || self.elapsed(now) > allowed {
            return Meaning::Fail(RequestFailure::RedirectLoop);
        }
        (self.redirects, self.request.tid) = (self.redirects + 1, Tid::Fresh);
        self.tries = Tries::default();
        let address = &mut self.request.address;
        (address.lid, address.qp) = (to.redirect_lid(), to.redirect_qp());
        if !class::is_smp(self.request.mad.class()) {
            (address.qkey, address.sl) = (to.redirect_q_key(), to.redirect_sl());
        }
        Meaning::Redirect(Box::new(self.request.clone()))
    }
}

/// An RMPP message ends with its data, and so does any SA reply under ibsim.
fn holds_all_data(reply: &Received, wanted: usize) -> bool {
    let (mad, length) = (&reply.mad, reply.length());
    if length >= wanted.clamp(COMMON_HEADER_SIZE, MAD_SIZE) {
        return true;
    }
    match (mad.class(), length.checked_sub(SA_DATA_OFFSET)) {
        (class::SA, None) => false,
        (class::SA, Some(0)) => mad.method() != method::GET | method::RESPONSE,
        // The last record may lack its padding, and OpenSM's InformInfo is longer than it says.
        (class::SA, Some(data)) => data.next_multiple_of(8) >= mad.record_size(),
        (class, _) => mad.is_rmpp() && class::rmpp_data_offset(class) <= Some(length),
    }
}
