//! One try, from its write until the kernel lets go of it. It may outlive its request.

use std::time::{Duration, Instant};

use super::id::Id;

/// A port's tries are numbered from 1, in the order in which they are sent.
pub(super) type Number = u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// A first try, or one that follows a timeout. A request has one at a time.
    Regular,
    /// Sent early, while the regular try is overdue.
    Copy,
    /// A Get that has been answered before, repeated to see whether the path still delivers.
    Witness,
}

/// How a try counts at a gate until it is overdue there.
#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub(super) overdue_after: Duration,
    /// Whether it goes on counting then, until a later try is answered.
    pub(super) awaits_evidence: bool,
}

/// What has become of the request of a try that is still in flight.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parting {
    /// Another try has been answered. The agent may be at work on this one.
    Answered,
    /// Once overdue, the try no longer holds up its node.
    Failed,
    /// Nor then a window that the caller gave.
    Cancelled,
}

pub(super) struct Flight {
    pub(super) number: Number,
    pub(super) id: Id,
    pub(super) role: Role,
    /// A Send is answered by a Send, which otherwise counts as a request.
    pub(super) is_send: bool,
    /// Whether an earlier try had its TID, so that nobody knows which of them is answered.
    pub(super) shares_tid: bool,
    pub(super) sent: Instant,
    pub(super) timeout: Duration,
    /// How long after the timeout the kernel's notice is waited for.
    pub(super) grace: Duration,
    /// Whether it has outlived its timeout without a notice.
    pub(super) is_late: bool,
    /// `None` while its driver is writing it. Another thread may read the reply meanwhile.
    pub(super) timer: Option<Instant>,
    /// `None` once it is overdue for its group's window.
    pub(super) on_path: Option<Stay>,
    /// `None` once it is overdue for its node.
    pub(super) at_node: Option<Stay>,
    /// Whether it counts for its node's limit, from which serial groups are exempt.
    pub(super) loads_node: bool,
    /// Whether it counts for a window that the caller gave.
    pub(super) has_place: bool,
    /// Whether it counts for the limit on copies.
    pub(super) is_speculative: bool,
    /// Why no request waits for its answer. `None` while one does.
    pub(super) parting: Option<Parting>,
}

impl Flight {
    pub(super) fn is_awaited(&self) -> bool {
        self.parting.is_none()
    }

    /// Whether it is the try on which its request's timeout runs.
    pub(super) fn is_current(&self) -> bool {
        self.is_awaited() && self.role == Role::Regular
    }

    /// When the kernel is taken to have let go of it, if no notice says so.
    pub(super) fn expiry(&self) -> Instant {
        self.sent + (self.timeout + self.grace)
    }

    /// Notes and gives the next time at which its silence means something.
    pub(super) fn plan_stage(&mut self) -> Instant {
        let end = if self.is_late { self.timeout + self.grace } else { self.timeout };
        let stays = self.on_path.iter().chain(&self.at_node);
        let age = stays.map(|stay| stay.overdue_after).fold(end, Duration::min);
        *self.timer.insert(self.sent + age)
    }
}
