//! The one RPC engine. It keeps a window of requests in flight, and a single call is a batch of one.

mod ledger;
mod message;
mod switchboard;
pub mod transaction;
mod transport;

use std::ffi::c_int;
use std::time::{Duration, Instant};

pub use ledger::INBOX_LIMIT;
pub use message::Message;
pub use switchboard::Switchboard;
use switchboard::{Event, Role, Seat};
use transaction::Next;
pub use transaction::{Request, Transaction};
pub use transport::{Device, Transport};

use super::Error;
use crate::sys::Errno;

/// After a deadline, this many messages beyond the window are still read before a request counts
/// as lost. Its reply may have come in time while this process was not running.
const OVERDUE_READS: usize = 64;

/// Where requests come from, and where their outcomes go.
pub trait Calls {
    /// The next request, with an index of the caller's choice.
    fn next(&mut self) -> Option<(usize, Request)>;

    /// Called exactly once for each request. A reply may have any MAD status.
    fn finish(&mut self, index: usize, request: &Request, outcome: Result<&mut Message, Error>);

    fn observe(&mut self, _step: Step, _request: &Request) {}

    fn observe_answer(&mut self, _answer: &Message) {}
}

/// What is about to be sent.
#[derive(Clone, Copy)]
pub enum Step {
    First,
    Retry { tries_made: c_int },
    Redirected,
}

/// Runs all of `calls`, with at most one request in each place of `window`.
pub fn run<T: Transport>(
    board: &Switchboard,
    transport: &T,
    window: &mut [Option<Transaction>],
    calls: &mut impl Calls,
) {
    board.seat(transport, Role::Requester, |seat| {
        Run { seat, window, calls, in_flight: 0, next_deadline: None, just_sent: None }.drive();
    });
}

/// Waits for a message that no request awaits. A negative timeout waits for ever.
pub fn listen<T: Transport>(
    board: &Switchboard,
    transport: &T,
    timeout_ms: c_int,
) -> Result<Message, Errno> {
    let mut patience = u64::try_from(timeout_ms).ok().map(Duration::from_millis);
    let deadline = patience.map(|patience| transport.now() + patience);
    let mut message = Message::new(transport.header_size());
    let mut overdue_reads = 0;
    board.seat(transport, Role::Listener, |seat| {
        loop {
            let event = seat.wait(patience, &mut message);
            patience = deadline.map(|deadline| deadline.duration_since(transport.now()));
            let is_overdue = patience == Some(Duration::ZERO);
            overdue_reads += usize::from(is_overdue);
            match event {
                Event::Unclaimed => return Ok(()),
                Event::Failed(errno) => return Err(errno),
                Event::Quiet if is_overdue => break,
                _ if overdue_reads > OVERDUE_READS => break,
                _ => {}
            }
        }
        Err(if timeout_ms == 0 { Errno::EAGAIN } else { Errno::ETIMEDOUT })
    })?;
    Ok(message)
}

struct Run<'a, T, C> {
    seat: &'a Seat<'a, T>,
    window: &'a mut [Option<Transaction>],
    calls: &'a mut C,
    in_flight: usize,
    /// No deadline in the window is earlier. Only `expire` moves it on, which spares a heap.
    next_deadline: Option<Instant>,
    /// When a request was started since the last wait, which spares a look at the clock.
    just_sent: Option<Instant>,
}

