//! What is to happen when.

use std::collections::BTreeSet;
use std::time::Instant;

use super::id::Id;
use super::scheduler::Stuck;
use super::tids::Key;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Timer {
    Try(Key),
    Copy(Id),
    Extra(Stuck),
}

#[derive(Default)]
pub(super) struct Timers {
    /// A single call clears its timer before another is set, so that one need not be sorted in.
    newest: Option<(Instant, Timer)>,
    others: BTreeSet<(Instant, Timer)>,
}

impl Timers {
    pub(super) fn set(&mut self, due: Instant, timer: Timer) {
        self.others.extend(self.newest.replace((due, timer)));
    }

    pub(super) fn clear(&mut self, due: Instant, timer: Timer) {
        if self.newest.take_if(|newest| *newest == (due, timer)).is_none() {
            self.others.remove(&(due, timer));
        }
    }

    pub(super) fn first(&self) -> Option<(Instant, Timer)> {
        self.newest.iter().chain(self.others.first()).min().copied()
    }
}
