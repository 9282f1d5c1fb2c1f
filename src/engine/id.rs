//! The names of groups, requests and agents.

use super::limits::Service;
use super::request::{Request, Target};

/// Requests that share a window and a driver: a single call, a batch, a queue or a crawl. An older
/// group sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(pub(super) u64);

/// A node's agent, as far as its limit goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node {
    number: u64,
    pub(super) service: Service,
    /// Whether it stands for all the nodes that probes may reach.
    pub(super) is_unknown: bool,
}

impl Node {
    pub(super) const FIRST: Self =
        Self { number: 0, service: Service::LidRoutedSmp, is_unknown: false };

    pub(super) fn of(request: &Request) -> Self {
        let service = Service::of(request.mad.class());
        match request.target {
            Target::Node(number) => Self { number, service, is_unknown: false },
            Target::Unknown => Self { number: 0, service, is_unknown: true },
        }
    }
}

/// A request. Ids sort by group, and then in the order of submission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub(super) group: GroupId,
    pub(super) serial: u64,
    /// Tells in which line it waits.
    pub(super) node: Node,
}
