//! The result of discovery, and views of its nodes and ports.

use std::path::Path;
use std::{fmt, io, ptr};

use super::cache::error::CacheError;
use super::cache::{self, file};
use super::chassis;
use super::graph::{Graph, NodeEntry, NodeIndex, PortEntry, PortIndex};
use super::problem::Problem;
use crate::client::error::Result;
use crate::wire::attribute::{NodeDescription, NodeInfo, PortInfo, SwitchInfo};
use crate::wire::id::is_unicast;
use crate::wire::{Destination, Guid, NodeType, Route};

/// A subnet's nodes and cables, as they were when it was discovered.
///
/// The same subnet always gives the same fabric, in whatever order its nodes answer. Look-ups by
/// GUID and LID take constant time.
///
/// ```no_run
/// let fabric = ibmad::discovery::Fabric::load("before.cache")?;
/// for (one, other) in fabric.links() {
///     println!("{} to {}", one.node().description(), other.node().description());
/// }
/// # Ok::<(), ibmad::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Fabric {
    pub(super) graph: Graph,
    start: NodeIndex,
    problems: Vec<Problem>,
}

impl Fabric {
    /// Gives the problems back if they have left the graph empty.
    pub(crate) fn new(graph: Graph, problems: Vec<Problem>) -> Result<Self, Vec<Problem>> {
        match graph.start {
            Some((start, _)) => Ok(Self { graph, start, problems }),
            None => Err(problems),
        }
    }

    /// Reads a cache file, as [`save`](Self::save) and `ibnetdiscover --cache` write it. Such a
    /// file keeps no routes and no problems.
    ///
    /// # Errors
    ///
    /// It fails if the file cannot be read. One that is damaged, or is no cache file, gives
    /// [`InvalidData`](crate::ErrorKind::InvalidData) with the cause as its text.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let graph = cache::read(file::open(path.as_ref())?)?;
        Ok(Self::new(graph, Vec::new()).map_err(|_| io::Error::from(CacheError::NoNodes))?)
    }

    /// Writes a cache file, for [`load`](Self::load) and the tools' `--load-cache` and `--diff`.
    ///
    /// # Errors
    ///
    /// It fails if the file cannot be written. A file that was there is then left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let records = cache::records(&self.graph).map_err(io::Error::from)?;
        Ok(file::replace(path.as_ref(), &records)?)
    }

    /// The node where discovery started.
    pub fn start(&self) -> Node<'_> {
        self.node(self.start)
    }

    /// All nodes, from the start outward.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> + ExactSizeIterator + Clone {
        self.graph.nodes().map(|node| self.node(node))
    }

    /// The ports of all nodes, in the order of the nodes.
    pub fn ports(&self) -> impl Iterator<Item = NodePort<'_>> + Clone {
        self.nodes().flat_map(|node| node.ports())
    }

    /// The two ends of each cable, once.
    pub fn links(&self) -> impl Iterator<Item = (NodePort<'_>, NodePort<'_>)> + Clone {
        self.graph.ports().filter_map(|port| {
            let peer = self.graph[port].peer.filter(|peer| port.index() <= peer.index())?;
            Some((self.port(port), self.port(peer)))
        })
    }

    /// What went wrong on the way, in the order in which it was met.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The node that has this node GUID.
    pub fn node_by_guid(&self, guid: Guid) -> Option<Node<'_>> {
        self.graph.node_by_guid(guid).map(|node| self.node(node))
    }

    /// The node at the end of a route that begins at [`start`](Self::start).
    pub fn node_by_route(&self, route: &Route) -> Option<Node<'_>> {
        self.graph.node_at(route.ports()).map(|node| self.node(node))
    }

    /// The port that has this port GUID. For a switch that is port 0.
    pub fn port_by_guid(&self, guid: Guid) -> Option<NodePort<'_>> {
        self.graph.port_by_guid(guid).map(|port| self.addressed(port))
    }

    /// The port that answers to this LID, by its LMC. For a switch that is port 0.
    pub fn port_by_lid(&self, lid: u16) -> Option<NodePort<'_>> {
        self.graph.port_by_lid(lid).map(|port| self.addressed(port))
    }

    /// The port that holds the GUID and LID by which `port` is addressed.
    fn addressed(&self, port: PortIndex) -> NodePort<'_> {
        self.port(port).node().port(0).unwrap_or(self.port(port))
    }

    fn node(&self, id: NodeIndex) -> Node<'_> {
        Node { graph: &self.graph, entry: &self.graph[id] }
    }

    fn port(&self, id: PortIndex) -> NodePort<'_> {
        NodePort::new(&self.graph, id)
    }
}

