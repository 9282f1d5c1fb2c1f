//! What waits first in, first out, unless its request is cancelled.

use std::collections::{BTreeSet, VecDeque};

use super::id::Id;

pub(super) struct Backlog<T> {
    items: VecDeque<(Id, T)>,
    /// The cancelled requests that may have items there.
    forgotten: BTreeSet<Id>,
}

impl<T> Backlog<T> {
    pub(super) fn new() -> Self {
        Self { items: VecDeque::new(), forgotten: BTreeSet::new() }
    }

    /// Some may be of cancelled requests.
    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    pub(super) fn push(&mut self, id: Id, item: T) {
        self.items.push_back((id, item));
    }

    pub(super) fn pop(&mut self) -> Option<(Id, T)> {
        let forgotten = &self.forgotten;
        std::iter::from_fn(|| self.items.pop_front()).find(|(id, _)| !forgotten.contains(id))
    }

    /// Items are swept out many at a time, so that cancelling them all takes linear time.
    pub(super) fn forget(&mut self, id: Id) {
        self.forgotten.insert(id);
        if 2 * self.forgotten.len() > self.items.len() {
            let forgotten = std::mem::take(&mut self.forgotten);
            self.items.retain(|(id, _)| !forgotten.contains(id));
        }
    }
}
