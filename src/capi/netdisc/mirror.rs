//! Copies a discovered graph into the `ibnd_fabric_t`, `ibnd_node_t` and `ibnd_port_t` structures
//! that C programs read. That copy is the graph's mirror.

use std::mem::replace;
use std::ptr;

use super::array::Array;
use super::grouping;
use super::origin::Origin;
use super::port_table::{PortBlock, repeat_at_old_place};
use crate::capi::abi::netdisc::{NetChassis, NetFabric, NetNode, NetPort};
use crate::capi::text::c_array;
use crate::discovery::cache::chain_of;
use crate::discovery::graph::{Graph, NodeIndex, PortIndex};
use crate::wire::NodeType;

/// What an `ibnd_fabric_t *` really points to. It keeps the graph, which serves the look-ups by
/// GUID and LID.
#[repr(C)]
pub(super) struct Mirror {
    public: NetFabric,
    pub(super) graph: Graph,
    /// By the graph's ids.
    nodes: Array<NetNode>,
    ports: Array<NetPort>,
    /// The `ports` arrays of all nodes, one after the other.
    port_tables: Array<PortBlock>,
    pub(super) chassis: Array<NetChassis>,
}

/// How many nodes or ports a step copies.
const SLICE: usize = 256;

/// A mirror that is filled step by step, so that an event loop can go on in between.
pub(super) struct Draft {
    mirror: Box<Mirror>,
    origin: Origin,
    nodes: Box<dyn Iterator<Item = NodeIndex>>,
    ports: Box<dyn Iterator<Item = PortIndex>>,
    /// The first of the port tables' blocks that no node has.
    block: usize,
}

impl Draft {
    pub(super) fn new(graph: Graph, origin: Origin) -> Self {
        let blocks = graph.nodes().map(|node| graph[node].ports.len().div_ceil(PortBlock::LENGTH));
        let (blocks, node_ids, port_ids) = (blocks.sum(), graph.nodes(), graph.ports());
        // SAFETY: these types hold only numbers and pointers.
        let (public, nodes, ports, port_tables) = unsafe {
            let (nodes, ports) = (node_ids.len(), port_ids.len());
            (std::mem::zeroed(), Array::zeroed(nodes), Array::zeroed(ports), Array::zeroed(blocks))
        };
        // SAFETY: an empty array has no items. `publish` replaces it.
        let chassis = unsafe { Array::zeroed(0) };
        let mirror = Box::new(Mirror { public, graph, nodes, ports, port_tables, chassis });
        Self { mirror, origin, nodes: Box::new(node_ids), ports: Box::new(port_ids), block: 0 }
    }

    /// Copies some nodes or ports, and tells whether there were any.
    pub(super) fn step(&mut self) -> bool {
        for _ in 0..SLICE {
            if let Some(id) = self.nodes.next() {
                self.mirror.copy_node(id, &self.origin, &mut self.block);
                self.mirror.chain_node(id);
            } else if let Some(id) = self.ports.next() {
                self.mirror.copy_port(id);
            } else {
                return false;
            }
        }
        true
    }

    pub(super) fn publish(mut self) -> *mut NetFabric {
        while self.step() {}
        let mut mirror = self.mirror;
        mirror.chassis = grouping::group(&mirror.graph, &mut mirror.nodes);
        mirror.fill_fabric();
        for id in mirror.graph.nodes() {
            repeat_at_old_place(&mut mirror.nodes[id.index()]);
        }
        Box::into_raw(mirror).cast()
    }
}

impl Mirror {
    /// # Safety
    /// `fabric` is NULL, or came from `publish` and is not destroyed while the result lives.
    pub(super) unsafe fn of<'a>(fabric: *mut NetFabric) -> Option<&'a Self> {
        // SAFETY: the caller promises that this is the first member of a live `Mirror`.
        unsafe { fabric.cast::<Self>().as_ref() }
    }

    /// # Safety
    /// As for `of`, and nothing else uses the fabric while the result lives.
    pub(super) unsafe fn graph_mut<'a>(fabric: *mut NetFabric) -> Option<&'a mut Graph> {
        // SAFETY: the caller promises a live `Mirror` that is this thread's alone.
        (!fabric.is_null()).then(|| unsafe { &mut (*fabric.cast::<Self>()).graph })
    }

    /// # Safety
    /// `fabric` came from `publish`, and is not used again.
    pub(super) unsafe fn destroy(fabric: *mut NetFabric) {
        // SAFETY: the caller promises that this is the box that `publish` gave up.
        drop(unsafe { Box::from_raw(fabric.cast::<Self>()) });
    }

