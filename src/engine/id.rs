//! The names of groups and of requests.

use super::limits::Service;
use super::request::Target;

/// Requests that share a window and a driver: a single call, a batch, a queue or a crawl.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(u64);

/// A group's id has its slot in these low bits. Above them it counts the groups opened before it, so
/// that the id of a closed group finds nothing, and an older group sorts first.
const SLOT_BITS: u32 = 24;

impl GroupId {
    fn slot(self) -> usize {
        (self.0 % (1 << SLOT_BITS)) as usize
    }
}

/// Gives out ids whose slots stay dense.
#[derive(Default)]
pub(super) struct GroupIds {
    opened: u64,
    slots: usize,
    free_slots: Vec<usize>,
}

impl GroupIds {
    pub(super) fn open(&mut self) -> GroupId {
        let slot = self.free_slots.pop().unwrap_or(self.slots);
        (self.opened, self.slots) = (self.opened + 1, self.slots.max(slot + 1));
        GroupId(self.opened << SLOT_BITS | slot as u64)
    }

    pub(super) fn close(&mut self, id: GroupId) {
        self.free_slots.push(id.slot());
    }
}

/// A value for each open group. Every single call is a group, so these come and go all the time.
pub(super) struct ByGroup<T>(Vec<Option<(GroupId, T)>>);

impl<T> Default for ByGroup<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ByGroup<T> {
    pub(super) fn insert(&mut self, id: GroupId, value: T) {
        match self.0.get_mut(id.slot()) {
            Some(slot) => *slot = Some((id, value)),
            None => self.0.push(Some((id, value))),
        }
    }

    pub(super) fn get_mut(&mut self, id: GroupId) -> Option<&mut T> {
        let (owner, value) = self.0.get_mut(id.slot())?.as_mut()?;
        (*owner == id).then_some(value)
    }

    pub(super) fn remove(&mut self, id: GroupId) -> Option<T> {
        let slot =
            self.0.get_mut(id.slot()).filter(|slot| matches!(slot, Some((own, _)) if *own == id));
        slot?.take().map(|(_, value)| value)
    }
}

/// A node's agent, as far as its limit goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub(super) target: Target,
    pub(super) service: Service,
}

/// A request. Ids sort by group, and then in the order of submission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub(super) group: GroupId,
    pub(super) serial: u64,
}

impl Id {
    pub fn group(self) -> GroupId {
        self.group
    }

    /// How many requests the group took before this one.
    pub fn serial(self) -> u64 {
        self.serial
    }
}
