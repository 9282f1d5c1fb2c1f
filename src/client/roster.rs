//! A queue's jobs: which can go on, and which requests end with each.

use std::collections::{BTreeMap, VecDeque};

use super::driver::Driver;
use super::job::{Input, Job, Step};
use super::transport::Transport;
use crate::engine::{Id, JobId, Owner, Tag};

/// What a job has for the program.
pub(crate) struct Progress<T> {
    pub(crate) job: JobId,
    pub(crate) output: T,
    /// Whether the job has ended with this.
    pub(crate) is_last: bool,
}

pub(super) struct Roster<J: Job> {
    /// Unlike a hash table, a tree does not hold up the event loop when it grows.
    jobs: BTreeMap<JobId, J>,
    next_id: u64,
    /// The jobs that are to be polled. Each goes on until it waits, so requests keep their order.
    ready: VecDeque<JobId>,
    /// No job is polled until this is taken.
    told: Option<Progress<J::Output>>,
    /// The requests that have not ended.
    requests: BTreeMap<Owner, Id>,
}

impl<J: Job> Roster<J> {
    pub(super) fn new() -> Self {
        let (jobs, ready, told, requests) = Default::default();
        Self { jobs, next_id: 0, ready, told, requests }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether there is anything to do that needs no input.
    pub(super) fn has_work(&self) -> bool {
        !self.ready.is_empty() || self.told.is_some()
    }

    pub(super) fn has_requests(&self) -> bool {
        !self.requests.is_empty()
    }

    pub(super) fn add(&mut self, job: J) -> JobId {
        let id = JobId(self.next_id);
        self.next_id += 1;
        self.jobs.insert(id, job);
        self.ready.push_back(id);
        id
    }

    /// Ends a job whose last output has not been taken, and tells whether there was one.
    pub(super) fn cancel(&mut self, job: JobId, driver: &mut Driver<impl Transport>) -> bool {
        self.told.take_if(|told| told.job == job);
        driver.listeners.remove(job);
        let own = Owner { job, tag: Tag::MIN }..=Owner { job, tag: Tag::MAX };
        while let Some((&owner, &id)) = self.requests.range(own.clone()).next() {
            self.requests.remove(&owner);
            driver.cancel(owner, id);
        }
        self.jobs.remove(&job).is_some()
    }

    pub(super) fn take_progress(
        &mut self,
        driver: &mut Driver<impl Transport>,
    ) -> Option<Progress<J::Output>> {
        let progress = self.told.take()?;
        if progress.is_last {
            self.cancel(progress.job, driver);
        }
        Some(progress)
    }

    /// Lets one job take a step, and tells whether one was ready.
    pub(super) fn poll_job(&mut self, driver: &mut Driver<impl Transport>) -> bool {
        let Some(&job) = self.ready.front().filter(|_| self.told.is_none()) else { return false };
        // The job may have been cancelled.
        let step = self.jobs.get_mut(&job).map_or(Step::Wait, Job::poll);
        if !matches!(step, Step::Ask(..) | Step::Continue | Step::Tell(_)) {
            self.ready.pop_front();
        }
        match step {
            Step::Ask(tag, request) => {
                let owner = Owner { job, tag };
                self.requests.extend(driver.submit(owner, request).map(|id| (owner, id)));
            }
            Step::Continue | Step::Wait => {}
            Step::Listen { interest, until } => driver.listeners.add(job, interest, until),
            Step::Tell(output) => self.told = Some(Progress { job, output, is_last: false }),
            Step::Done(output) => self.told = Some(Progress { job, output, is_last: true }),
        }
        true
    }

    /// Gives an input to its job. Inputs are taken only while all jobs wait.
    pub(super) fn handle(&mut self, (id, input): (JobId, Input)) {
        let Some(job) = self.jobs.get_mut(&id) else { return };
        if let Some(tag) = input.ended_request() {
            self.requests.remove(&Owner { job: id, tag });
        }
        input.give_to(job);
        self.ready.push_back(id);
    }
}
