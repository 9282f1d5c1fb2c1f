//! The events that a group's driver has not taken yet.

use std::collections::BTreeMap;

use super::id::Id;
use super::request::Event;

#[derive(Default)]
pub(super) struct Outbox {
    count: u64,
    /// Each event's request, in the order in which they happened.
    order: BTreeMap<u64, Id>,
    /// By the request's serial number, and then in that order.
    events: BTreeMap<(u64, u64), Event>,
}

impl Outbox {
    pub(super) fn len(&self) -> usize {
        self.order.len()
    }

    pub(super) fn push(&mut self, id: Id, event: Event) {
        self.count += 1;
        self.order.insert(self.count, id);
        self.events.insert((id.serial, self.count), event);
    }

    pub(super) fn pop(&mut self) -> Option<(Id, Event)> {
        let (position, id) = self.order.pop_first()?;
        Some((id, self.events.remove(&(id.serial, position))?))
    }

    pub(super) fn forget(&mut self, id: Id) {
        while let Some((&key, _)) = self.events.range((id.serial, 0)..(id.serial + 1, 0)).next() {
            self.events.remove(&key);
            self.order.remove(&key.1);
        }
    }
}
