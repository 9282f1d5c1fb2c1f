//! One request from its first try to its end: tries, deadlines, redirects and length checks.

use std::time::{Duration, Instant};

use super::request::{Failure, Received, Request};
use crate::wire::attribute::ClassPortInfo;
use crate::wire::attribute::Layout;
use crate::wire::class::{self, DATA_OFFSET, SA_DATA_OFFSET};
use crate::wire::field::IB_CPI_REDIRECT_QKEY_F;
use crate::wire::packet::{COMMON_HEADER_SIZE, MAD_SIZE};
use crate::wire::{Status, method};

pub const REDIRECT_LIMIT: u32 = 32;
/// The kernel's timers are late by up to an eighth, plus a tick or two.
const LATENESS_DIVISOR: u32 = 8;
const LATENESS_TICKS: Duration = Duration::from_millis(20);

/// What follows an answer or a deadline.
pub(super) enum Next {
    Retry,
    Redirect,
    Reply,
    Fail(Failure),
}

pub(super) struct Transaction {
    pub(super) request: Request,
    /// To the present destination.
    pub(super) tries_made: u32,
    pub(super) redirects: u32,
    /// Whether a try went unanswered, so that its reply may still come.
    pub(super) has_lost_a_try: bool,
    first_sent: Option<Instant>,
    sent: Instant,
    /// How much longer, over all tries, the kernel's timeout notices are waited for. While its
    /// notice is due, the kernel may still deliver a reply, and refuses the TID.
    grace: Duration,
    /// Whether this try has outlived its timeout without a notice.
    is_overdue: bool,
}

impl Transaction {
    pub(super) fn new(request: Request, now: Instant) -> Self {
        Self {
            grace: request.timeout() / LATENESS_DIVISOR + LATENESS_TICKS,
            request,
            tries_made: 0,
            redirects: 0,
            has_lost_a_try: false,
            first_sent: None,
            sent: now,
            is_overdue: false,
        }
    }

    /// Counts a try that the driver has taken.
    pub(super) fn start_try(&mut self, now: Instant) {
        self.tries_made += 1;
        (self.sent, self.is_overdue) = (now, false);
    }

    /// Starts the try's clock, so that it never runs out before the kernel's.
    pub(super) fn start_clock(&mut self, now: Instant) {
        self.sent = now;
        self.first_sent.get_or_insert(now);
    }

    pub(super) fn sent(&self) -> Instant {
        self.sent
    }

    fn elapsed(&self, now: Instant) -> Duration {
        now.duration_since(self.first_sent.unwrap_or(self.sent))
    }

    pub(super) fn deadline(&self) -> Instant {
        let grace = if self.is_overdue { self.grace } else { Duration::ZERO };
        self.sent + (self.request.timeout() + grace)
    }

    /// Whether the try's time is up, grace included. Its timeout alone only starts the grace.
    pub(super) fn has_expired(&mut self, now: Instant) -> bool {
        self.is_overdue |= self.deadline() <= now;
        self.deadline() <= now
    }

    /// The try got a timeout notice, or met its deadline.
    pub(super) fn lost(&mut self, now: Instant) -> Next {
        let lateness = now.duration_since(self.sent).saturating_sub(self.request.timeout());
        self.grace = self.grace.saturating_sub(lateness);
        self.has_lost_a_try = true;
        if self.tries_made < self.request.tries {
            return Next::Retry;
        }
        let (tries, notice_was_late) = (self.tries_made, self.is_overdue);
        Next::Fail(Failure::Timeout { tries, elapsed: self.elapsed(now), notice_was_late })
    }

    pub(super) fn answered(&mut self, reply: &Received, now: Instant) -> Next {
        let (length, limit) = (reply.length(), self.request.reply_limit);
        let is_redirect = reply.mad.status() == Status::REDIRECT && self.request.follows_redirects;
        let is_whole = match reply.mad.status() {
            Status::OK => holds_all_data(reply, self.request.reply_size),
            _ if is_redirect => length >= DATA_OFFSET + IB_CPI_REDIRECT_QKEY_F.range().end,
            _ => length >= COMMON_HEADER_SIZE,
        };
        if length > limit {
            Next::Fail(Failure::LongReply { length, limit })
        } else if !is_whole {
            Next::Fail(Failure::ShortReply { length })
        } else if is_redirect {
            self.redirect(&ClassPortInfo::read(&reply.mad.0[DATA_OFFSET..]), now)
        } else {
            Next::Reply
        }
    }

    /// Each destination gets all tries, but none is taken on after the first one's time is up.
    fn redirect(&mut self, to: &ClassPortInfo, now: Instant) -> Next {
        // A redirect to a GID alone goes to the caller as a status.
        if to.redirect_lid() == 0 {
            return Next::Reply;
        }
        let allowed = self.request.timeout().saturating_mul(self.request.tries);
        if self.redirects == REDIRECT_LIMIT || self.elapsed(now) > allowed {
            return Next::Fail(Failure::RedirectLoop);
        }
        (self.redirects, self.tries_made) = (self.redirects + 1, 0);
        let address = &mut self.request.address;
        (address.lid, address.qp) = (to.redirect_lid(), to.redirect_qp());
        if !class::is_smp(self.request.mad.class()) {
            (address.qkey, address.sl) = (to.redirect_q_key(), to.redirect_sl());
        }
        Next::Redirect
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
