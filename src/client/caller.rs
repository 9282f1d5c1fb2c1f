//! One caller's use of a connection: sending, reading for everyone, or sleeping.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::connection::{Connection, Locked, Sleeper, Wait, Waker};
use super::device::{self, Device};
use crate::engine::{Failure, GroupId, Id, Key, Received, Request, Window};
use crate::sys::Errno;
use crate::sys::wake::Semaphore;
use crate::wire::packet::MAD_SIZE;

/// Before timers run, the device is read until it is empty. In a flood it never is, so this many
/// messages are read beyond one for each request in flight.
const FLOOD_LIMIT: usize = 2048;
/// How often a reader looks up if no descriptor is left with which to interrupt it.
const UNINTERRUPTED_WAIT: Duration = Duration::from_millis(20);

/// A group in the connection's engine. Dropping it undoes all that the caller holds, at whichever
/// system call its thread was cancelled.
pub(super) struct Caller<D: Device> {
    pub(super) connection: Arc<Connection<D>>,
    pub(super) group: GroupId,
    /// Whether it wants the messages that no request awaits.
    is_listener: bool,
    is_inside: Cell<bool>,
    semaphore: OnceCell<Arc<Semaphore>>,
}

/// What came of a look at the device.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// Nothing is left to read, and the timers have run.
    Drained,
    /// There may be more.
    Partial,
}

impl<D: Device> Caller<D> {
    pub(super) fn new(connection: Arc<Connection<D>>, window: Window, is_listener: bool) -> Self {
        let group = connection.lock().engine.open(window);
        let (is_inside, semaphore) = Default::default();
        Self { connection, group, is_listener, is_inside, semaphore }
    }

