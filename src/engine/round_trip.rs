//! How long answers take, and so when a try is overdue.

use std::time::Duration;

use super::request::{Request, Schedule};

/// An agent's firmware may be this late without being in trouble.
const LEAST_OVERDUE: Duration = Duration::from_millis(5);
/// Holds until the first answer.
const INITIAL_OVERDUE: Duration = Duration::from_millis(25);
/// A node gets this many times its last round trip.
const SLOW_NODE_FACTOR: u32 = 4;

/// The round trips of all nodes together, smoothed as in RFC 9002.
#[derive(Default)]
pub(super) struct RoundTrips {
    /// The mean and the deviation, in microseconds.
    smoothed: Option<(u64, u64)>,
}

/// How long one try is waited for.
#[derive(Clone, Copy)]
pub(super) struct Deadlines {
    pub(super) overdue: Duration,
    pub(super) timeout: Duration,
}

impl RoundTrips {
    pub(super) fn on_answer(&mut self, round_trip: Duration) {
        // One slow agent must not pass for a slow subnet.
        let most = self.smoothed.map_or(round_trip, |_| self.usual());
        let sample = round_trip.min(most).as_micros() as u64;
        let smooth = |(mean, deviation): (u64, u64)| {
            ((mean * 7 + sample) / 8, (deviation * 3 + mean.abs_diff(sample)) / 4)
        };
        self.smoothed = Some(self.smoothed.map_or((sample, sample / 2), smooth));
    }

    /// The time within which most nodes answer. The mean counts twice, since agents differ.
    pub(super) fn usual(&self) -> Duration {
        let usual = |(mean, deviation)| Duration::from_micros(mean * 2 + deviation * 4);
        self.smoothed.map_or(INITIAL_OVERDUE, usual).max(LEAST_OVERDUE)
    }

    /// When a try to a node that is not slow is overdue. A short timeout leaves room for a few tries.
    pub(super) fn overdue(&self, timeout: Duration) -> Duration {
        self.usual().min(timeout / 4)
    }

    /// The deadlines of a request's next try, to a node whose `last` round trip may be known.
    pub(super) fn deadlines(&self, request: &Request, last: Option<Duration>) -> Deadlines {
        let (plain, slow) = (request.timeout(), last.unwrap_or_default() * SLOW_NODE_FACTOR);
        let is_stretched = slow > plain && request.schedule != Schedule::Chosen;
        let timeout =
            if is_stretched { slow.min(plain.saturating_mul(request.tries)) } else { plain };
        Deadlines { overdue: self.overdue(plain).max(slow).min(timeout), timeout }
    }
}
