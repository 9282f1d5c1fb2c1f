//! Sharing one descriptor among threads, without a thread of our own.
//!
//! The first caller that has to wait becomes the reader, and stays it until its call ends. It
//! hands each message to its owner, while the other callers sleep. No lock is held across a
//! system call, which keeps them overlapped and makes cancellation safe.

use std::cell::Cell;
use std::ffi::c_int;
use std::mem;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::ledger::{Caller, Claim, Ledger, Owner};
use super::message::{Key, Message};
use super::transport::Transport;
use crate::capi::abi::IB_MAD_SIZE;
use crate::mad::method;
use crate::sys::Errno;
use crate::sys::process::with_cleanup;

/// Callers are spread over this many condition variables, so that a reply wakes few.
const BELLS: usize = 32;

#[derive(Default)]
pub struct Switchboard {
    state: Mutex<State>,
    bells: [Condvar; BELLS],
    callers: AtomicU32,
}

#[derive(Default)]
struct State {
    ledger: Ledger,
    reader: Option<Caller>,
    sleepers: Vec<(Caller, Role)>,
    /// A long message that a listener has left in the kernel for the program to fetch.
    left_queued: Option<Key>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Takes the answers that it has claimed.
    Requester,
    /// Takes whatever nobody has claimed.
    Listener,
}

/// What a wait brought. The first two fill the caller's message.
pub(super) enum Event {
    Answer {
        slot: usize,
    },
    Unclaimed,
    /// Nothing came in time.
    Quiet,
    /// Something happened that was not for this caller.
    Other,
    Failed(Errno),
}

impl Switchboard {
    /// Runs one call. Its seat is cleared afterwards, even if the thread is cancelled.
    #[inline]
    pub(super) fn seat<T: Transport, R>(
        &self,
        transport: &T,
        role: Role,
        call: impl FnOnce(&Seat<'_, T>) -> R,
    ) -> R {
        let seat = Seat {
            board: self,
            transport,
            caller: self.callers.fetch_add(1, Relaxed),
            role,
            is_reader: Cell::new(false),
            uncollected: Cell::new(0),
        };
        with_cleanup(|| call(&seat), || seat.leave())
    }

    /// From now on, answers that nobody has claimed are kept for listeners.
    pub fn keep_answers(&self) {
        self.state.lock().ledger.keeps_answers = true;
    }

    /// Whether some thread is waiting on the port.
    pub fn is_busy(&self) -> bool {
        let state = self.state.lock();
        state.reader.is_some() || !state.sleepers.is_empty()
    }

    fn bell(&self, caller: Caller) -> &Condvar {
        self.bells.get(caller as usize % BELLS).unwrap_or(&self.bells[0])
    }
}

/// One call's place at the switchboard.
pub(super) struct Seat<'a, T> {
    board: &'a Switchboard,
    pub(super) transport: &'a T,
    caller: Caller,
    role: Role,
    is_reader: Cell<bool>,
    /// Claims that are open or whose answers are in the mail.
    uncollected: Cell<usize>,
}

