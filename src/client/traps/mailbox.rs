//! A port's messages that concern its subscription.
//!
//! They are kept apart from the engine's inbox, where a server could take them and other requests
//! could crowd them out.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use crate::engine::{Key, Received};
use crate::wire::packet::MAD_SIZE;
use crate::wire::{Mad, class, method};

/// How many reports wait, while other threads read the port and the subscription's queue does not.
pub(super) const LIMIT: usize = 1024;
/// How long after an unsubscription a port stays open for the answer.
const LINGER: Duration = Duration::from_millis(500);
/// How long that answer is recognised.
const FAREWELL_MEMORY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(in crate::client) struct Mailbox {
    is_claimed: bool,
    reports: VecDeque<Received>,
    has_overflowed: bool,
    /// The unsubscriptions that have had no answer, and when each was sent.
    farewells: BTreeMap<Key, Instant>,
}

impl Mailbox {
    /// Starts to keep reports. It gives false if the port has a subscription already.
    pub(super) fn claim(&mut self) -> bool {
        !std::mem::replace(&mut self.is_claimed, true)
    }

    pub(super) fn release(&mut self) {
        *self = Self { farewells: std::mem::take(&mut self.farewells), ..Self::default() };
    }

    /// Gives a message back unless it belongs here.
    pub(in crate::client) fn sort(&mut self, message: Received) -> Option<Received> {
        if message.mad.class() != class::SA || message.length() > MAD_SIZE {
            return Some(message);
        }
        if message.is_answer() {
            return self.farewells.remove(&Key::of(&message.mad)).is_none().then_some(message);
        }
        if !self.is_claimed || message.mad.method() != method::REPORT {
            return Some(message);
        }
        match self.reports.len() {
            LIMIT.. => self.has_overflowed = true,
            _ => self.reports.push_back(message),
        }
        None
    }

    pub(in crate::client) fn has_report(&self) -> bool {
        !self.reports.is_empty()
    }

    pub(in crate::client) fn take_report(&mut self) -> Option<Received> {
        self.reports.pop_front()
    }

    /// Tells once that reports were dropped, when those before them have been taken.
    pub(super) fn take_overflow(&mut self) -> bool {
        self.reports.is_empty() && std::mem::take(&mut self.has_overflowed)
    }

    pub(super) fn expect_answer(&mut self, farewell: &Mad, now: Instant) {
        self.farewells.retain(|_, sent| now.duration_since(*sent) < FAREWELL_MEMORY);
        self.farewells.insert(Key::of(farewell), now);
    }

    /// How much longer a close should wait for the answer to an unsubscription.
    pub(in crate::client) fn linger(&self) -> Option<Duration> {
        LINGER.checked_sub(self.farewells.values().max()?.elapsed())
    }
}
