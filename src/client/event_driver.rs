//! A driver that never blocks, for a program's own event loop.
//!
//! The loop watches one epoll descriptor. It holds the port's devices, and an eventfd that is set
//! when there is work that the devices do not show, as when another thread has read our reply.

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::caller::{READ_SLICE, ReadOutcome};
use super::connection::Connection;
use super::driver::Driver;
use super::job::Job;
use super::roster::{Progress, Roster};
use super::transport::{Devices, Transport};
use crate::engine::{GroupId, JobId, Window};
use crate::sys::Errno;
use crate::sys::wake::{Epoll, EventFd};

/// The longest timeout where another thread's progress cannot reach the loop through a descriptor.
const UNWATCHED_TIMEOUT: Duration = Duration::from_millis(10);
/// The shortest timeout while another thread runs the timers, so that the loop does not spin.
const OTHER_READER_TIMEOUT: Duration = Duration::from_millis(1);
/// The timeout while all jobs only listen. It cannot be `None`, which means that there is no job.
const IDLE_TIMEOUT: Duration = Duration::from_secs(3600);

/// The calls of `poll` from one `None` to the next. The loop does nothing else meanwhile, so a turn
/// ends after about a millisecond even if work is left.
struct Turn {
    start: Instant,
    steps: usize,
    returned: usize,
}

impl Turn {
    const LENGTH: Duration = Duration::from_millis(1);
    /// A turn has at least this many steps, which are enough to return a default window of entries
    /// however slowly the program takes them.
    const LEAST_STEPS: usize = 384;
    /// After its time a turn reads no more, but each call gets these steps to return a finished job.
    const STEPS_TO_RETURN: usize = 8;
    /// Jobs can also end without a read, as they all do when the device is gone. This many end a turn
    /// whose time is over.
    const MOST_RETURNED: usize = 1024;

    fn is_over(&self) -> bool {
        self.steps >= Self::LEAST_STEPS && self.start.elapsed() >= Self::LENGTH
    }
}

pub(crate) struct EventDriver<D: Transport, J: Job> {
    driver: Driver<D>,
    roster: Roster<J>,
    /// Set while there is work that no device's descriptor shows.
    event: Arc<EventFd>,
    /// Holds `event` and the devices.
    epoll: Epoll,
    /// ibsim's descriptors are unknown to the kernel, so `epoll` lacks them.
    pub(crate) is_simulated: bool,
    watches_devices: bool,
    turn: Option<Turn>,
    read_error: Option<Errno>,
}

impl<D: Transport, J: Job> EventDriver<D, J> {
    pub(crate) fn new(connection: Arc<Connection<D>>, window: Window) -> Result<Self, Errno> {
        let (event, epoll) = (Arc::new(EventFd::new()?), Epoll::new()?);
        epoll.add(event.descriptor())?;
        let add =
            |devices: &Devices<D>| devices.iter().try_for_each(|one| epoll.add(one.descriptor()));
        // The descriptors of a closed port may be another file's by now.
        let added = connection.while_open(add);
        let is_simulated = match added.unwrap_or(Ok(())) {
            Err(Errno::EBADF) => true,
            added => added.map(|()| false)?,
        };
        let (driver, roster) = (Driver::new(connection, window), Roster::new());
        driver.caller.rest(&mut driver.caller.connection.lock(), &event, false);
        let (watches_devices, turn, read_error) = (added.is_some(), None, None);
        Ok(Self { driver, roster, event, epoll, is_simulated, watches_devices, turn, read_error })
    }

    /// Starts a job. Its first requests are sent at once if there is room.
    pub(crate) fn submit(&mut self, job: J) -> JobId {
        let id = self.roster.add(job);
        self.flush();
        id
    }

    /// Ends a job whose last output has not been taken, and tells whether there was one.
    pub(crate) fn cancel(&mut self, job: JobId) -> bool {
        let was_there = self.roster.cancel(job, &mut self.driver);
        self.flush();
        was_there
    }

    /// Sends what can be sent without reading the port, up to a limit, and leaves the rest to `poll`.
    fn flush(&mut self) {
        let Self { driver, roster, .. } = self;
        let is_through =
            (0..Turn::LEAST_STEPS).any(|_| !roster.poll_job(driver) && !driver.transmit());
        let has_new_interest = driver.listeners.interests() != driver.caller.interests;
        // A device that has failed is no longer watched, so it needs another look.
        if !is_through || roster.has_work() || has_new_interest || self.read_error.is_some() {
            self.ask_for_poll();
        }
    }

    /// Makes the timeout 0 and the descriptor readable. Every write to it is a new edge.
    fn ask_for_poll(&self) {
        self.driver.caller.connection.lock().stop_sleeping(self.driver.caller.group);
        self.event.set();
    }