impl<T: Transport> Seat<'_, T> {
    /// Reserves the answer to `request`. It fails if the TID is taken.
    pub(super) fn claim(&self, request: &Message, slot: usize) -> bool {
        let takes_send = request.method() == method::SEND;
        let claim = Claim { caller: self.caller, slot, takes_send };
        let is_claimed = self.board.state.lock().ledger.claim(request.key(), claim);
        self.uncollected.set(self.uncollected.get() + usize::from(is_claimed));
        is_claimed
    }

    /// Gives up a claim. It fails if the answer is already waiting.
    pub(super) fn abandon(&self, request: &Message) -> bool {
        let is_abandoned = self.board.state.lock().ledger.abandon(request.key(), self.caller);
        self.uncollected.set(self.uncollected.get() - usize::from(is_abandoned));
        is_abandoned
    }

    /// Waits for one event, for at most `patience` if there is one.
    pub(super) fn wait(&self, patience: Option<Duration>, message: &mut Message) -> Event {
        let followed = if self.is_reader.get() { None } else { self.follow(patience, message) };
        let event = followed.unwrap_or_else(|| self.read(patience, message));
        if matches!(event, Event::Answer { .. }) {
            self.uncollected.set(self.uncollected.get() - 1);
        }
        event
    }

    /// Takes what a reader has left, or sleeps. `None` means that this caller is now the reader.
    fn follow(&self, patience: Option<Duration>, message: &mut Message) -> Option<Event> {
        let mut state = self.board.state.lock();
        if let Some((claim, answer)) = state.ledger.collect(self.caller) {
            *message = answer;
            return Some(Event::Answer { slot: claim.slot });
        }
        if self.role == Role::Listener {
            state.ledger.keeps_answers = true;
            if let Some(kept) = state.ledger.take_kept() {
                *message = kept;
                return Some(Event::Unclaimed);
            }
        }
        if state.reader.is_none() {
            state.reader = Some(self.caller);
            self.is_reader.set(true);
            return None;
        }
        if patience == Some(Duration::ZERO) {
            return Some(Event::Quiet);
        }
        state.sleepers.push((self.caller, self.role));
        let bell = self.board.bell(self.caller);
        match patience {
            Some(patience) => drop(bell.wait_for(&mut state, patience)),
            None => bell.wait(&mut state),
        }
        state.sleepers.retain(|&(sleeper, _)| sleeper != self.caller);
        Some(Event::Other)
    }

    fn read(&self, patience: Option<Duration>, message: &mut Message) -> Event {
        match self.receive(patience.map_or(-1, in_whole_ms), message) {
            Ok(()) => self.deliver(message),
            Err(Errno::ETIMEDOUT | Errno::EAGAIN) => Event::Quiet,
            // A signal ends a listener's wait, which is how servers are stopped.
            Err(Errno::EINTR) if self.role == Role::Requester => Event::Other,
            Err(errno) => Event::Failed(errno),
        }
    }

    fn receive(&self, timeout_ms: c_int, message: &mut Message) -> Result<(), Errno> {
        let length = self.transport.receive(message.buffer_mut(), timeout_ms)?;
        message.set_length(length);
        if length > IB_MAD_SIZE { self.receive_long(message) } else { Ok(()) }
    }

    /// A long message blocks all behind it until it is read whole.
    #[cold]
    fn receive_long(&self, message: &mut Message) -> Result<(), Errno> {
        if self.role == Role::Listener {
            let (mut state, key) = (self.board.state.lock(), message.key());
            let is_unclaimed = matches!(state.ledger.owner(message), Owner::Nobody);
            // The program gets one chance to fetch it with `umad_recv`.
            if is_unclaimed && state.left_queued.replace(key) != Some(key) {
                return Err(Errno::ENOSPC);
            }
        }
        let (mut buffer, size) = (Vec::new(), message.header_size() + message.length());
        buffer.try_reserve_exact(size).map_err(|_| Errno::ENOMEM)?;
        buffer.resize(size, 0);
        let length = self.transport.receive(&mut buffer, 0)?;
        if length > message.length() {
            // Another process took the message, and this is the next.
            return Err(Errno::EAGAIN);
        }
        message.set_long(buffer, length);
        Ok(())
    }

    fn deliver(&self, message: &mut Message) -> Event {
        let mut state = self.board.state.lock();
        match state.ledger.settle(message) {
            Owner::Claimant(Claim { caller, slot, .. }) if caller == self.caller => {
                return Event::Answer { slot };
            }
            Owner::Claimant(claim) => {
                let blank = Message::new(message.header_size());
                state.ledger.post(claim, mem::replace(message, blank));
                self.board.bell(claim.caller).notify_all();
            }
            Owner::Nobody if self.role == Role::Listener && message.length() <= IB_MAD_SIZE => {
                return Event::Unclaimed;
            }
            Owner::Nobody if state.ledger.keep(message) => {
                for &(listener, _) in state.sleepers.iter().filter(|(_, r)| *r == Role::Listener) {
                    self.board.bell(listener).notify_all();
                }
            }
            Owner::Nobody | Owner::Gone => {}
        }
        Event::Other
    }

    fn leave(&self) {
        let mut state = self.board.state.lock();
        if self.uncollected.get() > 0 {
            state.ledger.forget(self.caller);
        }
        if self.is_reader.get() {
            state.reader = None;
        }
        // Also when this caller was woken to be the reader, but found its answer and left.
        if let (None, Some(&(successor, _))) = (state.reader, state.sleepers.first()) {
            self.board.bell(successor).notify_all();
        }
    }
}

/// Rounded up, so that a wait does not end early and spin.
fn in_whole_ms(time: Duration) -> c_int {
    let ms =
        time.as_secs().saturating_mul(1000) + u64::from(time.subsec_nanos().div_ceil(1_000_000));
    ms.try_into().unwrap_or(c_int::MAX)
}
