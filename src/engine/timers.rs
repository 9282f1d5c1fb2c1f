//! What is to happen when.

use std::collections::BTreeSet;
use std::time::Instant;

use super::flight::Number;
use super::id::Id;
use super::scheduler::Stuck;
use super::tids::Key;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Timer {
    /// The silence of a try means something.
    Try(Key),
    /// A request may be sent early.
    Copy(Id),
    /// One more try may go beyond a limit.
    Extra(Stuck),
    /// A request whose `last` try has timed out fails, unless a copy's reply has been read by then.
    Failure { id: Id, last: Number, notice_was_late: bool },
    /// A retry that has not been sent loses the place of this try.
    Lapse(Id, Number),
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
