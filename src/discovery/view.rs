//! Views of a fabric's nodes and ports.

use std::{fmt, ptr};

use super::chassis::{self, MELLANOX, Slot};
use super::graph::{Graph, GraphNode, GraphPort, NodeIndex, PortIndex};
use super::speed::{self, Speed, SpeedField};
use crate::wire::attribute::{
    MlnxExtPortInfo, NodeDescription, NodeInfo, PortInfo, SmState, SwitchInfo,
};
use crate::wire::id::is_unicast;
use crate::wire::{Destination, Guid, NodeType, PhysicalState, PortState};

/// The device that does SHARP's reductions inside a Mellanox switch, and the name that it gives.
const AGGREGATION_NODE: u16 = 0xcf09;
const AGGREGATION_NODE_NAME: &str = "Mellanox Technologies Aggregation Node";

/// A switch, a channel adapter or a router of a [`Fabric`](super::Fabric).
///
/// Two views are equal if they show the same node of the same fabric.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) graph: &'a Graph,
    pub(crate) index: NodeIndex,
    pub(crate) entry: &'a GraphNode,
}

impl<'a> Node<'a> {
    pub(crate) fn new(graph: &'a Graph, index: NodeIndex) -> Self {
        Self { graph, index, entry: &graph[index] }
    }

    /// All nodes of a graph, in the order in which they were found.
    pub(super) fn all(
        graph: &'a Graph,
    ) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        graph.nodes().map(|node| Self::new(graph, node))
    }

    pub(super) fn by_guid(graph: &'a Graph, guid: Guid) -> Option<Self> {
        graph.node_by_guid(guid).map(|node| Self::new(graph, node))
    }

    pub(super) fn is_switch(&self) -> bool {
        self.entry.facts.is_switch()
    }

    /// The node as a sentence names it.
    pub(super) fn name(&self) -> String {
        format!("{} ({})", self.short_name(), self.guid())
    }

    /// Its name or description in quotes. A host chooses its own description, so it is escaped.
    pub(super) fn short_name(&self) -> String {
        format!("{:?}", self.given_name().unwrap_or(&self.description().to_string_lossy()))
    }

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

    /// The name that [`Fabric::set_names`](super::Fabric::set_names) has given it.
    pub fn given_name(&self) -> Option<&'a str> {
        self.entry.given_name.as_deref()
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

    /// Its place in a chassis, if its description names one.
    pub fn slot(&self) -> Option<Slot<'a>> {
        Slot::of(&self.entry.facts).filter(Slot::exists)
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
    pub(crate) index: PortIndex,
    pub(crate) entry: &'a GraphPort,
}

impl<'a> NodePort<'a> {
    pub(super) fn new(graph: &'a Graph, index: PortIndex) -> Self {
        Self { graph, index, entry: &graph[index] }
    }

    /// The ports of all nodes of a graph, in the order of the nodes.
    pub(super) fn all(graph: &'a Graph) -> impl Iterator<Item = Self> + Clone {
        Node::all(graph).flat_map(|node| node.ports())
    }

    pub(crate) fn by_lid(graph: &'a Graph, lid: u16) -> Option<Self> {
        graph.port_by_lid(lid).map(|port| Self::new(graph, port))
    }

    /// The port that holds its GUID, LID and capabilities: port 0 of a switch, or else itself.
    pub(super) fn end_port(self) -> Self {
        self.node().port(0).unwrap_or(self)
    }

    /// The port as a sentence names it. Port 0 stands for its switch.
    pub(super) fn name(&self) -> String {
        match self.number() {
            0 => self.node().name(),
            number => format!("{} port {number}", self.node().name()),
        }
    }

    /// The port's link as a sentence names it.
    pub(super) fn link_name(&self) -> String {
        match self.peer() {
            Some(peer) => format!("link from {} to {}", self.name(), peer.name()),
            None => format!("link at {}", self.name()),
        }
    }

    /// Whether it has a GUID and LIDs of its own. Of a switch's ports, only port 0 does.
    pub(super) fn is_end_port(&self) -> bool {
        self.node().is_switch() == (self.number() == 0)
    }

    /// Whether it has a cable, and the two ends have agreed on a width and a speed.
    pub(super) fn is_up(&self) -> bool {
        let is_up = |info: &PortInfo| info.physical_state() == PhysicalState::LinkUp;
        self.number() != 0 && self.info().is_some_and(is_up)
    }

    /// Whether it is up and has a real cable, which a switch's link to its aggregation node lacks.
    pub(super) fn is_cabled(&self) -> bool {
        self.is_up() && !self.ends().any(|end| end.is_aggregation_port())
    }

