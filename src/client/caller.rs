//! One thread's or one queue's use of a [`Connection`].
//!
//! A caller sends its own requests. While it waits for their replies, it either reads the device for
//! all callers, or sleeps until the one that does wakes it.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::connection::{CatchUp, Connection, Locked, Sleeper, Wait, Waker};
use super::inbox::Interest;
use super::transport::{self, Transport};
use crate::engine::{GroupId, Key, Received, RequestFailure, Window};
use crate::sys::Errno;
use crate::sys::wake::{EventFd, Semaphore};
use crate::wire::packet::MAD_SIZE;
use crate::wire::umad::Header;

/// Before timers run, the device is read until it is empty. In a flood it never is, so this many
/// messages are read beyond one for each request in flight.
const FLOOD_LIMIT: usize = 2048;
/// How many messages are read in one go, since an event loop may be waiting.
pub(super) const READ_SLICE: usize = 128;
/// The reader's longest wait if the process has no descriptor left for the eventfd that interrupts it.
const UNINTERRUPTED_WAIT: Duration = Duration::from_millis(20);

/// A caller owns one group of requests in the connection's engine. Dropping it releases all that it
/// holds, even if its thread was cancelled in a system call.
pub(super) struct Caller<D: Transport> {
    pub(super) connection: Arc<Connection<D>>,
    pub(super) group: GroupId,
    /// The kinds of unsolicited messages that it is waiting for.
    pub(super) interests: Vec<Interest>,
    is_inside: Cell<bool>,
    semaphore: OnceCell<Arc<Semaphore>>,
}

/// What came of a look at the device.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReadOutcome {
    /// Nothing is left to read, and the timers have run.
    Drained,
    /// There may be more.
    Partial,
}

impl<D: Transport> Caller<D> {
    pub(super) fn new(connection: Arc<Connection<D>>, window: Window) -> Self {
        let group = connection.lock().engine.open(window);
        let (interests, is_inside, semaphore) = Default::default();
        Self { connection, group, interests, is_inside, semaphore }
    }

