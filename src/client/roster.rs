//! A driver's jobs: which can go on, and which request or message is whose.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::connection::State;
use super::job::{Job, Step, Tag};
use super::listen::Interest;
use crate::engine::{Event, Failure, GroupId, Id, Map, Request};
use crate::sys::Errno;

/// Names a job. The jobs of a driver count up from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct JobId(pub(crate) u64);

/// What a job has for the program.
pub(crate) struct Progress<T> {
    pub(crate) job: JobId,
    pub(crate) output: T,
    /// Whether the job has ended with this.
    pub(crate) is_last: bool,
}

struct Listener {
    interest: Interest,
    until: Option<Instant>,
}

pub(super) struct Roster<J: Job> {
    jobs: Map<JobId, J>,
    next_id: u64,
    /// The jobs that are to be polled. The oldest goes first, so requests keep their order.
    ready: BTreeSet<JobId>,
    /// A job rests until what it has told is taken.
    told: BTreeMap<JobId, Progress<J::Output>>,
    listeners: BTreeMap<JobId, Listener>,
    owners: Map<Id, (JobId, Tag)>,
    requests: BTreeMap<(JobId, Tag), Id>,
}

impl<J: Job> Roster<J> {
    pub(super) fn new() -> Self {
        let (jobs, ready, told, listeners, owners, requests) = Default::default();
        Self { jobs, next_id: 0, ready, told, listeners, owners, requests }
    }

    pub(super) fn len(&self) -> usize {
        self.jobs.len()
    }

    pub(super) fn add(&mut self, job: J) -> JobId {
        let id = JobId(self.next_id);
        self.next_id += 1;
        self.jobs.insert(id, job);
        self.ready.insert(id);
        id
    }

    /// Its requests are left for [`withdraw`](Self::withdraw).
    pub(super) fn remove(&mut self, id: JobId) -> Option<J> {
        self.ready.remove(&id);
        self.told.remove(&id);
        self.listeners.remove(&id);
        self.jobs.remove(&id)
    }

    /// Forgets one of a job's requests, for the engine to cancel.
    pub(super) fn withdraw(&mut self, job: JobId) -> Option<Id> {
        let (_, &id) = self.requests.range((job, Tag::MIN)..=(job, Tag::MAX)).next()?;
        self.forget(id);
        Some(id)
    }

    fn forget(&mut self, id: Id) {
        if let Some(owner) = self.owners.remove(&id) {
            self.requests.remove(&owner);
        }
    }

    /// Whether there is anything to do that needs no input.
    pub(super) fn has_work(&self) -> bool {
        !self.ready.is_empty() || !self.told.is_empty()
    }

    pub(super) fn has_requests(&self) -> bool {
        !self.owners.is_empty()
    }

    pub(super) fn take_progress(&mut self) -> Option<Progress<J::Output>> {
        let (id, progress) = self.told.pop_first()?;
        self.ready.insert(id);
        Some(progress)
    }

    /// Lets one job take a step, and tells whether one was ready. `submit` puts a request in line,
    /// and cancels the one that it replaces.
    pub(super) fn poll_job(&mut self, submit: impl FnOnce(&Request, Option<Id>) -> Id) -> bool {
        let Some(id) = self.ready.pop_first() else { return false };
        let Some(job) = self.jobs.get_mut(&id).filter(|_| !self.told.contains_key(&id)) else {
            return true;
        };
        self.listeners.remove(&id);
        match job.poll(Instant::now()) {
            Step::Ask(tag) => {
                if let Some(request) = job.request(tag) {
                    let replaced = self.requests.get(&(id, tag)).copied();
                    replaced.inspect(|&replaced| self.forget(replaced));
                    let submitted = submit(&request, replaced);
                    self.owners.insert(submitted, (id, tag));
                    self.requests.insert((id, tag), submitted);
                }
                self.ready.insert(id);
            }
            Step::Continue => _ = self.ready.insert(id),
            Step::Wait => {}
            Step::Listen { interest, until } => {
                self.listeners.insert(id, Listener { interest, until });
            }
            Step::Tell(output) => {
                self.told.insert(id, Progress { job: id, output, is_last: false });
            }
            Step::Done(output) => {
                self.told.insert(id, Progress { job: id, output, is_last: true });
            }
        }
        true
    }

    /// Builds a request whose turn has come.
    pub(super) fn build(&mut self, id: Id) -> Option<Request> {
        let &(job, tag) = self.owners.get(&id)?;
        let request = self.jobs.get_mut(&job)?.request(tag);
        if request.is_none() {
            self.forget(id);
            self.ready.insert(job);
        }
        request
    }

    pub(super) fn handle(&mut self, id: Id, event: Event) {
        let Some(&(owner, tag)) = self.owners.get(&id) else { return };
        if matches!(event, Event::Done(_)) {
            self.forget(id);
        }
        if let Some(job) = self.jobs.get_mut(&owner) {
            job.handle(tag, event);
            self.ready.insert(owner);
        }
    }

    /// Serves the listeners from the inbox, and gives the next event of a request.
    pub(super) fn collect(&mut self, state: &mut State, group: GroupId) -> Option<(Id, Event)> {
        self.wake_listeners(|job, listener| {
            let message = if state.is_closed {
                Some(Err(Failure::Closed))
            } else {
                state.take(listener.interest).map(Ok)
            };
            message.map(|message| job.hear(message)).is_some()
        });
        state.engine.poll_event(group)
    }

    /// Tells the listeners what came of a look at the device that began at `now`.
    pub(super) fn end_waits(&mut self, reading: Result<(), Errno>, now: Instant) {
        self.wake_listeners(|job, listener| match reading {
            Err(errno) if errno != Errno::ENOSPC || listener.interest == Interest::Everything => {
                job.hear(Err(Failure::Receive(errno)));
                true
            }
            _ => listener.until.is_some_and(|until| until <= now),
        });
    }

    fn wake_listeners(&mut self, mut wakes: impl FnMut(&mut J, &Listener) -> bool) {
        self.listeners.retain(|id, listener| {
            let is_woken = self.jobs.get_mut(id).is_some_and(|job| wakes(job, listener));
            self.ready.extend(is_woken.then_some(id));
            !is_woken
        });
    }

    pub(super) fn interests(&self) -> BTreeSet<Interest> {
        self.listeners.values().map(|listener| listener.interest).collect()
    }

    /// When the first listener stops waiting.
    pub(super) fn alarm(&self) -> Option<Instant> {
        self.listeners.values().filter_map(|listener| listener.until).min()
    }
}
