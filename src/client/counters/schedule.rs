//! The order in which one node's ports are read and reset.
//!
//! The ports go in rounds, and a round in stages. A stage starts when the one before has ended, so
//! no reset overtakes a read of its round.

use std::collections::BTreeSet;
use std::ops::Range;

/// The port number that stands for all of a node's ports together.
pub(super) const ALL_PORTS: u8 = 255;
/// What a port counts between its reading and its reset is lost, so the reset must not wait behind
/// a whole switch's ports. An adapter's few ports, which 0 also names, still share a round.
const PORTS_IN_A_ROUND: usize = 4;
/// Enough to keep a node busy. Later requests can then heed what came of the earlier ones.
const REQUESTS_AHEAD: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Capabilities,
    Counters,
    Details,
    Reset,
}

const READING: &[Stage] = &[Stage::Capabilities, Stage::Counters, Stage::Details];
/// A detail may take its whole timeout, which must not pass between the counters and their reset.
const RESETTING: &[Stage] = &[Stage::Capabilities, Stage::Details, Stage::Counters, Stage::Reset];

pub(super) struct Rounds {
    stages: &'static [Stage],
    /// The reader's names for the ports.
    ports: Vec<usize>,
    numbers: BTreeSet<u8>,
    round_size: usize,
    /// The round's places in `ports`, its stage, and the places that the stage has not reached.
    round: Range<usize>,
    stage: usize,
    unreached: Range<usize>,
    pending: usize,
    is_silent: bool,
}

impl Rounds {
    pub(super) fn new(resets: bool) -> Self {
        let (stages, round_size) =
            if resets { (RESETTING, PORTS_IN_A_ROUND) } else { (READING, usize::MAX) };
        Self {
            stages,
            ports: Vec::new(),
            numbers: BTreeSet::new(),
            round_size,
            round: 0..0,
            stage: stages.len(),
            unreached: 0..0,
            pending: 0,
            is_silent: false,
        }
    }

    /// Every port must be added before the first is taken.
    pub(super) fn add(&mut self, port: usize, number: u8) {
        self.ports.push(port);
        // The reset of one entry would clear what another has yet to read.
        if number == ALL_PORTS || !self.numbers.insert(number) {
            self.round_size = usize::MAX;
        }
    }

    /// The next thing to do. `None` if there is none, or not until a request has ended.
    pub(super) fn next(&mut self) -> Option<(Stage, usize)> {
        if self.unreached.is_empty() && self.pending == 0 {
            self.start_stage();
        }
        if self.pending >= REQUESTS_AHEAD && !self.is_silent {
            return None;
        }
        Some((*self.stages.get(self.stage)?, *self.ports.get(self.unreached.next()?)?))
    }

    fn start_stage(&mut self) {
        self.stage += 1;
        if self.stage >= self.stages.len() {
            let end = self.round.end.saturating_add(self.round_size).min(self.ports.len());
            (self.round, self.stage) = (self.round.end..end, 0);
        }
        self.unreached = self.round.clone();
    }

    pub(super) fn request_made(&mut self) {
        self.pending += 1;
    }

    pub(super) fn request_ended(&mut self) {
        self.pending -= 1;
    }

    /// Holds back nothing more, so that the ports of a node that has gone silent fail together.
    pub(super) fn fall_silent(&mut self) {
        (self.is_silent, self.round_size) = (true, usize::MAX);
    }
}
