//! One try, from its write until the kernel lets go of it. It may outlive its request.

use std::time::{Duration, Instant};

use super::id::Id;
use super::round_trip::Deadlines;
use super::subnet::NodeKey;

/// A port's tries are numbered from 1, in the order in which they are sent.
pub(super) type Number = u64;

/// Why a try is sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// The first try of a request, or one that follows a timeout.
    Regular,
    /// The request once more, while its regular try is in flight.
    Copy,
    /// Another Get instead of a regular try. It shows whether a node that leaves the request
    /// unanswered is alive.
    Ping,
    /// A Get that has been answered before. It shows whether the path still delivers.
    Repeat,
}

/// How long a try has gone unanswered.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Stage {
    /// It is not overdue yet.
    Fresh,
    Overdue,
    /// Its timeout has passed, and the kernel's notice of that is waited for until this age.
    Late(Duration),
}

pub(super) struct SentTry {
    pub(super) id: Id,
    pub(super) number: Number,
    pub(super) role: Role,
    /// `None` while its driver is writing it. Another thread may read its reply even then.
    pub(super) sent: Option<Instant>,
    pub(super) deadlines: Deadlines,
    pub(super) stage: Stage,
    /// The node that it keeps busy until it is overdue.
    pub(super) busy_node: Option<NodeKey>,
    pub(super) is_cancelled: bool,
}

impl SentTry {
    pub(super) fn new(id: Id, number: Number, role: Role, deadlines: Deadlines) -> Self {
        let (sent, stage, busy_node, is_cancelled) = (None, Stage::Fresh, None, false);
        Self { id, number, role, sent, deadlines, stage, busy_node, is_cancelled }
    }

    pub(super) fn age(&self, now: Instant) -> Duration {
        self.sent.map_or(Duration::ZERO, |sent| now.duration_since(sent))
    }

    /// The kernel's timers are late by up to an eighth, plus a tick or two. Until its notice comes, it
    /// may still deliver a reply. Earlier tries of the request have `spent` some of that allowance.
    pub(super) fn wait_for_notice(&mut self, spent: Duration) {
        let allowance = self.deadlines.timeout / 8 + Duration::from_millis(20);
        self.stage = Stage::Late(self.deadlines.timeout + allowance.saturating_sub(spent));
    }

    /// When its stage ends.
    pub(super) fn timer(&self) -> Option<Instant> {
        let age = match self.stage {
            Stage::Fresh => self.deadlines.overdue,
            Stage::Overdue => self.deadlines.timeout,
            Stage::Late(until) => until,
        };
        Some(self.sent? + age)
    }

    pub(super) fn is_overdue(&self) -> bool {
        self.stage >= Stage::Overdue
    }

    /// Whether it counts for a window that the program gave.
    pub(super) fn fills_given_window(&self) -> bool {
        !(self.is_cancelled && self.is_overdue())
    }
}
