//! The tries that may be waiting in one queue: on the path out of the port, or at a node's agent.
//!
//! Silence has two meanings. A try may be lost or its node dead, and then others should go on. Or
//! the queue is stuck, and more tries only add to the pile. An answer to a later try tells which.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::flight::{Number, Role};

/// Why a try may pass.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Room {
    /// The limit is not reached.
    Free,
    /// All tries are overdue, and it is time for one more.
    Extra,
}

#[derive(Default)]
pub(super) struct Gate {
    /// How many tries are not overdue yet.
    fresh: usize,
    /// The overdue tries that no answer has overtaken.
    stuck: BTreeMap<Number, Role>,
    last_answered: Number,
    /// How many tries have passed beyond the limit since the last answer.
    extras: u32,
    next_extra: Option<Instant>,
}

impl Gate {
    pub(super) fn load(&self) -> usize {
        self.fresh + self.stuck.len()
    }

    pub(super) fn extras(&self) -> u32 {
        self.extras
    }

    /// Whether this try is overdue and still counts.
    pub(super) fn holds(&self, number: Number) -> bool {
        self.stuck.contains_key(&number)
    }

    pub(super) fn held(&self) -> impl Iterator<Item = Number> {
        self.stuck.keys().copied()
    }

    pub(super) fn room(&self, limit: usize, now: Instant) -> Option<Room> {
        if self.load() < limit {
            return Some(Room::Free);
        }
        (self.fresh == 0 && self.next_extra.is_none_or(|next| next <= now)).then_some(Room::Extra)
    }

    /// Whether all tries are overdue, and only copies make them reach the limit.
    pub(super) fn is_full_of_copies(&self, limit: usize) -> bool {
        self.fresh == 0 && self.stuck.values().filter(|&&role| role != Role::Copy).count() < limit
    }

    pub(super) fn enter(&mut self) {
        self.fresh += 1;
    }

    /// Counts a try beyond the limit, and tells when the next may pass.
    pub(super) fn count_extra(&mut self, now: Instant, interval: Duration) -> Instant {
        self.extras = self.extras.saturating_add(1);
        *self.next_extra.insert(now + interval)
    }

    pub(super) fn allow_extra(&mut self) {
        self.next_extra = None;
    }

    /// A fresh try has ended, or is overdue.
    pub(super) fn leave(&mut self) {
        self.fresh -= 1;
    }

    /// Goes on counting an overdue try, unless a later one has been answered.
    pub(super) fn hold(&mut self, number: Number, role: Role) {
        if number > self.last_answered {
            self.stuck.insert(number, role);
        }
    }

    pub(super) fn release(&mut self, number: Number) {
        self.stuck.remove(&number);
    }

    /// The queue moves, so what was sent before this try is not waiting in it.
    pub(super) fn answered(&mut self, number: Number) {
        self.last_answered = self.last_answered.max(number);
        while let Some(earlier) = self.stuck.first_entry().filter(|first| *first.key() <= number) {
            earlier.remove();
        }
        (self.extras, self.next_extra) = (0, None);
    }
}