    /// Runs `work`, which may use the devices and become the reader. Both are given up afterwards,
    /// so a caller that is busy with other things holds up nobody.
    pub(super) fn inside<'a, T>(&'a self, work: impl FnOnce(Locked<'a>) -> (Locked<'a>, T)) -> T {
        let mut state = self.connection.lock();
        self.connection.enter(&mut state);
        self.is_inside.set(true);
        let (state, result) = work(state);
        self.is_inside.set(false);
        self.connection.leave(state, Some(self.group));
        result
    }

    /// Sends one try if the limits allow, and then gives the time.
    pub(super) fn transmit<'a>(&'a self, mut state: Locked<'a>) -> (Locked<'a>, Option<Instant>) {
        let Some(transmit) = state.engine.poll_transmit(self.group) else { return (state, None) };
        let mut outcome = Err(RequestFailure::Closed);
        if !state.is_closed {
            drop(state);
            outcome = self.connection.send(transmit);
            state = self.connection.lock();
        }
        let now = Instant::now();
        let outcome = if state.is_closed { Err(RequestFailure::Closed) } else { outcome };
        state.engine.handle_sent(self.group, outcome, now);
        (state, Some(now))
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
        // Only another thread could need to interrupt the wait.
        state.reader_wait = needs_poll.then_some(Wait { until });
        drop(state);
        let first = match if is_busy { devices.try_receive() } else { Ok(None) } {
            Ok(None) => devices.receive(timeout, interrupt),
            first => first,
        };
        let now = Instant::now();
        let (mut state, outcome) = self.deliver(first, now);
        // The wait has timed out, so nothing had come by `until`. The timers run for that time and
        // not for now, which keeps their outcome the same however long this thread took to wake.
        let is_over = |&until: &Instant| outcome == Ok(false) && !needs_poll && until <= now;
        if let Some(until) = until.filter(is_over) {
            state.engine.handle_timeout(until);
        }
        (state, outcome.map(drop))
    }

    /// Reads what has come, and then runs the timers. So nothing times out while its reply lies
    /// unread, however long this process was held up. The caller must be the reader.
    #[inline(never)]
    pub(super) fn catch_up<'a>(
        &'a self,
        mut state: Locked<'a>,
        now: Instant,
    ) -> (Locked<'a>, Result<ReadOutcome, Errno>) {
        let reads_left = state.engine.in_flight() + FLOOD_LIMIT;
        let mut plan = state.catch_up.take().unwrap_or(CatchUp { start: now, reads_left });
        for _ in 0..READ_SLICE {
            // A listener leaves further requests in the kernel, which has more room than we do.
            if state.is_closed || state.has_message(&self.interests) {
                break;
            }
            drop(state);
            let (first, outcome);
            first = self.connection.devices().try_receive();
            (state, outcome) = self.deliver(first, Instant::now());
            match outcome {
                Ok(true) if plan.reads_left > 0 => plan.reads_left -= 1,
                Ok(true) => {
                    state.engine.handle_timeout(plan.start);
                    return (state, Ok(ReadOutcome::Partial));
                }
                Ok(false) => {
                    state.engine.handle_timeout(now);
                    return (state, Ok(ReadOutcome::Drained));
                }
                Err(errno) => return (state, Err(errno)),
            }
        }
        state.catch_up = Some(plan);
        (state, Ok(ReadOutcome::Partial))
    }

    /// Gives the engine the outcome of a read, and tells whether that was a message.
    fn deliver(
        &self,
        first: Result<Option<(&D, Box<Received>)>, Errno>,
        now: Instant,
    ) -> (Locked<'_>, Result<bool, Errno>) {
        let mut message = match first {
            Ok(Some((_, first))) if first.length() > MAD_SIZE && self.leaves_queued(&first) => {
                let mut state = self.connection.lock();
                state.reader_wait = None;
                return (state, Err(Errno::ENOSPC));
            }
            Ok(Some((device, first))) if first.length() > MAD_SIZE => {
                transport::receive_whole(device, &first)
            }
            first => first.map(|first| first.map(|(_, message)| message)),
        };
        if let Ok(Some(message)) = &mut message {
            let sender = Header::new(message.header()).map(|header| header.address());
            self.connection.keys().screen(&mut message.mad, sender.unwrap_or_default().lid);
        }
        let mut state = self.connection.lock();
        state.reader_wait = None;
        let outcome = match message {
            Ok(Some(message)) => {
                state.handle_packet(message, now);
                Ok(true)
            }
            Ok(None) => Ok(false),
            Err(Errno::EINTR) => Err(Errno::EINTR),
            Err(errno) => {
                state.engine.handle_failure(RequestFailure::Receive(errno));
                Err(errno)
            }
        };
        (state, outcome)
    }

    /// Whether to leave a message that is longer than a MAD in the kernel. `mad_receive_via` does
    /// that once for each, so that the program can fetch it with `umad_recv`.
    #[cold]
    fn leaves_queued(&self, first: &Received) -> bool {
        let (mut state, key) = (self.connection.lock(), Key::of(&first.mad));
        self.interests.contains(&Interest::Everything)
            && state.engine.is_unsolicited(first)
            && state.left_queued.replace(key) != Some(key)
    }

    #[inline(never)]
    fn sleep<'a>(
        &'a self,
        mut state: Locked<'a>,
        timeout: Option<Duration>,
    ) -> (Locked<'a>, Result<(), Errno>) {
        let semaphore = self.semaphore.get_or_init(Arc::default);
        self.join_sleepers(&mut state, Waker::Thread(Arc::clone(semaphore)), true);
        drop(state);
        let outcome = semaphore.wait(timeout);
        let mut state = self.connection.lock();
        state.stop_sleeping(self.group);
        (state, outcome)
    }

    /// Makes an event loop a sleeper without blocking it. `event` is set when it can go on.
    pub(super) fn rest(&self, state: &mut Locked<'_>, event: &Arc<EventFd>, missed_a_read: bool) {
        // What the engine has said so far has been acted on.
        state.collect_due();
        event.clear();
        self.join_sleepers(state, Waker::Descriptor(Arc::clone(event)), missed_a_read);
    }

    fn join_sleepers(&self, state: &mut Locked<'_>, waker: Waker, wants_to_read: bool) {
        state.start_sleeping(self.group, Sleeper { waker, wants_to_read }, &self.interests);
    }
}

impl<D: Transport> Drop for Caller<D> {
    fn drop(&mut self) {
        let mut state = self.connection.lock();
        state.engine.close(self.group);
        state.stop_sleeping(self.group);
        if self.is_inside.get() {
            self.connection.leave(state, Some(self.group));
        }
    }
}
