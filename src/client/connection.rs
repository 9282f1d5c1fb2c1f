//! The state of an open port, which the program's threads share under one lock.
//!
//! The library starts no thread, so the callers do all the work. Each sends its own requests. One
//! caller at a time is the *reader*: it reads the device, passes each message to the engine and runs
//! the timers. The others are *sleepers*, and are woken when the engine has something for them.
//!
//! For example, threads A and B each send a Get. A becomes the reader, and B sleeps. If B's reply
//! comes first, A reads it and wakes B. If A's comes first, A makes B the reader and returns.
//!
//! The lock is never held where a thread can block or be cancelled.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::inbox::{Inbox, Interest};
use super::transport::{Devices, Transport};
use super::traps::Unsubscriptions;
use crate::engine::{Engine, GroupId, Key, Received, RequestFailure, Transmit};
use crate::host::keys::Keyring;
use crate::sys::cancel::Uncancellable;
use crate::sys::fd;
use crate::sys::wake::{self, EventFd, Semaphore};
use crate::wire::packet::{MAD_SIZE, Mad};

/// How long `close` waits for running calls to leave, so that the descriptor is free afterwards.
const CLOSE_WAIT: Duration = Duration::from_secs(1);
/// How often a close looks whether another thread has read the answer that it waits for.
const LINGER_STEP: Duration = Duration::from_millis(5);
/// The subnet manager seldom changes a LID.
const LOCAL_LID_LIFETIME: Duration = Duration::from_secs(10);

/// How to wake a caller.
#[derive(Clone)]
pub(super) enum Waker {
    Thread(Arc<Semaphore>),
    Descriptor(Arc<EventFd>),
}

impl Waker {
    fn wake(&self) {
        match self {
            Self::Thread(semaphore) => semaphore.post(),
            Self::Descriptor(event) => event.set(),
        }
    }
}

/// A caller that waits for the reader. It is woken once.
pub(super) struct Sleeper {
    pub(super) waker: Waker,
    /// Whether it would read, if nobody else did.
    pub(super) wants_to_read: bool,
}

/// The reader's progress in reading the messages that had come by `start`. When it is through, the
/// timers may run up to that time.
#[derive(Clone, Copy)]
pub(super) struct CatchUp {
    pub(super) start: Instant,
    pub(super) reads_left: usize,
}

/// The reader's wait in the kernel.
pub(super) struct Wait {
    pub(super) until: Option<Instant>,
}

pub(super) struct State {
    pub(super) engine: Engine,
    pub(super) inbox: Inbox,
    pub(super) unsubscriptions: Unsubscriptions,
    pub(super) reader: Option<GroupId>,
    pub(super) reader_wait: Option<Wait>,
    interrupt: Option<Arc<EventFd>>,
    sleepers: BTreeMap<GroupId, Sleeper>,
    /// The sleepers that wait for unsolicited messages. Every unlock checks their mailboxes.
    listeners: BTreeMap<GroupId, Vec<Interest>>,
    pub(super) catch_up: Option<CatchUp>,
    /// A long message that a listener has left in the kernel for the program to fetch.
    pub(super) left_queued: Option<Key>,
    local_lid_read: Option<Instant>,
    pub(super) is_closed: bool,
    /// How many callers may be using the devices.
    users: usize,
    /// The thread in `close` waits on this until the last user has closed the devices.
    closer: Option<Arc<Semaphore>>,
    /// The callers to wake once the lock is released.
    due: Vec<Waker>,
}

impl State {
    fn wake(&mut self, group: GroupId) {
        if let Some(sleeper) = self.stop_sleeping(group) {
            self.due.push(sleeper.waker);
        }
    }

    /// Adds every caller that can go on to `due`.
    pub(super) fn collect_due(&mut self) {
        if self.sleepers.is_empty() && self.reader_wait.is_none() {
            while self.engine.poll_woken().is_some() {}
        } else {
            self.wake_those_due();
        }
    }

    #[inline(never)]
    fn wake_those_due(&mut self) {
        while let Some(group) = self.engine.poll_woken() {
            // The reader must not sleep through room that another caller has made.
            if self.reader == Some(group) {
                self.interrupt_reader();
            }
            self.wake(group);
        }
        while let Some((&listener, _)) =
            self.listeners.iter().find(|(_, interests)| self.has_message(interests))
        {
            self.wake(listener);
        }
        let is_sooner = |wait: &Wait| match (self.engine.poll_timeout(), wait.until) {
            (Some(timer), Some(until)) => timer < until,
            (timer, _) => timer.is_some(),
        };
        if self.reader_wait.as_ref().is_some_and(is_sooner) {
            self.interrupt_reader();
        }
    }

