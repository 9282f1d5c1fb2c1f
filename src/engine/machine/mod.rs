//! The state machine of a port. It keeps the tries that the kernel holds, and passes what happens to
//! each on to its group.

mod receiving;
mod sending;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::time::Instant;

use super::answered_gets::AnsweredGets;
use super::group::RequestGroup;
use super::id::{GroupId, Id, Owner};
use super::kernel_agent::KernelAgent;
use super::limits::{ByTraffic, Traffic, Window};
use super::map::Map;
use super::outcome::{RequestEvent, RequestFailure};
use super::request::Request;
use super::sent::{Role, SentTry};
use super::subnet::{NodeKey, Subnet};
use super::tids::{Key, Tids};
use crate::wire::packet::Mad;

/// All requests of one port.
#[derive(Default)]
pub(crate) struct Engine {
    groups: BTreeMap<GroupId, Box<RequestGroup>>,
    groups_opened: u64,
    /// The groups that may be able to go on.
    woken: Vec<GroupId>,
    /// The tries that the kernel holds.
    tries: Map<Key, SentTry>,
    /// When each reaches its next stage. The timer of a try that has ended stays until it is the first.
    timers: BinaryHeap<Reverse<(Instant, Key)>>,
    kernel: ByTraffic<KernelAgent>,
    tids: Tids,
    pub(crate) subnet: Subnet,
}

impl Engine {
    /// TIDs count up from `seed`, which must differ in processes that share a descriptor.
    pub(crate) fn new(seed: u32) -> Self {
        Self { tids: Tids::new(seed), ..Self::default() }
    }

    pub(crate) fn open(&mut self, window: Window) -> GroupId {
        self.groups_opened += 1;
        let id = GroupId(self.groups_opened);
        self.groups.insert(id, Box::new(RequestGroup::new(window)));
        id
    }

    /// Cancels all of the group's requests, and forgets it. Its tries still count for the kernel.
    pub(crate) fn close(&mut self, group: GroupId) {
        // Its thread may have been cancelled as it started to write.
        if let Some(key) = self.groups.remove(&group).and_then(|group| group.writing) {
            self.drop_try(key, RequestFailure::Closed);
        }
        for traffic in Traffic::ALL {
            self.kernel[traffic].forget(traffic.kernel_limit(), group, &mut self.woken);
        }
    }

    /// `None` if the group is closed.
    pub(crate) fn submit(&mut self, group: GroupId, owner: Owner, request: Request) -> Option<Id> {
        Some(self.groups.get_mut(&group)?.submit(group, owner, request))
    }

    /// Ends a request without a `Done`, since another replaces it. Its earlier events are still
    /// given, and its tries count for the window as they did. It returns false if the request had ended.
    pub(crate) fn withdraw(&mut self, id: Id) -> bool {
        self.groups.get_mut(&id.group).and_then(|group| group.remove(id)).is_some()
    }

    /// As [`withdraw`](Self::withdraw), for a request that the program has given up. Its tries leave
    /// even a given window once they are overdue, so that a dead node holds up nothing any more.
    pub(crate) fn cancel(&mut self, id: Id) {
        let Some(group) = self.groups.get_mut(&id.group) else { return };
        let Some(tries) = group.remove(id).map(|own| own.tries) else { return };
        for key in tries.current.map(|(_, key)| key).into_iter().chain(tries.last_copy) {
            if let Some(sent) = self.tries.get_mut(&key).filter(|sent| sent.id == id) {
                sent.is_cancelled = true;
                group.in_kernel -= usize::from(!sent.fills_given_window());
                group.paths[id.path].overdue.remove(&sent.number);
            }
        }
        self.woken.push(id.group);
    }

    /// Ends every request that awaits a reply, since none can be read any more.
    pub(crate) fn handle_failure(&mut self, failure: RequestFailure) {
        let written = self.tries.iter().filter(|(_, sent)| sent.sent.is_some());
        for key in Vec::from_iter(written.map(|(&key, _)| key)) {
            self.drop_try(key, failure);
        }
    }

    pub(crate) fn poll_event(&mut self, group: GroupId) -> Option<(Owner, RequestEvent)> {
        self.groups.get_mut(&group)?.events.pop_front()
    }

    pub(crate) fn has_event(&self, group: GroupId) -> bool {
        self.groups.get(&group).is_some_and(|group| !group.events.is_empty())
    }

    /// A group that has an event, or may have something to send.
    pub(crate) fn poll_woken(&mut self) -> Option<GroupId> {
        self.woken.pop()
    }

    /// Leaves to the program the answer to a MAD that it sends past the engine.
    pub(crate) fn expect_answer(&mut self, sent: &Mad) {
        self.tids.cede(Key::of(sent));
    }

    /// How many tries the kernel holds.
    pub(crate) fn in_flight(&self) -> usize {
        self.tries.len()
    }

    /// Takes out a try that the kernel has let go of. If it is overdue, its path still counts it.
    fn remove_try(&mut self, key: Key) -> Option<SentTry> {
        let sent = self.tries.remove(&key)?;
        let Id { group: id, traffic, path, .. } = sent.id;
        self.drop_stale_timers();
        self.release_node(sent.busy_node);
        self.subnet.smp_copies -= usize::from(sent.role == Role::Copy && traffic.is_smp());
        self.kernel[traffic].release(traffic.kernel_limit(), &mut self.woken);
        if let Some(group) = self.groups.get_mut(&id) {
            group.writing.take_if(|writing| *writing == key);
            group.in_kernel -= usize::from(sent.fills_given_window());
            group.paths[path].fresh -= usize::from(!sent.is_overdue());
            self.woken.push(id);
        }
        Some(sent)
    }

    /// Lets the requests that have waited for a busy node go on.
    fn release_node(&mut self, node: Option<NodeKey>) {
        for id in node.and_then(|node| self.subnet.busy.remove(&node)).unwrap_or_default() {
            let Some(group) = self.groups.get_mut(&id.group) else { continue };
            if let Some(role) = group.requests.get(&id).and_then(|own| own.next) {
                group.plan(id, role);
                self.woken.push(id.group);
            }
        }
    }

    /// Ends a try that the local port has failed, and the request that awaited it.
    #[cold]
    fn drop_try(&mut self, key: Key, failure: RequestFailure) {
        let Some(sent) = self.remove_try(key) else { return };
        self.tids.retire(key);
        let Some(group) = self.groups.get_mut(&sent.id.group) else { return };
        let path = &mut group.paths[sent.id.path];
        path.overdue.remove(&sent.number);
        // A repeat that cannot be written would be chosen again at once, for ever.
        if sent.role == Role::Repeat {
            path.answered_gets = AnsweredGets::default();
        }
        if group.awaiting(&sent).is_some() {
            group.finish(sent.id, Err(failure));
        }
    }
}