impl<T: Transport, C: Calls> Run<'_, T, C> {
    fn drive(&mut self) {
        (0..self.window.len()).for_each(|slot| self.fill(slot));
        let mut message = Message::new(self.seat.transport.header_size());
        let (mut overdue_reads, mut is_draining) = (0, false);
        while self.in_flight > 0 {
            let now = self.just_sent.take().unwrap_or_else(|| self.seat.transport.now());
            let patience = self.next_deadline.map_or(Duration::ZERO, |at| at.duration_since(now));
            let wait = if is_draining { Duration::ZERO } else { patience };
            let event = self.seat.wait(Some(wait), &mut message);
            // In a busy window the next reply is usually there, and reading it saves a poll. If
            // it is not, the wasted read takes time that would have been spent waiting.
            is_draining = self.in_flight > 1 && matches!(event, Event::Answer { .. });
            match event {
                Event::Answer { slot } => self.take_answer(slot, &mut message),
                Event::Failed(errno) => self.fail_all(errno),
                _ => {}
            }
            if patience.is_zero() {
                overdue_reads += 1;
                if matches!(event, Event::Quiet)
                    || overdue_reads > self.window.len() + OVERDUE_READS
                {
                    overdue_reads = 0;
                    self.expire(now);
                }
            }
        }
    }

    /// Starts requests in an empty place until one is in flight or none is left.
    fn fill(&mut self, slot: usize) {
        while let Some((index, mut request)) = self.calls.next() {
            self.calls.observe(Step::First, &request);
            match (send(self.seat, slot, &mut request), self.window.get_mut(slot)) {
                (Ok(now), Some(place)) => {
                    let deadline = place.insert(Transaction::new(index, request, now)).deadline();
                    (self.in_flight, self.just_sent) = (self.in_flight + 1, Some(now));
                    return self.watch(deadline);
                }
                (Ok(_), None) => return,
                (Err(error), _) => self.calls.finish(index, &request, Err(error)),
            }
        }
    }

    fn end(&mut self, slot: usize, outcome: Result<&mut Message, Error>) {
        let Some(place) = self.window.get_mut(slot) else { return };
        if let Some(transaction) = place {
            self.calls.finish(transaction.index, &transaction.request, outcome);
            self.in_flight -= 1;
        }
        *place = None;
    }

    fn watch(&mut self, deadline: Instant) {
        self.next_deadline = Some(self.next_deadline.map_or(deadline, |at| at.min(deadline)));
    }

    fn take_answer(&mut self, slot: usize, answer: &mut Message) {
        let Some(Some(transaction)) = self.window.get_mut(slot) else { return };
        // It may have been in the mail while its request failed and the place was filled again.
        if transaction.request.message.key() == answer.key() {
            self.calls.observe_answer(answer);
            let next = transaction.answered(answer, || self.seat.transport.now());
            self.proceed(slot, next, Some(answer));
        }
    }

    fn proceed(&mut self, slot: usize, next: Next, answer: Option<&mut Message>) {
        let Some(Some(transaction)) = self.window.get_mut(slot) else { return };
        let step = match next {
            Next::Retry => Step::Retry { tries_made: transaction.tries_made },
            Next::Redirect => Step::Redirected,
            Next::End(outcome) => {
                self.end(slot, outcome.and(answer.ok_or(Error::Receive(Errno::EIO))));
                return self.fill(slot);
            }
        };
        self.calls.observe(step, &transaction.request);
        match send(self.seat, slot, &mut transaction.request) {
            Ok(now) => {
                transaction.note_sent(now);
                let deadline = transaction.deadline();
                self.watch(deadline);
            }
            Err(error) => self.proceed(slot, Next::End(Err(error)), None),
        }
    }

    /// Treats the tries whose notices are overdue as lost.
    fn expire(&mut self, now: Instant) {
        self.next_deadline = None;
        for slot in 0..self.window.len() {
            let Some(Some(transaction)) = self.window.get_mut(slot) else { continue };
            if transaction.has_expired(now) && self.seat.abandon(&transaction.request.message) {
                let next = transaction.lost(now);
                self.proceed(slot, next, None);
            } else {
                let deadline = transaction.deadline();
                self.watch(deadline);
            }
        }
    }

    fn fail_all(&mut self, errno: Errno) {
        for slot in 0..self.window.len() {
            if let Some(Some(transaction)) = self.window.get(slot) {
                self.seat.abandon(&transaction.request.message);
                self.proceed(slot, Next::End(Err(Error::Receive(errno))), None);
            }
        }
    }
}

/// Sends one try, and returns the time after it, so that our timer never ends before the kernel's.
#[inline]
fn send<T: Transport>(
    seat: &Seat<'_, T>,
    slot: usize,
    request: &mut Request,
) -> Result<Instant, Error> {
    if request.tries <= 0 {
        return Err(Error::OutOfRange("the number of tries"));
    }
    let (agent, Request { message, timeout_ms, .. }) = (request.agent?, request);
    let mut attempt = || {
        while !seat.claim(message, slot) {
            message.renew_tid();
        }
        let sent = seat.transport.send(agent, message.buffer_mut(), *timeout_ms);
        sent.inspect_err(|_| _ = seat.abandon(message))
    };
    let sent = match attempt() {
        // The kernel may hold an earlier request with this TID. The next claim takes another.
        Err(Errno::EINVAL) => attempt(),
        sent => sent,
    };
    sent.map(|()| seat.transport.now()).map_err(Error::Send)
}