    fn interrupt_reader(&mut self) {
        if self.reader_wait.take().is_some() {
            self.due.extend(self.interrupt.clone().map(Waker::Descriptor));
        }
    }

    pub(super) fn sleeper(&self, group: GroupId) -> Option<&Sleeper> {
        self.sleepers.get(&group)
    }

    pub(super) fn start_sleeping(
        &mut self,
        group: GroupId,
        sleeper: Sleeper,
        interests: &[Interest],
    ) {
        self.stop_sleeping(group);
        self.sleepers.insert(group, sleeper);
        if !interests.is_empty() {
            self.listeners.insert(group, interests.to_vec());
        }
    }

    pub(super) fn stop_sleeping(&mut self, group: GroupId) -> Option<Sleeper> {
        self.listeners.remove(&group);
        self.sleepers.remove(&group)
    }

    pub(super) fn has_message(&self, interests: &[Interest]) -> bool {
        interests.iter().any(|&interest| self.inbox.has_message(interest))
    }

    /// Passes a message from the device to the request or the listener that it is for.
    pub(super) fn handle_packet(&mut self, message: Box<Received>, now: Instant) {
        if self.unsubscriptions.take_answer(&message) {
            return;
        }
        let Some(unsolicited) = self.engine.handle_packet(message, now) else { return };
        // The last reports of a subscription that has ended would fill the program's own mailbox.
        if !(self.inbox.is_stray_report(&unsolicited) && self.unsubscriptions.are_pending(now)) {
            self.inbox.keep(unsolicited);
        }
    }

    /// Makes the oldest sleeping thread the reader, since its reply is likely to come first. An
    /// event loop is only told that it may read, since nobody knows when it will.
    fn pass_on_reading(&mut self) {
        (self.reader, self.reader_wait) = (None, None);
        let wanting = || self.sleepers.iter().filter(|(_, sleeper)| sleeper.wants_to_read);
        let thread = wanting().find(|(_, sleeper)| matches!(sleeper.waker, Waker::Thread(_)));
        let successors: Vec<_> = match thread {
            Some((&group, _)) => vec![*self.reader.insert(group)],
            None => wanting().map(|(&group, _)| group).collect(),
        };
        successors.into_iter().for_each(|group| self.wake(group));
    }
}

/// The locked state. Releasing it wakes the callers that can go on.
///
/// Nothing that holds it may reach a point where the thread can be cancelled.
pub(super) struct Locked<'a> {
    guard: Option<MutexGuard<'a, State>>,
}

#[allow(clippy::expect_used)] // Only `drop` takes the guard.
impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.guard.as_ref().expect("the state is locked")
    }
}

#[allow(clippy::expect_used)] // Only `drop` takes the guard.
impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        self.guard.as_mut().expect("the state is locked")
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.collect_due();
        if !self.due.is_empty() {
            let due = std::mem::take(&mut self.due);
            self.guard = None;
            due.iter().for_each(Waker::wake);
        }
    }
}

/// A port's devices and the state of all its requests.
pub(crate) struct Connection<D: Transport> {
    devices: Arc<Devices<D>>,
    keys: Arc<Keyring>,
    state: Mutex<State>,
    interrupt: OnceLock<Arc<EventFd>>,
}

impl<D: Transport> Connection<D> {
    pub(crate) fn new(devices: impl Into<Devices<D>>) -> Arc<Self> {
        Self::sharing(Arc::new(devices.into()))
    }

    /// A forked child makes a connection of its own on the devices that it inherited.
    pub(crate) fn sharing(devices: Arc<Devices<D>>) -> Arc<Self> {
        let mut engine = Engine::new(wake::random_seed());
        engine.subnet.is_simulated = fd::is_simulated(devices.gsi.descriptor());
        let state = State {
            engine,
            inbox: Inbox::new(),
            unsubscriptions: Unsubscriptions::default(),
            reader: None,
            reader_wait: None,
            interrupt: None,
            sleepers: BTreeMap::new(),
            listeners: BTreeMap::new(),
            catch_up: None,
            left_queued: None,
            local_lid_read: None,
            is_closed: false,
            users: 0,
            closer: None,
            due: Vec::new(),
        };
        let (keys, interrupt) = Default::default();
        Arc::new(Self { devices, keys, state: Mutex::new(state), interrupt })
    }

    pub(crate) fn devices(&self) -> &Devices<D> {
        &self.devices
    }

    pub(crate) fn keys(&self) -> &Arc<Keyring> {
        &self.keys
    }

    /// Writes one try. Every request passes here, so this is where it gets its port's key.
    pub(super) fn send(&self, transmit: Transmit) -> Result<(), RequestFailure> {
        let Transmit { mad, address, timeout_ms } = transmit;
        // A thread that is cancelled in the write leaks nothing that is on its stack.
        let mut copy = Mad::clone(&mad);
        drop(mad);
        self.keys.prepare(&mut copy, &address);
        self.devices.send(&copy, &address, timeout_ms)
    }

