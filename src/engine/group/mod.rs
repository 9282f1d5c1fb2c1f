//! The requests that share a window: where each of them waits, and how it ends.

mod answers;
mod choice;
mod losses;

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

pub(super) use choice::Choice;

use super::id::{GroupId, Id, Owner};
use super::limits::{ByTraffic, Traffic, Window};
use super::line::{Line, LineKey};
use super::map::Map;
use super::outcome::{Completion, RequestEvent, RequestFailure};
use super::path::Path;
use super::received::Received;
use super::request::Request;
use super::sent::{Role, SentTry};
use super::tids::Key;
use super::transaction::Transaction;

pub(super) struct RequestGroup {
    pub(super) window: Window,
    submitted: u64,
    pub(super) requests: Map<Id, Box<Transaction>>,
    /// A line goes once it is empty. The boxes keep the table small, since it is copied as it grows.
    lines: Map<LineKey, Box<Line>>,
    /// The requests that wait only for room: the next of each line, and those that are to be resent.
    ready: ByTraffic<BTreeSet<Id>>,
    /// Those of them whose next try is an early copy.
    copies: BTreeSet<Id>,
    pub(super) paths: ByTraffic<Path>,
    /// How many tries count for a window that the program gave.
    pub(super) in_kernel: usize,
    pub(super) longest_timeout: Duration,
    /// The try that the group's driver is writing.
    pub(super) writing: Option<Key>,
    /// What the driver has not taken yet.
    pub(super) events: VecDeque<(Owner, RequestEvent)>,
}

impl RequestGroup {
    pub(super) fn new(window: Window) -> Self {
        Self {
            window,
            submitted: 0,
            requests: Map::default(),
            lines: Map::default(),
            ready: ByTraffic::default(),
            copies: BTreeSet::new(),
            paths: ByTraffic(Traffic::ALL.map(|traffic| Path::new(window.size(traffic)))),
            in_kernel: 0,
            longest_timeout: Duration::ZERO,
            writing: None,
            events: VecDeque::new(),
        }
    }

    /// The request of a try, unless it has ended or has been redirected since.
    pub(super) fn awaiting(&mut self, sent: &SentTry) -> Option<&mut Transaction> {
        self.requests.get_mut(&sent.id).map(Box::as_mut).filter(|own| own.awaits(sent.number))
    }

    pub(super) fn submit(&mut self, group: GroupId, owner: Owner, request: Request) -> Id {
        let traffic = Traffic::of(request.mad.class());
        let path = self.window.path(traffic);
        let id = Id { group, priority: request.priority, serial: self.submitted, traffic, path };
        self.submitted += 1;
        self.longest_timeout = self.longest_timeout.max(request.timeout());
        self.paths[path].requests += 1;
        let transaction = Box::new(Transaction::new(owner, request, self.window));
        match transaction.line {
            None => _ = self.ready[traffic].insert(id),
            line => self.change_line(line, |line| line.insert(id)),
        }
        self.requests.insert(id, transaction);
        id
    }

    /// Takes a request out of the ready ones, since it is about to be sent.
    pub(super) fn start(&mut self, id: Id) -> Option<&mut Transaction> {
        let line = self.requests.get(&id)?.line;
        self.change_line(line, |line| line.under_way += usize::from(line.remove(id)));
        self.unready(id);
        self.requests.get_mut(&id).map(Box::as_mut)
    }

    fn unready(&mut self, id: Id) {
        self.ready[id.traffic].remove(&id);
        self.copies.remove(&id);
    }

    /// Makes a request that is under way ready for another try.
    pub(super) fn plan(&mut self, id: Id, role: Role) {
        if let Some(transaction) = self.requests.get_mut(&id) {
            (transaction.next, transaction.tries.is_undecided) = (Some(role), false);
            self.ready[id.traffic].insert(id);
            self.copies.extend((role == Role::Copy).then_some(id));
        }
    }

    /// As [`plan`](Self::plan), and tells the job.
    fn resend(&mut self, id: Id, role: Role) {
        let tries_made = self.requests.get(&id).map_or(0, |own| own.tries.sent);
        self.tell(id, RequestEvent::Retrying { tries_made });
        self.plan(id, role);
    }

    fn tell(&mut self, id: Id, event: RequestEvent) {
        self.events.extend(self.requests.get(&id).map(|own| (own.owner, event)));
    }

    /// Takes out a request without an event.
    pub(super) fn remove(&mut self, id: Id) -> Option<Box<Transaction>> {
        let transaction = self.requests.remove(&id)?;
        self.unready(id);
        let leave = |line: &mut Line| line.under_way -= usize::from(!line.remove(id));
        self.change_line(transaction.line, leave);
        self.paths[id.path].on_request_ended();
        Some(transaction)
    }

    pub(super) fn finish(&mut self, id: Id, result: Result<Box<Received>, RequestFailure>) {
        let Some(own) = self.remove(id) else { return };
        let completion =
            Completion { request: own.request, was_redirected: own.redirects > 0, result };
        self.events.push_back((own.owner, RequestEvent::Done(Box::new(completion))));
    }

    /// Changes a line, and keeps its next request among the ready ones.
    fn change_line(&mut self, key: Option<LineKey>, change: impl FnOnce(&mut Line)) {
        let Some(key) = key else { return };
        let line = self.lines.entry(key).or_default();
        let before = line.next(key);
        change(line);
        let after = line.next(key);
        if line.len() == 0 {
            self.lines.remove(&key);
        }
        if let Some(id) = before.filter(|_| before != after) {
            self.ready[id.traffic].remove(&id);
        }
        if let Some(id) = after.filter(|_| before != after) {
            self.ready[id.traffic].insert(id);
        }
    }
}
