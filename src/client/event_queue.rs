//! A queue that never blocks, for a program's own event loop.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::connection::Connection;
use super::device::Device;
use super::queue::{Job, Progress, Queue};
use crate::engine::{ANSWERED_SOON, Id, Window};
use crate::sys::Errno;
use crate::sys::wake::{Epoll, EventFd};

/// The longest timeout where another thread's progress cannot reach the loop through a descriptor.
const UNWATCHED_TIMEOUT: Duration = ANSWERED_SOON;
/// The shortest timeout while another thread runs the timers, so that the loop does not spin.
const OTHER_READER_TIMEOUT: Duration = Duration::from_millis(1);

pub struct EventQueue<D: Device, J: Job> {
    queue: Queue<D, J>,
    /// Set when another caller has read a reply or freed a place for this queue.
    event: Arc<EventFd>,
    /// Holds `event` and the devices.
    epoll: Epoll,
    /// ibsim's descriptors are unknown to the kernel, so `epoll` lacks them.
    is_simulated: bool,
    watches_devices: bool,
}

impl<D: Device, J: Job> EventQueue<D, J> {
    pub fn new(connection: Arc<Connection<D>>, window: Window) -> Result<Self, Errno> {
        let (event, epoll) = (Arc::new(EventFd::new()?), Epoll::new()?);
        epoll.add(event.descriptor())?;
        let added = connection.devices().iter().try_for_each(|one| epoll.add(one.descriptor()));
        let is_simulated = match added {
            Err(Errno::EBADF) => true,
            added => added.map(|()| false)?,
        };
        let queue = Queue::new(connection, window);
        let caller = &queue.caller;
        Queue::<D, J>::rest(caller, &mut caller.connection.lock(), &event, false);
        Ok(Self { queue, event, epoll, is_simulated, watches_devices: true })
    }

    /// Sends the job at once if there is room, and else puts it in line.
    pub fn submit(&mut self, job: J) -> Result<Id, (J, J::Error)> {
        self.queue.submit(job).inspect(|_| self.flush())
    }

    /// Takes back a job that has not been reported as ended.
    pub fn cancel(&mut self, id: Id) -> Option<J> {
        self.queue.cancel(id).inspect(|_| self.flush())
    }

    fn flush(&mut self) {
        if self.queue.flush() {
            self.queue.caller.connection.lock().stop_sleeping(self.queue.caller.group);
            self.event.set();
        }
    }

    /// Does all that can be done without waiting, until a job makes progress.
    pub fn poll(&mut self) -> Option<Progress<J>> {
        let progress = self.queue.poll(&self.event);
        if progress.is_none() && !self.is_simulated {
            self.leave_devices_to_the_reader();
        }
        progress
    }

    /// Input that is another thread's to read would make a level-triggered loop spin until that
    /// thread has run. The reader sets `event` when it has a reply for us, or stops reading.
    fn leave_devices_to_the_reader(&mut self) {
        let caller = &self.queue.caller;
        let state = caller.connection.lock();
        let is_watched = state.sleepers.get(&caller.group).is_none_or(|own| !own.wants_to_read);
        // The lock keeps the devices from being closed meanwhile.
        if is_watched != self.watches_devices && !state.is_closed {
            self.watches_devices = is_watched;
            for device in caller.connection.devices().iter() {
                let outcome = self.epoll.watch(device.descriptor(), is_watched);
                debug_assert!(outcome.is_ok(), "an open device has left the epoll set");
            }
        }
    }

    /// Blocks until a job makes progress. `None` means that there is no job.
    pub fn wait(&mut self) -> Option<Progress<J>> {
        self.queue.caller.connection.lock().stop_sleeping(self.queue.caller.group);
        self.queue.wait()
    }

    /// How long the loop may wait for the descriptor before it polls. `None` while there is no job.
    pub fn timeout(&self) -> Option<Duration> {
        if self.is_empty() {
            return None;
        }
        let caller = &self.queue.caller;
        let state = caller.connection.lock();
        if !state.sleepers.contains_key(&caller.group) {
            return Some(Duration::ZERO);
        }
        let timer = state.engine.poll_timeout();
        let mut timeout = timer.map_or(UNWATCHED_TIMEOUT, |at| at.duration_since(Instant::now()));
        if self.is_simulated {
            timeout = timeout.min(UNWATCHED_TIMEOUT);
        }
        Some(if state.reader.is_some() { timeout.max(OTHER_READER_TIMEOUT) } else { timeout })
    }

    /// What the loop watches. Under ibsim it is the device's own, which only `poll` can watch.
    pub fn descriptor(&self) -> RawFd {
        if self.is_simulated {
            self.queue.caller.connection.devices().gsi.descriptor()
        } else {
            self.epoll.as_fd().as_raw_fd()
        }
    }

    /// A descriptor that the kernel knows. Under ibsim, the timeout alone shows the replies.
    pub fn kernel_descriptor(&self) -> BorrowedFd<'_> {
        self.epoll.as_fd()
    }

    pub fn len(&self) -> usize {
        self.queue.len()
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }
}