    pub(super) fn lock(&self) -> Locked<'_> {
        Locked { guard: Some(self.state.lock().unwrap_or_else(PoisonError::into_inner)) }
    }

    /// The eventfd with which another thread ends the reader's wait. It is made on first use.
    pub(super) fn interrupt(&self, state: &mut State) -> Option<&EventFd> {
        if state.interrupt.is_none() {
            // If stdin is closed, making an eventfd calls `close`, which is a cancellation point.
            let _uncancellable = Uncancellable::begin();
            let event = Arc::new(EventFd::new().ok()?);
            state.interrupt = Some(Arc::clone(self.interrupt.get_or_init(|| event)));
        }
        self.interrupt.get().map(|event| &**event)
    }

    /// Tells the engine which LID is the local port's, before a job that asks many nodes. `read` is
    /// seldom called, since reading a LID can cost a firmware command.
    pub(crate) fn update_local_lid(&self, read: impl FnOnce() -> Option<u16>) {
        let now = Instant::now();
        if self.lock().local_lid_read.is_none_or(|last| now > last + LOCAL_LID_LIFETIME) {
            let _uncancellable = Uncancellable::begin();
            let lid = read();
            let mut state = self.lock();
            (state.engine.subnet.local_lid, state.local_lid_read) = (lid, Some(now));
        }
    }

    /// Keeps the answer to a MAD that the program sends by itself, for a listener.
    pub(crate) fn expect_answer(&self, sent: &Mad) {
        let mut state = self.lock();
        state.inbox.keeps_answers = true;
        state.engine.expect_answer(sent);
    }

    /// Runs `work` while the devices are kept open. It returns `None` if the port is already closed.
    pub(crate) fn while_open<T>(&self, work: impl FnOnce(&Devices<D>) -> T) -> Option<T> {
        let _uncancellable = Uncancellable::begin();
        self.enter(&mut *Some(self.lock()).filter(|state| !state.is_closed)?);
        let result = work(&self.devices);
        self.leave(self.lock(), None);
        Some(result)
    }

    /// Starts to keep a listener's messages. It returns false if their mailbox was already open.
    pub(crate) fn open_mailbox(&self, interest: Interest) -> bool {
        self.lock().inbox.open(interest)
    }

    pub(crate) fn close_mailbox(&self, interest: Interest) {
        self.lock().inbox.close(interest);
    }

    /// Keeps the devices open until [`leave`](Self::leave).
    pub(super) fn enter(&self, state: &mut State) {
        state.users += 1;
    }

    /// Ends a use of the devices. After `close`, the last one out closes them.
    pub(super) fn leave(&self, mut state: Locked<'_>, group: Option<GroupId>) {
        if group.is_some() && state.reader == group {
            state.pass_on_reading();
        }
        state.users -= 1;
        let closer = if state.users == 0 { state.closer.take() } else { None };
        drop(state);
        if let Some(closer) = closer {
            self.devices.iter().for_each(Transport::close);
            closer.post();
        }
    }

    /// Ends every call with [`RequestFailure::Closed`], and closes the devices once none uses them.
    pub(crate) fn close(&self) {
        let mut state = self.lock();
        if std::mem::replace(&mut state.is_closed, true) {
            return;
        }
        let closed = Arc::clone(state.closer.insert(Arc::default()));
        state.engine.handle_failure(RequestFailure::Closed);
        state.interrupt_reader();
        while let Some((&group, _)) = state.sleepers.first_key_value() {
            state.wake(group);
        }
        self.enter(&mut state);
        drop(state);
        self.linger();
        self.leave(self.lock(), None);
        // With one thread, a call can be running only under the signal handler that called us.
        if !wake::is_single_threaded() {
            let deadline = Instant::now() + CLOSE_WAIT;
            while closed.wait(Some(deadline.duration_since(Instant::now()))).is_err() {}
        }
    }

    /// Waits a moment for the SA to confirm an unsubscription. A close would cancel one that the
    /// kernel holds back, and ibsim's preload crashes on an answer to a closed device.
    fn linger(&self) {
        let time_left = || self.lock().unsubscriptions.linger();
        while let Some(left) = time_left() {
            match self.devices.receive(Some(left.min(LINGER_STEP)), None) {
                Ok(Some((_, message))) if message.length() <= MAD_SIZE => {
                    self.lock().unsubscriptions.take_answer(&message);
                }
                Ok(None) => {}
                _ => return,
            }
        }
    }
}

impl<D: Transport> Drop for Connection<D> {
    fn drop(&mut self) {
        if !self.lock().is_closed {
            self.linger();
        }
    }
}
