//! Which ports of a fabric to ask for their counters, and at which LIDs.

use std::collections::BTreeSet;

use super::graph::Graph;
use super::view::{Node, NodePort};
use crate::wire::PortState;

/// A port that has counters. A switch's port that gave no PortInfo is not in the graph, so it is
/// known by its node and number.
#[derive(Clone, Copy)]
pub(crate) struct CounterPort<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) number: u8,
    /// Where to ask. `None` if the port has no LID of its own.
    pub(crate) lid: Option<u16>,
    /// Whether its LID also reaches another port, so that either might answer.
    pub(crate) shares_lid: bool,
}

/// The ports that are not known to be down, or with `includes_down` those too.
pub(crate) fn counter_ports(graph: &Graph, includes_down: bool) -> Vec<CounterPort<'_>> {
    let shared = shared_lids(graph);
    let mut ports = Vec::new();
    for node in Node::all(graph) {
        for number in 1..=node.entry.facts.port_count {
            let port = node.port(number);
            let state = port.and_then(|port| port.info()).map(|info| info.state());
            // A switch answers for all its ports at the LID of port 0.
            let Some(end_port) = node.port(0).filter(|_| node.is_switch()).or(port) else {
                continue;
            };
            if includes_down || state != Some(PortState::Down) {
                let shares_lid = end_port.lid().is_some_and(|lid| shared.contains(&lid));
                let lid = end_port.lid().filter(|_| !shares_lid);
                ports.push(CounterPort { node, number, lid, shares_lid });
            }
        }
    }
    ports
}

/// The LIDs that more than one port answers to.
fn shared_lids(graph: &Graph) -> BTreeSet<u16> {
    let mut shared = BTreeSet::new();
    for port in NodePort::all(graph).filter(NodePort::is_end_port) {
        let is_anothers = |&lid: &u16| {
            NodePort::by_lid(graph, lid).is_some_and(|holder| !holder.is_one_with(port))
        };
        shared.extend(port.entry.facts.lids().filter(is_anothers));
    }
    shared
}
