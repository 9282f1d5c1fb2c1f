//! The requests of one group that wait for one node.
//!
//! An agent serves one request at a time, so a second would only wait there while its clock runs.
//! Speed comes from asking many nodes at once.

use std::collections::BTreeSet;

use super::id::Id;
use super::limits::{Traffic, Window};
use super::patience::NodeSilence;
use super::subnet::NodeKey;

/// A trunk of cables leads to one switch, so few requests may explore cables at once.
const UNKNOWN_TARGETS: usize = 2;

/// Which line a request joins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum LineKey {
    Node(NodeKey),
    /// The requests whose nodes are unknown. Each leaves the line once it is overdue, so that a dead
    /// node holds up no others.
    Unknown,
    /// All requests in a window of one, whatever their nodes.
    Serial,
}

impl LineKey {
    /// A single call has only one request, and so needs no line.
    pub(super) fn new(window: Window, node: Option<NodeKey>) -> Option<Self> {
        match window {
            Window::Single => None,
            _ if window.is_serial() => Some(Self::Serial),
            _ => Some(node.map_or(Self::Unknown, Self::Node)),
        }
    }

    /// How many of the line's requests may be under way at once.
    fn limit(self) -> usize {
        match self {
            Self::Node(NodeKey { traffic: sa @ Traffic::SubnetAdministration, .. }) => {
                sa.kernel_limit()
            }
            Self::Unknown => UNKNOWN_TARGETS,
            Self::Node(_) | Self::Serial => 1,
        }
    }
}

#[derive(Default)]
pub(super) struct Line {
    /// The first request that waits. Most lines never have a second, and so need no tree.
    first: Option<Id>,
    behind: BTreeSet<Id>,
    /// How many requests have had their turn and are not over.
    pub(super) under_way: usize,
    pub(super) silence: NodeSilence,
}

impl Line {
    pub(super) fn len(&self) -> usize {
        usize::from(self.first.is_some()) + self.behind.len() + self.under_way
    }

    pub(super) fn waiting(&self) -> impl Iterator<Item = Id> {
        self.first.iter().chain(&self.behind).copied()
    }

    /// The request whose turn it is.
    pub(super) fn next(&self, key: LineKey) -> Option<Id> {
        self.first.filter(|_| self.under_way < key.limit())
    }

    pub(super) fn insert(&mut self, id: Id) {
        let first = *self.first.get_or_insert(id);
        if first != id {
            self.first = Some(first.min(id));
            self.behind.insert(first.max(id));
        }
    }

    /// Tells whether the request was waiting.
    pub(super) fn remove(&mut self, id: Id) -> bool {
        if self.first != Some(id) {
            return self.behind.remove(&id);
        }
        self.first = self.behind.pop_first();
        true
    }
}
