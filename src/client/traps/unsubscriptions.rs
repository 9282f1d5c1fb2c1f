//! The unsubscriptions that the SA has not answered yet.
//!
//! They are sent when a subscription is dropped, so no job is left to take their answers. The port
//! discards those answers, and waits a moment for them before it closes.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::engine::{Key, Received};
use crate::wire::Mad;

/// How long after an unsubscription a port stays open for the answer.
const LINGER: Duration = Duration::from_millis(500);
/// How long that answer is recognised.
const MEMORY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(in crate::client) struct Unsubscriptions {
    sent: BTreeMap<Key, Instant>,
}

impl Unsubscriptions {
    pub(super) fn add(&mut self, set: &Mad, now: Instant) {
        self.sent.retain(|_, sent| now.duration_since(*sent) < MEMORY);
        self.sent.insert(Key::of(set), now);
    }

    /// Tells whether a message answers one of them, and forgets that one.
    pub(in crate::client) fn take_answer(&mut self, message: &Received) -> bool {
        message.is_answer() && self.sent.remove(&Key::of(&message.mad)).is_some()
    }

    /// Whether the SA has yet to confirm one. Reports that come before then were sent for the
    /// subscription that has ended.
    pub(in crate::client) fn are_pending(&self, now: Instant) -> bool {
        self.sent.values().any(|&sent| now.duration_since(sent) < MEMORY)
    }

    /// How much longer a close should wait for an answer.
    pub(in crate::client) fn linger(&self) -> Option<Duration> {
        LINGER.checked_sub(self.sent.values().max()?.elapsed())
    }
}