    /// Works until a job has something for the program. It gives `None` if no more can be done
    /// without waiting, or if the rest of the loop is due a turn.
    pub(crate) fn poll(&mut self) -> Option<Progress<J::Output>> {
        let mut turn =
            self.turn.take().unwrap_or(Turn { start: Instant::now(), steps: 0, returned: 0 });
        let mut steps_to_return = 0..Turn::STEPS_TO_RETURN;
        if turn.returned >= Turn::MOST_RETURNED && turn.is_over() {
            self.ask_for_poll();
            return None;
        }
        loop {
            if let Some(progress) = self.roster.take_progress(&mut self.driver) {
                self.turn = Some(Turn { returned: turn.returned + 1, ..turn });
                return Some(progress);
            }
            let is_over = turn.is_over();
            if is_over && steps_to_return.next().is_none() {
                self.ask_for_poll();
                return None;
            }
            turn.steps += 1;
            if self.roster.poll_job(&mut self.driver) {
                continue;
            }
            let look = self.driver.look(&self.event, !is_over);
            if let Some(input) = look.input {
                self.roster.handle(input);
            }
            if let Some(reading) = look.reading {
                turn.steps += if reading == Ok(ReadOutcome::Partial) { READ_SLICE } else { 0 };
                self.read_error = reading.err().filter(|&errno| errno != Errno::ENOSPC);
            }
            if look.is_resting {
                self.choose_what_to_watch();
                return None;
            }
        }
    }

    /// Takes the devices out of `epoll` while we would not read them, or a level-triggered loop would
    /// spin. That is so on a port that has failed or is closed, and while another thread is the
    /// reader. That thread sets `event` when it has a reply for us, or stops reading.
    fn choose_what_to_watch(&mut self) {
        let caller = &self.driver.caller;
        let state = caller.connection.lock();
        let is_ours = state.sleeper(caller.group).is_none_or(|own| !own.wants_to_read);
        let is_watched = is_ours && self.read_error.is_none() && !state.is_closed;
        // The lock keeps an open port from being closed while its devices are added.
        if is_watched != self.watches_devices && !self.is_simulated {
            let change = if is_watched { Epoll::add } else { Epoll::remove };
            let mut devices = caller.connection.devices().iter();
            let is_changed = devices.all(|device| {
                let outcome = change(&self.epoll, device.descriptor());
                matches!(outcome, Ok(()) | Err(Errno::EEXIST | Errno::ENOENT | Errno::EBADF))
            });
            // If the kernel lacks the memory, the timers still run, and we try again.
            self.watches_devices ^= is_changed;
        }
    }

    /// The driver's group in the engine, which tells it from the port's other drivers.
    pub(crate) fn group(&self) -> GroupId {
        self.driver.caller.group
    }

    /// Why the last read of the port has failed, as it does once the adapter is gone.
    pub(crate) fn read_error(&self) -> Option<Errno> {
        self.read_error
    }

    /// Blocks until a job has something for the program. `None` means that there is no job.
    pub(crate) fn wait(&mut self) -> Option<Progress<J::Output>> {
        let Self { driver, roster, .. } = self;
        driver.caller.connection.lock().stop_sleeping(driver.caller.group);
        while !roster.is_empty() {
            if let Some(progress) = roster.take_progress(driver) {
                return Some(progress);
            }
            if !roster.poll_job(driver) {
                roster.handle(driver.block(false));
            }
        }
        None
    }

    /// How long the loop may wait for the descriptor before it polls. `None` while there is no job.
    pub(crate) fn timeout(&self) -> Option<Duration> {
        let Self { driver: Driver { caller, listeners, .. }, roster, .. } = self;
        if roster.is_empty() {
            return None;
        }
        let state = caller.connection.lock();
        if state.sleeper(caller.group).is_none() {
            return Some(Duration::ZERO);
        }
        let (timer, now) = (state.engine.poll_timeout(), Instant::now());
        let is_unwatched = self.is_simulated || (timer.is_none() && roster.has_requests());
        let longest = if is_unwatched { UNWATCHED_TIMEOUT } else { IDLE_TIMEOUT };
        let times = timer.into_iter().chain(listeners.alarm());
        let timeout = times.map(|time| time.duration_since(now)).fold(longest, Duration::min);
        Some(if state.reader.is_some() { timeout.max(OTHER_READER_TIMEOUT) } else { timeout })
    }

    /// What the loop watches. Under ibsim, the timeout alone shows the replies.
    pub(crate) fn descriptor(&self) -> BorrowedFd<'_> {
        self.epoll.as_fd()
    }
}
