//! The one way to drive the engine: it submits what jobs ask for, and gets what they wait for. A
//! blocking call runs one job to its end here. A queue keeps its jobs in a [`Roster`](super::roster).

use std::sync::Arc;
use std::time::Instant;

use super::caller::{Caller, ReadOutcome};
use super::connection::{Connection, Locked};
use super::job::{Input, Job, Step};
use super::listeners::Listeners;
use super::transport::Transport;
use crate::engine::{Id, JobId, Map, Owner, Request, Target, Window};
use crate::sys::Errno;
use crate::sys::wake::EventFd;

/// Requests that share a window. Dropping the driver cancels them.
pub(crate) struct Driver<D: Transport> {
    pub(super) caller: Caller<D>,
    pub(super) listeners: Listeners,
    /// The requests to unknown targets, which a job may replace once it knows the target.
    replaceable: Map<Owner, Id>,
}

/// What could be done on the port without waiting.
enum Work {
    /// For a job, once the port is unlocked.
    Input(JobId, Input),
    /// A try has been sent at this time.
    Sent(Instant),
}

/// What came of a [`Driver::look`].
pub(super) struct Look {
    pub(super) input: Option<(JobId, Input)>,
    /// `None` if another caller is the reader, or there was other work.
    pub(super) reading: Option<Result<ReadOutcome, Errno>>,
    /// Whether nothing is left to do.
    pub(super) is_resting: bool,
}

impl<D: Transport> Driver<D> {
    pub(crate) fn new(connection: Arc<Connection<D>>, window: Window) -> Self {
        let (listeners, replaceable) = Default::default();
        Self { caller: Caller::new(connection, window), listeners, replaceable }
    }

    /// Runs a job until it has something for the program. If it leaves requests behind, the driver
    /// must not run another.
    pub(crate) fn run<J: Job>(&mut self, job: &mut J) -> J::Output {
        const ONLY_JOB: JobId = JobId(0);
        loop {
            match job.poll() {
                Step::Ask(tag, request) => _ = self.submit(Owner { job: ONLY_JOB, tag }, request),
                Step::Continue if J::keeps_window_full() => self.refill(),
                Step::Continue => {}
                Step::Wait => self.wait_for(job),
                Step::Listen { interest, until } => {
                    self.listeners.add(ONLY_JOB, interest, until);
                    self.wait_for(job);
                }
                Step::Tell(output) | Step::Done(output) => return output,
            }
        }
    }

    fn wait_for<J: Job>(&mut self, job: &mut J) {
        let (_, input) = self.block(J::keeps_window_full());
        input.give_to(job);
    }

    /// `None` if the request was to replace one that has just ended. The job gets that one's outcome.
    pub(super) fn submit(&mut self, owner: Owner, request: Request) -> Option<Id> {
        let engine = &mut self.caller.connection.lock().engine;
        if self.replaceable.remove(&owner).is_some_and(|replaced| !engine.withdraw(replaced)) {
            return None;
        }
        let is_replaceable = request.target == Target::Unknown;
        let id = engine.submit(self.caller.group, owner, request)?;
        if is_replaceable {
            self.replaceable.insert(owner, id);
        }
        Some(id)
    }

    pub(super) fn cancel(&mut self, owner: Owner, id: Id) {
        self.replaceable.remove(&owner);
        self.caller.connection.lock().engine.cancel(id);
    }

    /// Sends one try if the limits allow, and tells whether they did.
    pub(super) fn transmit(&mut self) -> bool {
        self.caller.inside(|state| self.caller.transmit(state)).is_some()
    }

    /// Reads what has come and sends what then has room, without waiting.
    fn refill(&mut self) {
        self.caller.inside(|mut state| {
            if self.caller.may_read(&mut state) {
                (state, _) = self.caller.catch_up(state, Instant::now());
            }
            (state, ())
        });
        while self.transmit() {}
    }

    /// Sends and waits until there is an input for a job. See [`Job::keeps_window_full`].
    pub(super) fn block(&mut self, keeps_window_full: bool) -> (JobId, Input) {
        self.caller.interests = self.listeners.interests();
        let Self { caller, listeners, .. } = self;
        let (job, input) = caller.inside(|mut state| {
            // The time of a send that has just been made is as good as a new reading of the clock.
            let mut now = None;
            loop {
                if keeps_window_full && state.engine.has_event(caller.group) {
                    (state, _) = caller.transmit(state);
                }
                let work;
                (state, work) = advance(caller, listeners, state);
                match work {
                    Some(Work::Input(job, input)) => return (state, (job, input)),
                    Some(Work::Sent(time)) => now = Some(time),
                    None => {
                        // A signal changes nothing for requests, and a device's error ends them.
                        let (start, reading);
                        start = now.take().unwrap_or_else(Instant::now);
                        (state, reading) = caller.wait(state, start, listeners.alarm());
                        listeners.end_waits(reading, start);
                    }
                }
            }
        });
        self.on_input(job, &input);
        (job, input)
    }

    /// As `block`, for one piece of work and without waiting. Once the driver rests, `event` is set
    /// as soon as there is work that the devices' descriptors and the timers would not show.
    pub(super) fn look(&mut self, event: &Arc<EventFd>, may_read: bool) -> Look {
        self.caller.interests = self.listeners.interests();
        let Self { caller, listeners, .. } = self;
        let look = caller.inside(|mut state| {
            state.stop_sleeping(caller.group);
            let mut reading = None;
            let (mut state, mut work) = advance(caller, listeners, state);
            if work.is_none() && may_read {
                let now = Instant::now();
                if caller.may_read(&mut state) {
                    let outcome;
                    (state, outcome) = caller.catch_up(state, now);
                    reading = Some(match outcome {
                        Err(Errno::EINTR) => Ok(ReadOutcome::Partial),
                        outcome => outcome,
                    });
                }
                listeners.end_waits(reading.map_or(Ok(()), |reading| reading.map(drop)), now);
                (state, work) = advance(caller, listeners, state);
            }
            // If another reader has left meanwhile, nobody would tell us to look again.
            let is_unread =
                reading.is_none() && (state.reader.is_none() || !may_read) && !state.is_closed;
            let is_resting =
                work.is_none() && !is_unread && reading != Some(Ok(ReadOutcome::Partial));
            if is_resting {
                caller.rest(&mut state, event, reading.is_none());
            }
            let input = match work {
                Some(Work::Input(job, input)) => Some((job, input)),
                _ => None,
            };
            (state, Look { input, reading, is_resting })
        });
        if let Some((job, input)) = &look.input {
            self.on_input(*job, input);
        }
        look
    }

    /// Any input ends its job's wait, and a request that is done can no longer be replaced.
    fn on_input(&mut self, job: JobId, input: &Input) {
        self.listeners.remove(job);
        if let Some(tag) = input.ended_request() {
            self.replaceable.remove(&Owner { job, tag });
        }
    }
}

/// Does what needs no waiting. Events come first, since the next request may depend on them.
///
/// Nothing is sent once an input has been taken, which would leak if the thread were cancelled.
fn advance<'a, D: Transport>(
    caller: &'a Caller<D>,
    listeners: &Listeners,
    mut state: Locked<'a>,
) -> (Locked<'a>, Option<Work>) {
    if let Some((Owner { job, tag }, event)) = state.engine.poll_event(caller.group) {
        return (state, Some(Work::Input(job, Input::Event(tag, event))));
    }
    let (mut state, sent) = caller.transmit(state);
    let heard = listeners.poll(&mut state).map(|(job, input)| Work::Input(job, input));
    (state, heard.or(sent.map(Work::Sent)))
}
