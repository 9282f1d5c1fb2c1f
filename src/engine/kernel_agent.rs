//! The kernel's limit for one of a port's agents, which all groups share.

use std::collections::{BTreeSet, VecDeque};

use super::id::GroupId;

#[derive(Default)]
pub(super) struct KernelAgent {
    in_flight: usize,
    /// Single calls get the room that comes free, in this order, so that no batch starves them.
    waiting_calls: VecDeque<GroupId>,
    /// Nothing is set aside for other groups, since their drivers may not be running.
    waiting_groups: BTreeSet<GroupId>,
}

impl KernelAgent {
    /// Whether `group` may send. If not, it is woken when that may have changed.
    pub(super) fn has_room(&mut self, limit: usize, group: GroupId, is_single: bool) -> bool {
        let free = limit.saturating_sub(self.in_flight);
        let position = self.waiting_calls.iter().position(|&call| call == group);
        if position.unwrap_or(self.waiting_calls.len()) < free {
            return true;
        }
        if !is_single {
            self.waiting_groups.insert(group);
        } else if position.is_none() {
            self.waiting_calls.push_back(group);
        }
        false
    }

    pub(super) fn acquire(&mut self, group: GroupId) {
        self.in_flight += 1;
        self.stop_waiting(group);
    }

    pub(super) fn release(&mut self, limit: usize, woken: &mut Vec<GroupId>) {
        self.in_flight -= 1;
        self.offer(limit, woken);
    }

    /// Takes a group that is closing out of the line.
    pub(super) fn forget(&mut self, limit: usize, group: GroupId, woken: &mut Vec<GroupId>) {
        self.waiting_groups.remove(&group);
        if self.stop_waiting(group) {
            self.offer(limit, woken);
        }
    }

    fn stop_waiting(&mut self, group: GroupId) -> bool {
        let position = self.waiting_calls.iter().position(|&call| call == group);
        position.and_then(|position| self.waiting_calls.remove(position)).is_some()
    }

    /// Wakes whoever can have the last of the free room. Those before it have been woken already.
    fn offer(&mut self, limit: usize, woken: &mut Vec<GroupId>) {
        let Some(last_free) = limit.checked_sub(self.in_flight + 1) else { return };
        match self.waiting_calls.get(last_free) {
            Some(&call) => woken.push(call),
            None => woken.extend(std::iter::from_fn(|| self.waiting_groups.pop_first())),
        }
    }
}