    pub(super) fn node(&self, id: Option<NodeIndex>) -> *mut NetNode {
        id.map_or(ptr::null_mut(), |id| self.nodes.pointer(id.index()))
    }

    pub(super) fn port(&self, id: Option<PortIndex>) -> *mut NetPort {
        id.map_or(ptr::null_mut(), |id| self.ports.pointer(id.index()))
    }

    /// The node that has this GUID, unless the program has given it another.
    pub(super) fn node_by_guid(&self, guid: u64) -> *mut NetNode {
        let found = self.graph.node_by_guid(guid.into());
        self.node(found.filter(|id| self.nodes[id.index()].guid == guid))
    }

    pub(super) fn port_by_guid(&self, guid: u64) -> *mut NetPort {
        let found = self.graph.port_by_guid(guid.into());
        self.port(found.filter(|id| self.ports[id.index()].guid == guid))
    }

    fn copy_node(&mut self, id: NodeIndex, origin: &Origin, block: &mut usize) {
        let (entry, node) = (&self.graph[id], &mut self.nodes[id.index()]);
        let facts = &entry.facts;
        if let Some(destination) = &entry.destination {
            node.path_portid = origin.port_id(destination);
        }
        (node.smalid, node.smalmc) = (facts.lid, facts.lmc);
        node.smaenhsp0 = facts.enhanced_port0.into();
        node.switchinfo = *facts.switch_info.as_bytes();
        node.guid = facts.guid.into();
        node.r#type = u8::from(facts.node_type).into();
        node.numports = facts.port_count.into();
        node.info = *facts.info.as_bytes();
        node.nodedesc = c_array(facts.description.as_bytes());
        node.ports = self.port_tables.pointer(*block).cast();
        for ports in entry.ports.chunks(PortBlock::LENGTH) {
            let pointers = std::array::from_fn(|at| self.port(ports.get(at).copied().flatten()));
            self.port_tables[*block] = PortBlock(pointers);
            *block += 1;
        }
    }

    fn copy_port(&mut self, id: PortIndex) {
        let entry = &self.graph[id];
        self.ports[id.index()] = NetPort {
            guid: entry.facts.guid.into(),
            portnum: entry.facts.number.into(),
            ext_portnum: entry.facts.external_number.into(),
            node: self.node(Some(entry.node)),
            remoteport: self.port(entry.peer),
            base_lid: entry.facts.lid,
            lmc: entry.facts.lmc,
            info: *entry.facts.info.as_bytes(),
            ext_info: entry.extended_info.as_ref().map_or([0; 64], |info| *info.as_bytes()),
            htnext: ptr::null_mut(),
        };
    }

    /// Puts a node at the front of its lists.
    fn chain_node(&mut self, id: NodeIndex) {
        let Self { public: fabric, graph, nodes, .. } = self;
        let (pointer, facts) = (nodes.pointer(id.index()), &graph[id].facts);
        let push = |head: &mut *mut NetNode| replace(head, pointer);
        let of_type = match facts.node_type {
            NodeType::Switch => Some(&mut fabric.switches),
            NodeType::ChannelAdapter => Some(&mut fabric.ch_adapters),
            NodeType::Router => Some(&mut fabric.routers),
            NodeType::Unknown(_) => None,
        };
        let node = &mut nodes[id.index()];
        node.type_next = of_type.map_or(ptr::null_mut(), push);
        node.next = push(&mut fabric.nodes);
        node.htnext = fabric.nodestbl.get_mut(chain_of(facts.guid)).map_or(ptr::null_mut(), push);
    }

    /// Fills the fabric's other members. Each port goes to the front of its list.
    fn fill_fabric(&mut self) {
        self.public.from_node = self.node(self.graph.start.map(|(node, _)| node));
        let Self { public: fabric, graph, ports, chassis, .. } = self;
        fabric.from_portnum = graph.start.map_or(0, |(_, port)| port.into());
        fabric.chassis = if chassis.len() == 0 { ptr::null_mut() } else { chassis.pointer(0) };
        (fabric.maxhops_discovered, fabric.total_mads_used) = (graph.hops, graph.queries);
        for &id in graph.read_ports() {
            if let Some(head) = fabric.portstbl.get_mut(chain_of(graph[id].facts.guid)) {
                ports[id.index()].htnext = replace(head, ports.pointer(id.index()));
            }
        }
    }
}
