//! A driver's jobs: which can go on, and which request or message is whose.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Instant;

use super::connection::State;
use super::inbox::Interest;
use super::job::{Job, Step, Tag};
use crate::engine::{GroupId, Id, Map, Request, RequestEvent, RequestFailure, Target};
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

struct JobSlot<J> {
    job: J,
    is_ready: bool,
    /// How many of its requests have not ended, and the last that it asked for.
    requests: usize,
    latest: Option<Id>,
}

pub(super) struct Roster<J: Job> {
    slots: Map<JobId, JobSlot<J>>,
    next_id: u64,
    /// The jobs that are to be polled. Each goes on until it waits, so requests keep their order.
    ready: VecDeque<JobId>,
    /// No job is polled until this is taken.
    told: Option<Progress<J::Output>>,
    listeners: BTreeMap<JobId, Listener>,
    owners: Map<Id, (JobId, Tag)>,
    /// The requests to unknown targets, which a job may replace once it knows the target.
    replaceable: Map<(JobId, Tag), Id>,
}

impl<J> JobSlot<J> {
    fn wake(&mut self, id: JobId, ready: &mut VecDeque<JobId>) {
        if !std::mem::replace(&mut self.is_ready, true) {
            ready.push_back(id);
        }
    }
}

impl<J: Job> Roster<J> {
    pub(super) fn new() -> Self {
        let (slots, ready, told, listeners, owners, replaceable) = Default::default();
        Self { slots, next_id: 0, ready, told, listeners, owners, replaceable }
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn add(&mut self, job: J) -> JobId {
        let id = JobId(self.next_id);
        self.next_id += 1;
        self.slots.insert(id, JobSlot { job, is_ready: true, requests: 0, latest: None });
        self.ready.push_back(id);
        id
    }

    /// Gives the job, and its requests for the engine to cancel.
    pub(super) fn remove(&mut self, job: JobId) -> Option<(J, Vec<Id>)> {
        let slot = self.slots.remove(&job)?;
        self.told.take_if(|told| told.job == job);
        self.listeners.remove(&job);
        let latest = slot.latest.filter(|id| slot.requests > 0 && self.owners.contains_key(id));
        let mut requests = Vec::from_iter(latest);
        if requests.len() < slot.requests {
            let own = self.owners.iter().filter(|(_, (owner, _))| *owner == job);
            requests = own.map(|(&id, _)| id).collect();
        }
        requests.iter().for_each(|&id| _ = self.forget(id));
        Some((slot.job, requests))
    }

    /// Gives the owner of a request that has ended.
    fn forget(&mut self, id: Id) -> Option<(JobId, Tag)> {
        let owner = self.owners.remove(&id)?;
        self.replaceable.remove(&owner);
        self.slots.get_mut(&owner.0)?.requests -= 1;
        Some(owner)
    }

    /// Whether there is anything to do that needs no input.
    pub(super) fn has_work(&self) -> bool {
        !self.ready.is_empty() || self.told.is_some()
    }

    pub(super) fn has_requests(&self) -> bool {
        !self.owners.is_empty()
    }

    pub(super) fn take_progress(&mut self) -> Option<Progress<J::Output>> {
        self.told.take()
    }

    /// Lets one job take a step, and tells whether one was ready. `submit` gives a request to the
    /// engine, and withdraws the one that it replaces.
    pub(super) fn poll_job(
        &mut self,
        submit: impl FnOnce(Request, Option<Id>) -> Option<Id>,
    ) -> bool {
        let Some(&id) = self.ready.front().filter(|_| self.told.is_none()) else { return false };
        // The job may have been cancelled.
        let Some(slot) = self.slots.get_mut(&id) else { return self.ready.pop_front().is_some() };
        if !self.listeners.is_empty() {
            self.listeners.remove(&id);
        }
        let step = slot.job.poll();
        if !matches!(step, Step::Ask(..) | Step::Continue | Step::Tell(_)) {
            slot.is_ready = false;
            self.ready.pop_front();
        }
        match step {
            Step::Ask(tag, request) => {
                let is_replaceable = request.target == Target::Unknown;
                let replaced = self.replaceable.get(&(id, tag)).copied();
                let Some(submitted) = submit(request, replaced) else { return true };
                (slot.requests, slot.latest) = (slot.requests + 1, Some(submitted));
                replaced.and_then(|replaced| self.forget(replaced));
                self.owners.insert(submitted, (id, tag));
                if is_replaceable {
                    self.replaceable.insert((id, tag), submitted);
                }
            }
            Step::Continue | Step::Wait => {}
            Step::Listen { interest, until } => {
                self.listeners.insert(id, Listener { interest, until });
            }
            Step::Tell(output) => self.told = Some(Progress { job: id, output, is_last: false }),
            Step::Done(output) => self.told = Some(Progress { job: id, output, is_last: true }),
        }
        true
    }

    pub(super) fn handle(&mut self, id: Id, event: RequestEvent) {
        let owner = match event {
            RequestEvent::Done(_) => self.forget(id),
            _ => self.owners.get(&id).copied(),
        };
        let Some((job, tag)) = owner else { return };
        if let Some(slot) = self.slots.get_mut(&job) {
            slot.wake(job, &mut self.ready);
            slot.job.handle(tag, event);
        }
    }

    /// Serves the listeners from the inbox, and gives the next event of a request.
    pub(super) fn collect(
        &mut self,
        state: &mut State,
        group: GroupId,
    ) -> Option<(Id, RequestEvent)> {
        self.wake_listeners(|job, listener| {
            let message = if state.is_closed {
                Some(Err(RequestFailure::Closed))
            } else {
                state.inbox.take(listener.interest).map(Ok)
            };
            message.map(|message| job.hear(message)).is_some()
        });
        state.engine.poll_event(group)
    }

    /// Tells the listeners what came of a look at the device that began at `now`.
    pub(super) fn end_waits(&mut self, reading: Result<(), Errno>, now: Instant) {
        self.wake_listeners(|job, listener| match reading {
            Err(errno) if errno != Errno::ENOSPC || listener.interest == Interest::Everything => {
                job.hear(Err(RequestFailure::Receive(errno)));
                true
            }
            _ => listener.until.is_some_and(|until| until <= now),
        });
    }

    fn wake_listeners(&mut self, mut wakes: impl FnMut(&mut J, &Listener) -> bool) {
        if self.listeners.is_empty() {
            return;
        }
        self.listeners.retain(|&id, listener| {
            let Some(slot) = self.slots.get_mut(&id) else { return false };
            let is_woken = wakes(&mut slot.job, listener);
            if is_woken {
                slot.wake(id, &mut self.ready);
            }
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