    /// Whether this is the port of an adapter inside a switch. No cable leads to it, so its width
    /// and speed are nominal, and it need not be in use.
    pub(super) fn is_aggregation_port(&self) -> bool {
        let (node, info) = (self.node(), self.node().info());
        let switch = self.peer().map(|peer| peer.node()).filter(Node::is_switch);
        let is_inside = |switch: Node<'_>| {
            (info.system_guid().0 != 0 && info.system_guid() == switch.info().system_guid())
                || (info.vendor_id(), info.device_id()) == (MELLANOX, AGGREGATION_NODE)
                || node.description().to_string_lossy() == AGGREGATION_NODE_NAME
        };
        node.node_type() == NodeType::ChannelAdapter && switch.is_some_and(is_inside)
    }

    pub(super) fn is_active(&self) -> bool {
        self.is_up() && self.info().is_some_and(|info| info.state() == PortState::Active)
    }

    /// Whether it is up, but in a state before Active. A port that gave no PortInfo is neither.
    pub(super) fn is_inactive(&self) -> bool {
        use PortState::{Armed, Down, Initialize};
        self.is_up() && matches!(self.info().map(PortInfo::state), Some(Down | Initialize | Armed))
    }

    /// Whether it is known to have no LID. For a switch's port, that depends on port 0.
    pub(super) fn lacks_lid(&self) -> bool {
        self.lid().is_none() && self.end_port().info().is_some()
    }

    /// Whether the two may rightly share their LIDs: as ports of one switch, or planes of one port.
    pub(super) fn is_one_with(&self, other: Self) -> bool {
        (self.node(), self.guid()) == (other.node(), other.guid())
    }

    /// The port itself, and its peer if it has one.
    pub(super) fn ends(&self) -> impl Iterator<Item = Self> + use<'a> {
        [Some(*self), self.peer()].into_iter().flatten()
    }

    /// Whether it is the end of its link that was found first. That lets a loop over all ports deal
    /// with each link once.
    pub(super) fn is_first_end(&self) -> bool {
        self.peer().is_none_or(|peer| {
            peer.peer() != Some(*self) || self.index.index() <= peer.index.index()
        })
    }

    /// The node that it belongs to.
    pub fn node(&self) -> Node<'a> {
        Node::new(self.graph, self.entry.node)
    }

    /// Its number. Port 0 is a switch's own, and has no cable.
    pub fn number(&self) -> u8 {
        self.entry.facts.number
    }

    /// The number that it has on the front of its chassis, where that is known.
    pub fn external_number(&self) -> Option<u8> {
        Some(self.entry.facts.external_number).filter(|&number| number != 0)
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

    /// The LMC: the port answers to 2 to the power of this many LIDs, from the base LID on.
    pub fn lmc(&self) -> u8 {
        self.entry.facts.lmc.max(self.node().entry.facts.lmc)
    }

    /// Where to ask about this port, for its counters too: at its LID.
    pub fn destination(&self) -> Option<Destination> {
        self.lid().map(Destination::from_lid)
    }

    /// Its PortInfo, or `None` if it gave none.
    pub fn info(&self) -> Option<&'a PortInfo> {
        self.entry.is_read.then_some(&self.entry.facts.info)
    }

    /// Mellanox's ExtendedPortInfo, where [`ask_for_fdr10`](super::Options::ask_for_fdr10) had it
    /// read.
    pub fn extended_info(&self) -> Option<&'a MlnxExtPortInfo> {
        self.entry.extended_info.as_deref()
    }

    /// The number of lanes that its link runs on. `None` if that is not up.
    pub fn width(&self) -> Option<u8> {
        speed::widths(self.info().filter(|_| self.is_up())?.link_width_active()).max()
    }

    /// The speed of each lane. `None` if its link is not up. FDR10 reads as QDR without
    /// [`extended_info`](Self::extended_info).
    pub fn speed(&self) -> Option<Speed> {
        self.speeds(SpeedField::Active).max().filter(|_| self.is_up())
    }

    /// The speeds that it may agree on with its peer, from the slowest on.
    pub fn enabled_speeds(&self) -> impl Iterator<Item = Speed> + Clone + use<> {
        let supported = self.supported_speeds();
        self.speeds(SpeedField::Enabled).filter(move |&on| supported.clone().any(|can| can == on))
    }

    /// The speeds that it can run at, from the slowest on.
    pub fn supported_speeds(&self) -> impl Iterator<Item = Speed> + Clone + use<> {
        self.speeds(SpeedField::Supported)
    }

    fn speeds(&self, field: SpeedField) -> impl Iterator<Item = Speed> + Clone + use<> {
        let capabilities = &self.end_port().entry.facts.info;
        field.read(capabilities, &self.entry.facts.info, self.extended_info())
    }

    /// The MTU of its link in bytes. `None` until a subnet manager has made the port active.
    pub fn mtu(&self) -> Option<u16> {
        let code = self.info().filter(|_| self.is_active())?.neighbor_mtu();
        matches!(code, 1..=5).then(|| 128 << code)
    }

    /// How many virtual lanes it uses for data. `None` until the port is active.
    pub fn virtual_lanes(&self) -> Option<u8> {
        let code = self.info().filter(|_| self.is_active())?.operational_vls();
        [1, 2, 4, 8, 15].get(usize::from(code).checked_sub(1)?).copied()
    }

    /// The state of the subnet manager that runs on it, if
    /// [`ask_managers`](super::Options::ask_managers) had that asked and it has answered.
    pub fn manager_state(&self) -> Option<SmState> {
        self.entry.manager?.ok()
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
