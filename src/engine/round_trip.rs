//! How long answers take, and so when a try is overdue.

use std::collections::BTreeMap;
use std::time::Duration;

use super::id::Node;

/// An agent's firmware may be this late without being in trouble.
const FLOOR: Duration = Duration::from_millis(5);
/// Holds until the first answer.
const GUESS: Duration = Duration::from_millis(25);
/// The shortest wait that `poll` can make.
pub(super) const TICK: Duration = Duration::from_millis(1);
/// How many slow agents are remembered.
const SLOW_AGENTS: usize = 1024;

/// The round trips, smoothed as TCP and QUIC do it.
pub(super) struct RoundTrip {
    /// In microseconds.
    mean_and_deviation: Option<(u64, u64)>,
    /// By now most answers have come.
    pub(super) usual: Duration,
}

impl Default for RoundTrip {
    fn default() -> Self {
        Self { mean_and_deviation: None, usual: GUESS }
    }
}

impl RoundTrip {
    pub(super) fn is_measured(&self) -> bool {
        self.mean_and_deviation.is_some()
    }

    pub(super) fn measure(&mut self, sample: Duration) {
        // One slow agent must not pass for a slow subnet.
        let sample = if self.is_measured() { sample.min(self.overdue()) } else { sample };
        let sample = sample.as_micros() as u64;
        let smooth = |(mean, deviation): (u64, u64)| {
            ((mean * 7 + sample) / 8, (deviation * 3 + mean.abs_diff(sample)) / 4)
        };
        let (mean, deviation) = self.mean_and_deviation.map_or((sample, sample / 2), smooth);
        self.mean_and_deviation = Some((mean, deviation));
        // The mean counts twice, since agents differ.
        self.usual = Duration::from_micros(mean * 2 + deviation * 4).max(TICK);
    }

    pub(super) fn overdue(&self) -> Duration {
        self.usual.max(FLOOR)
    }
}

/// The agents whose answers may be overdue though nothing is lost, with their round trips.
#[derive(Default)]
pub(super) struct SlowAgents(BTreeMap<Node, Duration>);

impl SlowAgents {
    /// Believes a slow answer at once, and a quick one by halves.
    pub(super) fn measure(&mut self, node: Node, sample: Duration) {
        let round_trip = self.0.remove(&node).map_or(sample, |known| sample.max(known / 2));
        if round_trip * 2 > FLOOR {
            if self.0.len() == SLOW_AGENTS {
                self.0.pop_first();
            }
            self.0.insert(node, round_trip);
        }
    }

    pub(super) fn forget(&mut self, node: Node) {
        self.0.remove(&node);
    }

    /// Zero for an agent that is not slow.
    pub(super) fn overdue(&self, node: Node) -> Duration {
        self.0.get(&node).map_or(Duration::ZERO, |&round_trip| round_trip * 2)
    }
}

/// `first`, multiplied by `factor` for each of `steps`, up to `most`.
pub(super) fn back_off(first: Duration, factor: u32, steps: u32, most: Duration) -> Duration {
    first.saturating_mul(factor.saturating_pow(steps)).min(most).max(first).max(TICK)
}