    /// Runs `work`, which may use the devices and become the reader. Neither outlasts it, so a
    /// caller that is busy elsewhere holds up nobody.
    pub(super) fn inside<'a, T>(&'a self, work: impl FnOnce(Locked<'a>) -> (Locked<'a>, T)) -> T {
        let mut state = self.connection.lock();
        self.connection.enter(&mut state);
        self.is_inside.set(true);
        let (state, result) = work(state);
        self.is_inside.set(false);
        self.connection.leave(state, Some(self.group));
        result
    }

    /// Sends one try if the limits allow, and tells whether they did.
    pub(super) fn transmit<'a>(
        &'a self,
        mut state: Locked<'a>,
        now: &mut Instant,
        build: impl FnMut(Id) -> Option<Request>,
    ) -> (Locked<'a>, bool) {
        let Some((id, transmit)) = state.engine.poll_transmit(self.group, *now, build) else {
            return (state, false);
        };
        let mut outcome = Err(Failure::Closed);
        if !state.is_closed {
            drop(state);
            outcome = self.connection.devices().send(&transmit);
            *now = Instant::now();
            state = self.connection.lock();
        }
        let outcome = if state.is_closed { Err(Failure::Closed) } else { outcome };
        state.engine.handle_sent(id, outcome, *now);
        (state, true)
    }

    /// Becomes the reader, unless another caller is or the port is closed.
    pub(super) fn may_read(&self, state: &mut Locked<'_>) -> bool {
        !state.is_closed && *state.reader.get_or_insert(self.group) == self.group
    }

    /// Waits until something has happened on the port, or until `limit`. It fails with EINTR after
    /// a signal, and with the device's error if that cannot be read.
    pub(super) fn wait<'a>(
        &'a self,
        mut state: Locked<'a>,
        now: Instant,
        limit: Option<Instant>,
    ) -> (Locked<'a>, Result<(), Errno>) {
        // The caller has acted on all that the engine has said so far, and needs no waking for it.
        state.collect_due();
        if !self.may_read(&mut state) {
            return self.sleep(state, limit.map(|limit| limit.duration_since(now)));
        }
        let until = state.engine.poll_timeout().into_iter().chain(limit).min();
        if until.is_some_and(|until| until <= now) {
            let (state, outcome) = self.catch_up(state, now);
            return (state, outcome.map(drop));
        }
        let devices = self.connection.devices();
        let mut timeout = until.map(|until| until - now);
        let needs_poll = devices.needs_poll();
        let interrupt = needs_poll.then(|| self.connection.interrupt(&mut state)).flatten();
        if needs_poll && interrupt.is_none() {
            timeout = Some(timeout.unwrap_or(Duration::MAX).min(UNINTERRUPTED_WAIT));
        }
        // In a busy window the next reply is usually there, and reading it at once saves a poll.
        let is_busy = state.engine.in_flight() > 1;
        state.reader_wait = Some(Wait { until });
        drop(state);
        let first = match if is_busy { devices.try_receive() } else { Ok(None) } {
            Ok(None) => devices.receive(timeout, interrupt),
            first => first,
        };
        let (state, outcome) = self.deliver(first);
        (state, outcome.map(drop))
    }

    /// Reads what has come, and then runs the timers. So nothing times out while its reply lies
    /// unread, however long this process was held up. The caller must be the reader.
    pub(super) fn catch_up<'a>(
        &'a self,
        mut state: Locked<'a>,
        now: Instant,
    ) -> (Locked<'a>, Result<Reading, Errno>) {
        let mut reading = Reading::Partial;
        for _ in 0..state.engine.in_flight() + FLOOD_LIMIT {
            // A listener leaves further requests in the kernel, which has more room than we do.
            if state.is_closed || (self.is_listener && state.engine.has_unsolicited()) {
                return (state, Ok(Reading::Partial));
            }
            drop(state);
            let outcome;
            (state, outcome) = self.deliver(self.connection.devices().try_receive());
            match outcome {
                Ok(true) => {}
                Ok(false) => {
                    reading = Reading::Drained;
                    break;
                }
                Err(errno) => return (state, Err(errno)),
            }
        }
        state.engine.handle_timeout(now);
        (state, Ok(reading))
    }

    /// Gives the engine the outcome of a read, and tells whether that was a message.
    fn deliver(
        &self,
        first: Result<Option<(&D, Received)>, Errno>,
    ) -> (Locked<'_>, Result<bool, Errno>) {
        let message = match first {
            Ok(Some((_, first))) if first.length() > MAD_SIZE && self.leaves_queued(&first) => {
                let mut state = self.connection.lock();
                state.reader_wait = None;
                return (state, Err(Errno::ENOSPC));
            }
            Ok(Some((device, first))) if first.length() > MAD_SIZE => {
                device::receive_whole(device, &first)
            }
            first => first.map(|first| first.map(|(_, message)| message)),
        };
        let mut state = self.connection.lock();
        state.reader_wait = None;
        let outcome = match message {
            Ok(Some(message)) => {
                state.engine.handle_packet(message, Instant::now());
                Ok(true)
            }
            Ok(None) => Ok(false),
            Err(Errno::EINTR) => Err(Errno::EINTR),
            Err(errno) => {
                state.engine.handle_failure(Failure::Receive(errno));
                Err(errno)
            }
        };
        (state, outcome)
    }

    /// A listener gives the program one chance to fetch a long message from the device itself.
    #[cold]
    fn leaves_queued(&self, first: &Received) -> bool {
        let (mut state, key) = (self.connection.lock(), Key::of(&first.mad));
        self.is_listener
            && state.engine.is_unsolicited(first)
            && state.left_queued.replace(key) != Some(key)
    }

    fn sleep<'a>(
        &'a self,
        mut state: Locked<'a>,
        timeout: Option<Duration>,
    ) -> (Locked<'a>, Result<(), Errno>) {
        let semaphore = self.semaphore.get_or_init(Arc::default);
        let waker = Waker::Thread(Arc::clone(semaphore));
        state.sleepers.insert(self.group, Sleeper { waker, wants_to_read: true });
        if self.is_listener {
            state.listeners.push(self.group);
        }
        drop(state);
        let outcome = semaphore.wait(timeout);
        let mut state = self.connection.lock();
        state.stop_sleeping(self.group);
        (state, outcome)
    }
}

impl<D: Device> Drop for Caller<D> {
    fn drop(&mut self) {
        let mut state = self.connection.lock();
        state.engine.close(self.group);
        state.stop_sleeping(self.group);
        if self.is_inside.get() {
            self.connection.leave(state, Some(self.group));
        }
    }
}
