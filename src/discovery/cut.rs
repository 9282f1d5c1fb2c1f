//! Telling a silent node from a limit on hops, in a fabric from a cache file.
//!
//! A file can hold a port that is up and has no peer. Either its far end did not answer, or a limit
//! on hops kept discovery from asking, and the file does not say which.
//!
//! Under a limit of N hops, only one probe leaves the nodes that are N hops from the start. So if
//! two cables in the file lead on from nodes at distance 3 or more, any limit was at least 4. An open
//! port at distance 3 or less has then been probed, and its far end was silent.

use std::collections::VecDeque;

use super::graph::{Graph, PortIndex};
use super::view::{Node, NodePort};

/// The ports whose far end must have been asked, and is not in the file.
pub(super) fn unanswered_ports(graph: &Graph) -> Vec<PortIndex> {
    let Some((start, _)) = graph.start.filter(|_| graph.hops > 0) else { return Vec::new() };
    let start = Node::new(graph, start);
    let distances = distances(start);
    let distance = |port: NodePort<'_>| *distances.get(port.node().index.index())?;

    let cables = NodePort::all(graph).filter(NodePort::is_first_end);
    let mut cables: Vec<u32> =
        cables.filter_map(|port| Some(distance(port)?.min(distance(port.peer()?)?))).collect();
    let second_furthest = cables.len().checked_sub(2).map(|at| *cables.select_nth_unstable(at).1);
    // If the start is an adapter, `hops` is at most the limit plus one. If it is a switch, `hops`
    // includes the route to it, and so says nothing about the limit.
    let by_hops = if start.is_switch() { 0 } else { graph.hops - 1 };
    let lowest_limit = second_furthest.map_or(1, |distance| distance + 1).max(by_hops);

    let open = NodePort::all(graph).filter(|port| port.is_up() && port.peer().is_none());
    let (mut sure, doubtful): (Vec<_>, Vec<_>) = open
        .filter_map(|port| Some((port.index, distance(port)?)))
        .partition(|&(_, distance)| distance < lowest_limit);
    // One probe is allowed beyond the limit. If a single open port is left and no outer node has a
    // further cable that the probe could have taken, it went through that port.
    let is_outer = |node: &Node<'_>| distances.get(node.index.index()) >= Some(&Some(lowest_limit));
    let is_junction = |node: Node<'_>| node.ports().filter_map(|port| port.peer()).count() > 1;
    if doubtful.len() == 1 && !Node::all(graph).filter(is_outer).any(is_junction) {
        sure.extend(doubtful);
    }
    sure.into_iter().map(|(port, _)| port).collect()
}

/// By index, each node's number of hops from the start.
fn distances(start: Node<'_>) -> Vec<Option<u32>> {
    let mut distances = vec![None; start.graph.nodes().len()];
    let mut queue = VecDeque::from([(start, 0)]);
    while let Some((node, distance)) = queue.pop_front() {
        let Some(place @ None) = distances.get_mut(node.index.index()) else { continue };
        *place = Some(distance);
        // An adapter forwards nothing, so discovery leaves one only at the port where it starts.
        let is_start =
            |port: &NodePort<'_>| node == start && port.number() == node.info().local_port();
        let exits = node.ports().filter(|port| node.is_switch() || is_start(port));
        queue.extend(exits.filter_map(|port| Some((port.peer()?.node(), distance + 1))));
    }
    distances
}
