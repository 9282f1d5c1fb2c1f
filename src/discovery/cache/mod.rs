//! rdma-core's cache files: from a graph to records, and back.

pub(crate) mod error;
pub(crate) mod file;
pub(crate) mod record;

use std::collections::HashMap;
use std::io::{self, Read};

use error::{CacheError, Part};
use record::{CacheRecords, CachedNode, CachedPort, PortKey};

use super::chassis;
use super::graph::{Graph, NodeIndex, PortIndex};
use crate::wire::Guid;

/// Which of the 137 chains of rdma-core's hash tables holds a GUID. A file lists its ports chain by
/// chain.
pub(crate) fn chain_of(guid: Guid) -> usize {
    let (high, low) = ((guid.0 >> 32) as u32, guid.0 as u32);
    (low.wrapping_mul(101) ^ high.wrapping_mul(103)) as usize % 137
}

/// The records of a graph. Ports whose PortInfo was never read have none.
pub(crate) fn records(graph: &Graph) -> io::Result<CacheRecords> {
    let (start, _) = graph.start.ok_or(CacheError::NoNodes)?;
    let key = |port: Option<PortIndex>| {
        port.filter(|&port| graph[port].is_read).map(|port| PortKey::of(&graph[port].facts))
    };
    let nodes = graph.nodes().rev().map(|node| CachedNode {
        facts: graph[node].facts.clone(),
        ports: graph[node].ports.iter().copied().filter_map(key).collect(),
    });
    let mut ports: Vec<_> = graph.read_ports().iter().rev().map(|&port| &graph[port]).collect();
    ports.sort_by_cached_key(|port| chain_of(port.facts.guid));
    let ports = ports.into_iter().map(|port| CachedPort {
        facts: port.facts.clone(),
        node: graph[port.node].facts.guid,
        peer: key(port.peer),
    });
    let (nodes, ports) = (nodes.collect(), ports.collect());
    Ok(CacheRecords { start: graph[start].facts.guid, hops: graph.hops, nodes, ports })
}

/// Reads a file. References to ports that have no record are dropped, because rdma-core has long
/// written those for ports that did not answer.
pub(crate) fn read(source: impl Read) -> io::Result<Graph> {
    let CacheRecords { start, hops, nodes, ports } = CacheRecords::read(source)?;
    let mut graph = Graph::default();
    let mut placement = Placement::new(&ports);
    // The first node of a file is the one that was found last.
    for CachedNode { facts, ports: keys } in nodes.into_iter().rev() {
        let node = graph.add_node(facts, None);
        keys.into_iter().try_for_each(|key| placement.place(&mut graph, node, key))?;
    }
    // If bytes were inserted or lost, the ports after them name nodes that do not exist.
    if let Some((port, number)) =
        ports.iter().zip(1..).find(|(port, _)| graph.node_by_guid(port.node).is_none())
    {
        return Err(CacheError::NoOwner(Part::Port(number, ports.len() as u32), port.node).into());
    }
    placement.link(&mut graph);
    graph.start = Some((graph.node_by_guid(start).ok_or(CacheError::NoStart(start))?, 0));
    graph.hops = hops;
    chassis::number_front_ports(&mut graph);
    Ok(graph)
}

/// A file's port records, while they become the ports of a graph.
///
/// A file refers to a port by its GUID and number, which two nodes with a duplicate GUID can share.
/// A look-up then prefers the record that names the node or the peer which refers to it.
struct Placement<'a> {
    records: &'a [CachedPort],
    by_key: HashMap<PortKey, usize>,
    /// The records whose key a later record has too, by that key and their node or their peer.
    hidden_by_node: HashMap<(PortKey, Guid), usize>,
    hidden_by_peer: HashMap<(PortKey, Option<PortKey>), usize>,
    /// For each record, the port of the graph that has been made of it.
    placed: Vec<Option<PortIndex>>,
}

impl<'a> Placement<'a> {
    fn new(records: &'a [CachedPort]) -> Self {
        let mut by_key = HashMap::with_capacity(records.len());
        let (mut hidden_by_node, mut hidden_by_peer) = (HashMap::new(), HashMap::new());
        for (index, record) in records.iter().enumerate().rev() {
            let key = PortKey::of(&record.facts);
            if *by_key.entry(key).or_insert(index) != index {
                hidden_by_node.insert((key, record.node), index);
                hidden_by_peer.insert((key, record.peer), index);
            }
        }
        let placed = vec![None; records.len()];
        Self { records, by_key, hidden_by_node, hidden_by_peer, placed }
    }

    /// Gives a node the port that it lists.
    fn place(
        &mut self,
        graph: &mut Graph,
        node: NodeIndex,
        key: PortKey,
    ) -> Result<(), CacheError> {
        let (guid, number) = (graph[node].facts.guid, key.number);
        let index = self.hidden_by_node.get(&(key, guid)).or(self.by_key.get(&key));
        let found = index.and_then(|&at| self.records.get(at).zip(self.placed.get_mut(at)));
        let Some((record, placed)) = found else { return Ok(()) };
        if record.node != guid {
            return Err(CacheError::Owner { node: guid, number, owner: record.node });
        }
        let Some(port) = graph.add_port(node, number) else { return Ok(()) };
        graph[port].facts = record.facts.clone();
        if placed.replace(port).is_some() || !graph.mark_read(port) {
            return Err(CacheError::ListedTwice { node: guid, number });
        }
        Ok(())
    }

    /// Gives the ports their peers and their LIDs, which go to the last record that claims them.
    fn link(&self, graph: &mut Graph) {
        for (record, &placed) in self.records.iter().zip(&self.placed).rev() {
            if let Some(port) = placed {
                graph[port].peer = self.peer_of(record);
                graph.claim_lids(port);
            }
        }
    }

    fn peer_of(&self, record: &CachedPort) -> Option<PortIndex> {
        let (own, peer) = (PortKey::of(&record.facts), record.peer?);
        let index = self.hidden_by_peer.get(&(peer, Some(own))).or(self.by_key.get(&peer))?;
        *self.placed.get(*index)?
    }
}
