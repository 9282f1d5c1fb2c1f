//! One request from its first try to its end: retries, deadlines, redirects and length checks.
//! It does no I/O, and takes the time as an argument.

use std::ffi::c_int;
use std::time::{Duration, Instant};

use super::message::Message;
use crate::capi::abi::MAD_STATUS::IB_MAD_STS_REDIRECT;
use crate::capi::abi::RMPP_FLAGS_ENUM::IB_RMPP_FLAG_ACTIVE;
use crate::capi::abi::{IB_MAD_SIZE, IB_PC_DATA_OFFS, IB_SA_DATA_OFFS, PortId};
use crate::mad::{Error, method, packet};
use crate::wire::class;
use crate::wire::field::Field::*;

pub const REDIRECT: u16 = IB_MAD_STS_REDIRECT as u16;
pub const REDIRECT_LIMIT: u32 = 32;
const COMMON_HEADER_SIZE: usize = 24;
/// The kernel's timers are late by up to an eighth, plus a tick or two.
const LATENESS_DIVISOR: u32 = 8;
const LATENESS_TICKS: Duration = Duration::from_millis(20);

/// A MAD that is ready to go, and what to expect of it.
pub struct Request {
    pub message: Message,
    /// Or why the port cannot send this class.
    pub agent: Result<c_int, Error>,
    /// Follows the redirects.
    pub dest: PortId,
    pub was_redirected: bool,
    pub follows_redirects: bool,
    /// For each try. The kernel reads a negative one as unsigned.
    pub timeout_ms: c_int,
    pub tries: c_int,
    /// The end of the data that the caller will read.
    pub reply_size: usize,
    /// The longest reply that the caller can take.
    pub reply_limit: usize,
}

/// What to do after an answer or a deadline.
pub(super) enum Next {
    Retry,
    Redirect,
    End(Result<(), Error>),
}

pub struct Transaction {
    pub(super) index: usize,
    pub(super) request: Request,
    pub(super) tries_made: c_int,
    redirects: u32,
    started: Instant,
    sent: Instant,
    /// How much longer, over all tries, the kernel's timeout notices are waited for. While its
    /// notice is due, the kernel may still deliver a reply, and refuses the TID.
    grace: Duration,
    /// Whether this try has outlived its timeout without a notice.
    is_overdue: bool,
}

impl Transaction {
    /// For a request whose first try has just been sent.
    pub(super) fn new(index: usize, request: Request, now: Instant) -> Self {
        let grace = timeout(&request) / LATENESS_DIVISOR + LATENESS_TICKS;
        Self {
            index,
            request,
            tries_made: 1,
            redirects: 0,
            started: now,
            sent: now,
            grace,
            is_overdue: false,
        }
    }

    pub(super) fn note_sent(&mut self, now: Instant) {
        self.tries_made += 1;
        (self.sent, self.is_overdue) = (now, false);
    }

    pub(super) fn deadline(&self) -> Instant {
        let grace = if self.is_overdue { self.grace } else { Duration::ZERO };
        self.sent + (timeout(&self.request) + grace)
    }

    /// Whether the try's time is up, grace included. Its timeout alone only starts the grace.
    pub(super) fn has_expired(&mut self, now: Instant) -> bool {
        self.is_overdue |= self.deadline() <= now;
        self.deadline() <= now
    }

    /// The try got a timeout notice, or met its deadline.
    pub(super) fn lost(&mut self, now: Instant) -> Next {
        let lateness = now.duration_since(self.sent).saturating_sub(timeout(&self.request));
        self.grace = self.grace.saturating_sub(lateness);
        if self.tries_made < self.request.tries {
            return Next::Retry;
        }
        let elapsed_ms = now.duration_since(self.started).as_millis() as u64;
        let (tries, notice_was_late) = (self.tries_made, self.is_overdue);
        Next::End(Err(Error::Timeout { tries, elapsed_ms, notice_was_late }))
    }

    pub(super) fn answered(&mut self, answer: &Message, now: impl FnOnce() -> Instant) -> Next {
        if answer.is_notice() {
            return self.lost(now());
        }
        let (length, limit) = (answer.length(), self.request.reply_limit);
        if length > limit {
            return Next::End(Err(Error::LongReply { length, limit }));
        }
        let is_redirect = answer.status() == REDIRECT && self.request.follows_redirects;
        let is_whole = match answer.status() {
            0 => holds_all_data(answer, self.request.reply_size),
            _ if is_redirect => {
                length >= IB_PC_DATA_OFFS + IB_CPI_REDIRECT_QKEY_F.place().range().end
            }
            _ => length >= COMMON_HEADER_SIZE,
        };
        match answer.mad().get(IB_PC_DATA_OFFS..) {
            _ if !is_whole => Next::End(Err(Error::ShortReply { length })),
            // A redirect to a GID alone goes to the caller as a status.
            Some(info) if is_redirect && IB_CPI_REDIRECT_LID_F.get(info) != 0 => {
                self.redirect(info, now())
            }
            _ => Next::End(Ok(())),
        }
    }

    /// Each destination gets all tries, but none is taken on after the call's time is up.
    fn redirect(&mut self, class_port_info: &[u8], now: Instant) -> Next {
        let request = &mut self.request;
        let allowed = timeout(request).saturating_mul(request.tries as u32);
        if self.redirects == REDIRECT_LIMIT || now.duration_since(self.started) > allowed {
            return Next::End(Err(Error::RedirectLoop));
        }
        (self.redirects, self.tries_made) = (self.redirects + 1, 0);
        request.was_redirected = true;
        request.dest.lid = IB_CPI_REDIRECT_LID_F.get(class_port_info) as c_int;
        request.dest.qp = IB_CPI_REDIRECT_QP_F.get(class_port_info);
        request.dest.qkey = IB_CPI_REDIRECT_QKEY_F.get(class_port_info);
        request.dest.sl = IB_CPI_REDIRECT_SL_F.get(class_port_info) as u8;
        let (class, header_size) = (request.message.class(), request.message.header_size());
        request.message.clear_header();
        packet::address(request.message.buffer_mut(), header_size, class, &request.dest);
        Next::Redirect
    }
}

fn timeout(request: &Request) -> Duration {
    Duration::from_millis((request.timeout_ms as u32).into())
}

/// The size of an SA reply's records, in bytes.
pub fn record_size(reply: &Message) -> usize {
    IB_SA_ATTROFFS_F.get(reply.mad()) as usize * 8
}

/// Whether an SA reply ends where a record does. The last one may lack its padding.
pub fn ends_with_a_record(reply: &Message) -> bool {
    let Some(data) = reply.length().checked_sub(IB_SA_DATA_OFFS) else { return false };
    data.next_multiple_of(8).checked_rem(record_size(reply)).is_none_or(|rest| rest == 0)
}

/// An RMPP message ends with its data, and so does any SA reply under ibsim.
fn holds_all_data(reply: &Message, wanted: usize) -> bool {
    let length = reply.length();
    if length >= wanted.clamp(COMMON_HEADER_SIZE, IB_MAD_SIZE) {
        return true;
    }
    let is_rmpp = IB_SA_RMPP_FLAGS_F.get(reply.mad()) & IB_RMPP_FLAG_ACTIVE as u32 != 0;
    match reply.class() {
        class::SA => {
            let must_have_a_record = reply.method() == method::GET | method::RESPONSE;
            ends_with_a_record(reply) && (length > IB_SA_DATA_OFFS || !must_have_a_record)
        }
        class => is_rmpp && class::rmpp_data_offset(class).is_some_and(|offset| length >= offset),
    }
}
