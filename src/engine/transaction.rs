//! One request from its first try to its end: tries, deadlines, redirects and length checks.

use std::time::{Duration, Instant};

use super::flight::{Number, Role};
use super::lines::Resend;
use super::request::{Failure, Received, Request, Schedule, Tid};
use super::round_trip::back_off;
use super::tids::Key;
use crate::wire::attribute::ClassPortInfo;
use crate::wire::attribute::Layout;
use crate::wire::class::{self, DATA_OFFSET, SA_DATA_OFFSET};
use crate::wire::field::IB_CPI_REDIRECT_QKEY_F;
use crate::wire::packet::{COMMON_HEADER_SIZE, MAD_SIZE};
use crate::wire::{Status, method};

pub(crate) const REDIRECT_LIMIT: u32 = 32;
/// The kernel's timers are late by up to an eighth, plus a tick or two.
const LATENESS_DIVISOR: u32 = 8;
const LATENESS_TICKS: Duration = Duration::from_millis(20);
/// Each wait for a copy is this many times the one before, so that a slow agent gets few.
const COPY_BACK_OFF: u32 = 4;

/// How long the kernel's timeout notice is waited for. While it is due, the kernel may still deliver
/// a reply, and refuses the TID.
pub(super) fn grace_for(timeout: Duration) -> Duration {
    timeout / LATENESS_DIVISOR + LATENESS_TICKS
}

/// What a reply means for its request.
pub(super) enum Verdict {
    Reply,
    Redirect,
    Fail(Failure),
}

/// A request that has had its turn. Its counts of tries are for the present destination.
pub(super) struct Transaction {
    pub(super) request: Request,
    pub(super) redirects: u32,
    /// Copies included.
    pub(super) tries_made: u32,
    pub(super) copies: u32,
    /// How often the wait for the next copy has grown.
    pub(super) back_offs: u32,
    pub(super) first_try: Number,
    /// The latest regular try, and when it was sent.
    pub(super) regular: Option<(Number, Instant)>,
    /// The tries that may be in flight. Most requests have one, which needs no memory of its own.
    latest_key: Option<Key>,
    earlier_keys: Vec<Key>,
    /// The try that stands in line.
    pub(super) resend: Option<Resend>,
    pub(super) next_copy: Option<Instant>,
    /// What is left of the grace, which all regular tries share.
    pub(super) grace: Duration,
    first_sent: Option<Instant>,
    has_had_last_chance: bool,
}

impl Transaction {
    pub(super) fn new(request: Request) -> Self {
        Self {
            grace: grace_for(request.timeout()),
            request,
            redirects: 0,
            tries_made: 0,
            copies: 0,
            back_offs: 0,
            first_try: 0,
            regular: None,
            latest_key: None,
            earlier_keys: Vec::new(),
            resend: None,
            next_copy: None,
            first_sent: None,
            has_had_last_chance: false,
        }
    }

    pub(super) fn schedule(&self) -> Schedule {
        if self.request.may_be_early() { self.request.schedule } else { Schedule::Fixed }
    }

    pub(super) fn is_brief(&self) -> bool {
        self.schedule() == Schedule::Brief
    }

    /// Counts a try that the driver has taken.
    pub(super) fn start_try(&mut self, role: Role, number: Number, key: Key, now: Instant) {
        if self.tries_made == 0 {
            self.first_try = number;
        }
        if role == Role::Copy {
            (self.copies, self.back_offs) = (self.copies + 1, self.back_offs + 1);
        } else {
            self.regular = Some((number, now));
        }
        (self.tries_made, self.resend) = (self.tries_made + 1, None);
        self.earlier_keys.extend(self.latest_key.replace(key));
        self.earlier_keys.retain(|&earlier| earlier != key);
    }

    pub(super) fn take_tries(&mut self) -> impl Iterator<Item = Key> + use<> {
        std::mem::take(&mut self.earlier_keys).into_iter().chain(self.latest_key.take())
    }

    /// When its next copy is due, and the try that stands in line.
    pub(super) fn take_plans(&mut self) -> (Option<Instant>, Option<Resend>) {
        (self.next_copy.take(), self.resend.take())
    }

