//! The names of groups, requests and agents.

use std::hash::{Hash, Hasher};

use super::limits::Service;
use super::request::{Request, Target};

/// Requests that share a window and a driver: a single call, a batch, a queue or a crawl. An older
/// group sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GroupId(pub(super) u64);

/// A node's agent, as far as its limit goes. It is one word, since every request carries it. Two that
/// differ only in the top bits of their numbers merely share a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node(u64);

/// The bit above the service, and below the target's number.
const UNKNOWN: u64 = 0b100;

impl Node {
    pub(super) fn of(request: &Request) -> Self {
        let target = match request.target {
            Target::Node(number) => number << 3,
            Target::Unknown => UNKNOWN,
        };
        Self(target | Service::of(request.mad.class()) as u64)
    }

    pub(super) fn service(self) -> Service {
        Service::ALL.get((self.0 % UNKNOWN) as usize).copied().unwrap_or(Service::General)
    }

    /// Whether it stands for all the nodes that probes may reach.
    pub(super) fn is_unknown(self) -> bool {
        self.0 & UNKNOWN != 0
    }
}

/// A request. Ids sort by group, and then in the order of submission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id {
    pub(super) group: GroupId,
    pub(super) serial: u64,
    /// Tells in which line it waits.
    pub(super) node: Node,
}

impl Hash for Id {
    /// The node follows from the rest.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.group.0.rotate_left(32) ^ self.serial);
    }
}
