//! The driver of many requests. Batches, event loops, counters and discovery use it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::by_serial::BySerial;
use super::caller::{Caller, Reading};
use super::connection::{Connection, Locked, Sleeper, Waker};
use super::device::Device;
use crate::engine::{Completion, Event, Id, Request, Window};
use crate::sys::Errno;
use crate::sys::wake::EventFd;

/// A request that waits for its turn in whatever small form suits its owner.
pub trait Job {
    /// Why the job is no valid request.
    type Error;

    /// Called on submission, and again when the job's turn comes. The port is then locked, so this
    /// must not block.
    fn request(&self) -> Result<Request, Self::Error>;
}

/// What has happened to a job.
pub enum Progress<J: Job> {
    /// A step on the way, which a trace may show.
    Step(Event),
    Done {
        job: J,
        completion: Box<Completion>,
    },
    /// The job had become invalid when its turn came.
    Refused {
        job: J,
        error: J::Error,
    },
}

/// Jobs that share a window. Dropping the queue cancels them.
pub struct Queue<D: Device, J: Job> {
    pub(super) caller: Caller<D>,
    jobs: Jobs<J>,
}

struct Jobs<J: Job> {
    by_serial: BySerial<J>,
    refused: BTreeMap<u64, J::Error>,
}

impl<J: Job> Jobs<J> {
    fn build(&mut self, id: Id) -> Option<Request> {
        let job = self.by_serial.get(id.serial());
        debug_assert!(job.is_some(), "a cancelled job has got a turn");
        job?.request().map_err(|error| self.refused.insert(id.serial(), error)).ok()
    }

    fn progress<D: Device>(
        &mut self,
        caller: &Caller<D>,
        state: &mut Locked<'_>,
    ) -> Option<Progress<J>> {
        if let Some((serial, error)) = self.refused.pop_first() {
            return Some(Progress::Refused { job: self.by_serial.remove(serial)?, error });
        }
        match state.engine.poll_event(caller.group)? {
            (id, Event::Done(completion)) => {
                let job = self.by_serial.remove(id.serial());
                debug_assert!(job.is_some(), "a job has ended twice");
                Some(Progress::Done { job: job?, completion })
            }
            (_, step) => Some(Progress::Step(step)),
        }
    }

    /// Sends until there is progress to report, or nothing more may be sent.
    fn advance<'a, D: Device>(
        &mut self,
        caller: &'a Caller<D>,
        mut state: Locked<'a>,
        now: &mut Instant,
    ) -> (Locked<'a>, Option<Progress<J>>) {
        let mut has_sent = true;
        loop {
            // Progress comes first, since the next request may depend on it.
            let progress = self.progress(caller, &mut state);
            if progress.is_some() || !has_sent {
                return (state, progress);
            }
            (state, has_sent) = caller.transmit(state, now, |id| self.build(id));
        }
    }
}

impl<D: Device, J: Job> Queue<D, J> {
    pub fn new(connection: Arc<Connection<D>>, window: Window) -> Self {
        let jobs = Jobs { by_serial: BySerial::new(), refused: BTreeMap::new() };
        Self { caller: Caller::new(connection, window, false), jobs }
    }

    /// Puts a job in line. It is sent by [`wait`](Self::wait).
    pub fn submit(&mut self, job: J) -> Result<Id, (J, J::Error)> {
        let request = match job.request() {
            Ok(request) => request,
            Err(error) => return Err((job, error)),
        };
        let id = self.caller.connection.lock().engine.submit(self.caller.group, &request);
        self.jobs.by_serial.push(id.serial(), job);
        Ok(id)
    }

    /// Takes back a job that has not been reported as ended. It has no further progress.
    pub fn cancel(&mut self, id: Id) -> Option<J> {
        let is_own = id.group() == self.caller.group;
        let job = is_own.then(|| self.jobs.by_serial.remove(id.serial()))??;
        if self.jobs.refused.remove(&id.serial()).is_none() {
            self.caller.connection.lock().engine.cancel(id);
        }
        Some(job)
    }

    /// How many jobs have not been reported as ended.
    pub fn len(&self) -> usize {
        self.jobs.by_serial.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Blocks until a job makes progress. `None` means that there is no job.
    pub fn wait(&mut self) -> Option<Progress<J>> {
        if self.is_empty() {
            return None;
        }
        let Self { caller, jobs } = self;
        caller.inside(|mut state| {
            loop {
                let mut now = Instant::now();
                let progress;
                (state, progress) = jobs.advance(caller, state, &mut now);
                if progress.is_some() {
                    return (state, progress);
                }
                // A signal changes nothing, and a device's error ends the requests.
                (state, _) = caller.wait(state, now, None);
                if let Some(progress) = jobs.progress(caller, &mut state) {
                    return (state, Some(progress));
                }
            }
        })
    }

    /// Sends what the limits allow, without waiting. It tells whether a job was refused.
    pub(super) fn flush(&mut self) -> bool {
        let Self { caller, jobs } = self;
        caller.inside(|mut state| {
            let (mut now, mut has_sent) = (Instant::now(), true);
            while has_sent {
                (state, has_sent) = caller.transmit(state, &mut now, |id| jobs.build(id));
            }
            (state, !jobs.refused.is_empty())
        })
    }

    /// As [`wait`](Self::wait), without blocking. After `None`, `event` is set as soon as there is
    /// work that the devices' descriptors and the engine's timeout would not show.
    pub(super) fn poll(&mut self, event: &Arc<EventFd>) -> Option<Progress<J>> {
        let Self { caller, jobs } = self;
        caller.inside(|mut state| {
            state.stop_sleeping(caller.group);
            let (mut now, mut progress) = (Instant::now(), None);
            let (mut reading, mut has_read) = (Ok(Reading::Drained), false);
            for is_last in [false, true] {
                (state, progress) = jobs.advance(caller, state, &mut now);
                if progress.is_some() || is_last {
                    break;
                }
                has_read = caller.may_read(&mut state);
                if has_read {
                    (state, reading) = caller.catch_up(state, now);
                }
            }
            if progress.is_none() {
                event.clear();
                if matches!(reading, Ok(Reading::Partial) | Err(Errno::EINTR)) {
                    event.set();
                } else {
                    Self::rest(caller, &mut state, event, !has_read);
                }
            }
            (state, progress)
        })
    }

    pub(super) fn rest(
        caller: &Caller<D>,
        state: &mut Locked<'_>,
        event: &Arc<EventFd>,
        missed_a_read: bool,
    ) {
        // What the engine has said so far has been acted on.
        state.collect_due();
        // If the other reader has left meanwhile, nobody would tell us to look again.
        if missed_a_read && state.reader.is_none() && !state.is_closed {
            return event.set();
        }
        let waker = Waker::Descriptor(Arc::clone(event));
        state.sleepers.insert(caller.group, Sleeper { waker, wants_to_read: missed_a_read });
    }
}