    /// The regular try has been written.
    pub(super) fn start_clock(&mut self, now: Instant) {
        self.regular = self.regular.map(|(number, _)| (number, now));
        self.first_sent.get_or_insert(now);
    }

    /// The kernel has refused the regular try, perhaps for its TID.
    pub(super) fn take_back_try(&mut self) {
        (self.tries_made, self.request.tid) = (self.tries_made - 1, Tid::Fresh);
    }

    pub(super) fn spend_grace(&mut self, lateness: Duration) {
        self.grace = self.grace.saturating_sub(lateness);
    }

    /// Copies count only for a brief request.
    pub(super) fn has_made_its_tries(&self) -> bool {
        self.tries_made - if self.is_brief() { 0 } else { self.copies } >= self.request.tries
    }

    /// Whether this is its last regular try, with no redirect since.
    pub(super) fn ends_with(&self, last: Number) -> bool {
        self.has_made_its_tries() && self.regular.is_some_and(|(number, _)| number == last)
    }

    /// Whether a copy would come before the regular try's timeout, and within the request's time.
    pub(super) fn allows_copy_at(&self, time: Instant) -> bool {
        let has_overrun = self.is_brief() && self.tries_made - self.copies > 1;
        self.request.may_be_early()
            && self.regular.is_some_and(|(_, sent)| time < sent + self.request.timeout())
            && !(has_overrun && self.has_made_its_tries())
    }

    pub(super) fn copy_interval(&self, first: Duration) -> Duration {
        back_off(first, COPY_BACK_OFF, self.back_offs, self.request.timeout() / 2)
    }

    /// Tells whether it was still to be had.
    pub(super) fn take_last_chance(&mut self) -> bool {
        self.back_offs = 0;
        !std::mem::replace(&mut self.has_had_last_chance, true)
    }

    fn elapsed(&self, now: Instant) -> Duration {
        now.duration_since(self.first_sent.unwrap_or(now))
    }

    pub(super) fn timeout(&self, notice_was_late: bool, now: Instant) -> Failure {
        Failure::Timeout { tries: self.tries_made, elapsed: self.elapsed(now), notice_was_late }
    }

    pub(super) fn answered(&mut self, reply: &Received, now: Instant) -> Verdict {
        let (length, limit) = (reply.length(), self.request.reply_limit);
        let is_redirect = reply.mad.status() == Status::REDIRECT && self.request.follows_redirects;
        let is_whole = match reply.mad.status() {
            Status::OK => holds_all_data(reply, self.request.reply_size),
            _ if is_redirect => length >= DATA_OFFSET + IB_CPI_REDIRECT_QKEY_F.range().end,
            _ => length >= COMMON_HEADER_SIZE,
        };
        if length > limit {
            Verdict::Fail(Failure::LongReply { length, limit })
        } else if !is_whole {
            Verdict::Fail(Failure::ShortReply { length })
        } else if is_redirect {
            self.redirect(&ClassPortInfo::read(&reply.mad.0[DATA_OFFSET..]), now)
        } else {
            Verdict::Reply
        }
    }

    /// Each destination gets all tries, but none is taken on after the first one's time is up.
    #[cold]
    fn redirect(&mut self, to: &ClassPortInfo, now: Instant) -> Verdict {
        // A redirect to a GID alone goes to the caller as a status.
        if to.redirect_lid() == 0 {
            return Verdict::Reply;
        }
        let allowed = self.request.timeout().saturating_mul(self.request.tries);
        if self.redirects == REDIRECT_LIMIT || self.elapsed(now) > allowed {
            return Verdict::Fail(Failure::RedirectLoop);
        }
        (self.redirects, self.request.tid) = (self.redirects + 1, Tid::Fresh);
        (self.tries_made, self.copies, self.back_offs) = (0, 0, 0);
        let address = &mut self.request.address;
        (address.lid, address.qp) = (to.redirect_lid(), to.redirect_qp());
        if !class::is_smp(self.request.mad.class()) {
            (address.qkey, address.sl) = (to.redirect_q_key(), to.redirect_sl());
        }
        Verdict::Redirect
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