impl fmt::Debug for Fabric {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes: Vec<_> = self.nodes().collect();
        out.debug_struct("Fabric").field("nodes", &nodes).field("problems", &self.problems).finish()
    }
}

/// A switch, a channel adapter or a router of a [`Fabric`].
///
/// Two views are equal if they show the same node of the same fabric.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    graph: &'a Graph,
    entry: &'a NodeEntry,
}

impl<'a> Node<'a> {
    /// The node GUID.
    pub fn guid(&self) -> Guid {
        self.entry.facts.guid
    }

    /// What kind of device it is.
    pub fn node_type(&self) -> NodeType {
        self.entry.facts.node_type
    }

    /// The name that it gives itself. It is empty if the node gave none.
    pub fn description(&self) -> &'a NodeDescription {
        &self.entry.facts.description
    }

    /// Its NodeInfo, as asked for at [`destination`](Self::destination).
    pub fn info(&self) -> &'a NodeInfo {
        &self.entry.facts.info
    }

    /// Its SwitchInfo, if it is a switch and gave one.
    pub fn switch_info(&self) -> Option<&'a SwitchInfo> {
        Some(&self.entry.facts.switch_info).filter(|&info| *info != SwitchInfo::default())
    }

    /// The GUID that all nodes in its chassis share: the system image GUID, less what some vendors
    /// put into it for the slot. `None` if it has no system image GUID.
    pub fn chassis_guid(&self) -> Option<Guid> {
        chassis::guid(self.graph, self.entry)
    }

    /// The route by which it was found, for SMPs. `None` in a fabric from a cache file.
    pub fn destination(&self) -> Option<Destination> {
        self.entry.destination
    }

    /// Its ports by rising number: all of a switch, from port 0 on, and of any other node those
    /// through which it was reached.
    pub fn ports(&self) -> impl DoubleEndedIterator<Item = NodePort<'a>> + Clone + use<'a> {
        let graph = self.graph;
        self.entry.ports.iter().flatten().map(move |&port| NodePort::new(graph, port))
    }

    /// The one of [`ports`](Self::ports) that has this number.
    pub fn port(&self, number: u8) -> Option<NodePort<'a>> {
        self.entry.port(number).map(|port| NodePort::new(self.graph, port))
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Node")
            .field("guid", &self.guid())
            .field("node_type", &self.node_type())
            .field("description", self.description())
            .finish_non_exhaustive()
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.entry, other.entry)
    }
}

impl Eq for Node<'_> {}

/// A port of a [`Node`].
///
/// Two views are equal if they show the same port of the same fabric.
#[derive(Clone, Copy)]
pub struct NodePort<'a> {
    graph: &'a Graph,
    entry: &'a PortEntry,
}

impl<'a> NodePort<'a> {
    fn new(graph: &'a Graph, id: PortIndex) -> Self {
        Self { graph, entry: &graph[id] }
    }

    /// The node that it belongs to.
    pub fn node(&self) -> Node<'a> {
        Node { graph: self.graph, entry: &self.graph[self.entry.node] }
    }

    /// Its number. Port 0 is a switch's own, and has no cable.
    pub fn number(&self) -> u8 {
        self.entry.facts.number
    }

    /// The port GUID, which all ports of a switch share.
    pub fn guid(&self) -> Guid {
        self.entry.facts.guid
    }

    /// The base LID, which all ports of a switch share. `None` until a subnet manager gives one.
    pub fn lid(&self) -> Option<u16> {
        let of_switch = self.node().entry.facts.lid;
        [self.entry.facts.lid, of_switch].into_iter().find(|&lid| is_unicast(lid))
    }

    /// Where to ask about this port, for its counters too: at its LID.
    pub fn destination(&self) -> Option<Destination> {
        self.lid().map(Destination::from_lid)
    }

    /// Its PortInfo, or `None` if it gave none.
    pub fn info(&self) -> Option<&'a PortInfo> {
        self.entry.is_read.then_some(&self.entry.facts.info)
    }

    /// The port at the other end of its cable.
    pub fn peer(&self) -> Option<Self> {
        self.entry.peer.map(|peer| Self::new(self.graph, peer))
    }
}

impl fmt::Debug for NodePort<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("NodePort")
            .field("node", &self.node().guid())
            .field("number", &self.number())
            .field("lid", &self.lid())
            .finish_non_exhaustive()
    }
}

impl PartialEq for NodePort<'_> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.entry, other.entry)
    }
}

impl Eq for NodePort<'_> {}
