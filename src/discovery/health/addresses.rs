//! GUIDs and LIDs that two ports share, and ports that have no LID.

use std::collections::HashMap;

use super::finding::{Finding, FindingKind};
use crate::discovery::view::{Node, NodePort};
use crate::discovery::words;
use crate::wire::Guid;

/// The first holder of each port GUID and LID.
#[derive(Default)]
pub(super) struct Holders<'a> {
    guids: HashMap<Guid, NodePort<'a>>,
    lids: HashMap<u16, NodePort<'a>>,
}

impl<'a> Holders<'a> {
    pub(super) fn claim_guid(&mut self, port: NodePort<'a>) -> Option<Finding<'a>> {
        let guid = port.guid();
        let holder = *self.guids.entry(guid).or_insert(port);
        (guid.0 != 0 && holder.node().guid() != port.node().guid()).then(|| {
            let (one, other) = (port.name(), holder.name());
            let sentence = format!("duplicate GUID {guid} on {one} and on {other}");
            let plural = "ports have the GUID of another";
            Finding::of_port(FindingKind::DuplicateGuid, port, sentence, plural)
                .with_other(Some(holder))
        })
    }

    /// Gives a finding for each earlier holder of one of the port's LIDs.
    pub(super) fn claim_lids(&mut self, port: NodePort<'a>) -> Vec<Finding<'a>> {
        let lids = port.entry.facts.lids();
        let mut holders = Vec::new();
        for lid in lids.clone() {
            let holder = *self.lids.entry(lid).or_insert(port);
            if !holder.is_one_with(port) && !holders.contains(&holder) {
                holders.push(holder);
            }
        }
        let duplicate = |holder: NodePort<'a>| {
            let theirs = holder.entry.facts.lids();
            let shared = words::lids(lids.start.max(theirs.start)..lids.end.min(theirs.end));
            let sentence =
                format!("duplicate {shared} on {} and on {}", port.name(), holder.name());
            let plural = "pairs of ports have a duplicate LID";
            Finding::of_port(FindingKind::DuplicateLid, port, sentence, plural)
                .with_other(Some(holder))
        };
        holders.into_iter().map(duplicate).collect()
    }
}

/// Only a cache file can hold two nodes of one GUID, since discovery leaves the second out.
pub(super) fn duplicate_node_guid(node: Node<'_>) -> Option<Finding<'_>> {
    let holder = Node::by_guid(node.graph, node.guid()).filter(|&holder| holder != node)?;
    let sentence = format!("duplicate GUID on {} and on {}", node.name(), holder.name());
    let plural = "nodes have the GUID of another";
    let finding = Finding::of_node(FindingKind::DuplicateGuid, node, sentence, plural);
    Some(finding.with_other(holder.ports().next()))
}

/// An adapter's port that has no LID and is not active is listed with its link instead.
pub(super) fn missing_lid(port: NodePort<'_>) -> Option<Finding<'_>> {
    if !port.lacks_lid() {
        return None;
    }
    let (what, plural) = match port.number() {
        0 => switch_without_lid(port.node())?,
        _ if port.is_active() && !port.is_aggregation_port() => {
            ("is active but has no LID".into(), "ports are active but have no LID")
        }
        _ => return None,
    };
    Some(Finding::of_port(FindingKind::NoLid, port, format!("{} {what}", port.name()), plural))
}

/// The state of a switch's port 0 may mean nothing, so its links tell whether it is in use.
fn switch_without_lid(switch: Node<'_>) -> Option<(String, &'static str)> {
    let links: Vec<_> = switch.ports().filter(NodePort::is_cabled).collect();
    let is_active = |port: &&NodePort<'_>| port.ends().all(|end| !end.is_inactive());
    let what = match links.len() - links.iter().filter(is_active).count() {
        _ if links.is_empty() => return None,
        0 => "is active but has no LID".into(),
        1 => "has no LID, and 1 of its links is up but not active".into(),
        count => format!("has no LID, and {count} of its links are up but not active"),
    };
    Some((what, "switches have no LID"))
}
