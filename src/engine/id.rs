//! The names of groups and of requests.

use super::limits::Service;
use super::request::Target;

/// Requests that share a window and a driver: a single call, a batch, a queue or a crawl.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(pub(super) u64);

/// A node's agent, as far as its limit goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node {
    pub(super) target: Target,
    pub(super) service: Service,
}

/// A request. Ids sort by group, and then in the order of submission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub(super) group: GroupId,
    pub(super) serial: u64,
}

impl Id {
    pub fn group(self) -> GroupId {
        self.group
    }

    /// How many requests the group took before this one.
    pub fn serial(self) -> u64 {
        self.serial
    }
}
