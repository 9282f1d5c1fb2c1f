//! The one way to drive the engine. A blocking call is a job that is run to its end.

use std::sync::Arc;
use std::time::Instant;

use super::caller::{Caller, ReadOutcome};
use super::connection::{Connection, Locked};
use super::job::Job;
use super::roster::{JobId, Progress, Roster};
use super::transport::Transport;
use crate::engine::{Id, RequestEvent, Window};
use crate::sys::Errno;
use crate::sys::wake::EventFd;

/// Jobs whose requests share a window. Dropping the driver cancels them.
pub(crate) struct Driver<D: Transport, J: Job> {
    pub(super) caller: Caller<D>,
    pub(super) roster: Roster<J>,
}

/// What could be done on the port without waiting.
enum Work {
    /// For a job, once the port is unlocked.
    RequestEvent(Id, RequestEvent),
    Sent,
    /// A job can take a step.
    Ready,
}

/// What came of a [`Driver::look`].
pub(super) struct Look {
    /// `None` if another caller is the reader, or there was other work.
    pub(super) reading: Option<Result<ReadOutcome, Errno>>,
    /// Whether nothing is left to do.
    pub(super) is_resting: bool,
}

impl<D: Transport, J: Job> Driver<D, J> {
    pub(crate) fn new(connection: Arc<Connection<D>>, window: Window) -> Self {
        Self { caller: Caller::new(connection, window), roster: Roster::new() }
    }

    /// Adds a job, which starts once the driver is run.
    pub(crate) fn submit(&mut self, job: J) -> JobId {
        self.roster.add(job)
    }

    /// Ends a job whose last output has not been taken, and tells whether there was one.
    pub(crate) fn cancel(&mut self, job: JobId) -> bool {
        let Some((_job, requests)) = self.roster.remove(job) else { return false };
        requests.into_iter().for_each(|id| self.caller.connection.lock().engine.cancel(id));
        true
    }

    /// Blocks until a job has something for the program. `None` means that there is no job.
    pub(crate) fn wait(&mut self) -> Option<Progress<J::Output>> {
        (self.roster.len() > 0).then(|| self.next_progress())
    }

    /// Runs the driver's only job until it has something for the program.
    pub(crate) fn run(&mut self, job: J) -> J::Output {
        self.submit(job);
        self.next_progress().output
    }

    fn next_progress(&mut self) -> Progress<J::Output> {
        loop {
            if let Some(progress) = self.take_progress() {
                return progress;
            }
            if !self.poll_job() {
                self.block();
            }
        }
    }

    pub(super) fn take_progress(&mut self) -> Option<Progress<J::Output>> {
        self.roster.take_progress().inspect(|progress| {
            if progress.is_last {
                self.cancel(progress.job);
            }
        })
    }

    /// Lets one job take a step, and tells whether one was ready.
    pub(super) fn poll_job(&mut self) -> bool {
        let Self { caller, roster } = self;
        roster.poll_job(|request, replaced| {
            let mut state = caller.connection.lock();
            replaced.inspect(|&replaced| state.engine.withdraw(replaced));
            state.engine.submit(caller.group, request)
        })
    }

    /// Sends one try if the limits allow, and tells whether they did.
    pub(super) fn transmit(&mut self) -> bool {
        self.caller.inside(|state| self.caller.transmit(state, &mut Instant::now()))
    }

    /// Sends and waits until a job can take a step.
    fn block(&mut self) {
        self.caller.interests = self.roster.interests();
        let Self { caller, roster } = self;
        let work = caller.inside(|mut state| {
            let (mut now, mut waited) = (Instant::now(), None);
            loop {
                let work;
                (state, work) = advance(caller, roster, state, &mut now, waited.take());
                match work {
                    Some(Work::Sent) => {}
                    Some(work) => return (state, work),
                    None => {
                        // A signal changes nothing for requests, and a device's error ends them.
                        let (start, reading);
                        start = now;
                        (state, reading) = caller.wait(state, &mut now, roster.alarm());
                        waited = Some((reading, start));
                    }
                }
            }
        });
        self.finish(work);
    }

    /// As `block`, for one piece of work and without waiting. Once the driver rests, `event` is set
    /// as soon as there is work that the devices' descriptors and the timers would not show.
    pub(super) fn look(&mut self, event: &Arc<EventFd>, may_read: bool) -> Look {
        self.caller.interests = self.roster.interests();
        let Self { caller, roster } = self;
        let (work, look) = caller.inside(|mut state| {
            state.stop_sleeping(caller.group);
            let (mut now, mut reading) = (Instant::now(), None);
            let mut work;
            (state, work) = advance(caller, roster, state, &mut now, None);
            if work.is_none() && may_read {
                if caller.may_read(&mut state) {
                    let outcome;
                    (state, outcome) = caller.catch_up(state, now);
                    reading = Some(match outcome {
                        Err(Errno::EINTR) => Ok(ReadOutcome::Partial),
                        outcome => outcome,
                    });
                }
                let waited = (reading.map_or(Ok(()), |reading| reading.map(drop)), now);
                (state, work) = advance(caller, roster, state, &mut now, Some(waited));
            }
            // If another reader has left meanwhile, nobody would tell us to look again.
            let is_unread =
                reading.is_none() && (state.reader.is_none() || !may_read) && !state.is_closed;
            let is_resting =
                work.is_none() && !is_unread && reading != Some(Ok(ReadOutcome::Partial));
            if is_resting {
                caller.rest(&mut state, event, reading.is_none());
            }
            (state, (work, Look { reading, is_resting }))
        });
        work.into_iter().for_each(|work| self.finish(work));
        look
    }

    fn finish(&mut self, work: Work) {
        if let Work::RequestEvent(id, event) = work {
            self.roster.handle(id, event);
        }
    }
}

/// Does one thing that needs no waiting. `waited` is what came of the look at the device that has
/// just ended, and when it began.
fn advance<'a, D: Transport, J: Job>(
    caller: &'a Caller<D>,
    roster: &mut Roster<J>,
    mut state: Locked<'a>,
    now: &mut Instant,
    waited: Option<(Result<(), Errno>, Instant)>,
) -> (Locked<'a>, Option<Work>) {
    // The event stays in the engine meanwhile, since the thread may be cancelled as it sends.
    if J::refills_first() && state.engine.has_event(caller.group) {
        (state, _) = caller.transmit(state, now);
    }
    let event = roster.collect(&mut state, caller.group);
    if let Some((reading, start)) = waited {
        roster.end_waits(reading, start);
    }
    // Otherwise events come first, since the next request may depend on them.
    if let Some((id, event)) = event {
        return (state, Some(Work::RequestEvent(id, event)));
    }
    let (state, has_sent) = caller.transmit(state, now);
    let is_ready = roster.has_work() || state.engine.has_event(caller.group);
    let work = if is_ready { Some(Work::Ready) } else { has_sent.then_some(Work::Sent) };
    (state, work)
}
