//! Following the switches' forwarding tables from each host to each other.
//!
//! A switch forwards by the destination's LID alone. So for one LID it is enough to learn once,
//! for each switch, what becomes of a packet that enters it. That takes a step for each entry of
//! the tables, and not one for each hop of each pair of hosts.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::finding::{Finding, FindingKind};
use crate::discovery::graph::Graph;
use crate::discovery::view::{Node, NodePort};
use crate::discovery::words::{self, counted};
use crate::engine::Map;
use crate::wire::NodeType;

/// In a forwarding table, this port stands for no route.
const NO_ROUTE: u8 = 255;
/// How many hosts a sentence names at each end of its routes.
const NAMED_HOSTS: usize = 3;

/// What [`Fabric::check_routes`](crate::discovery::Fabric::check_routes) has found. A route leads
/// from a host's port to one LID of another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RouteCheck<'a> {
    /// The broken routes, in sets that share a cause and their sources. The largest come first.
    pub findings: Vec<Finding<'a>>,
    /// How many routes were followed to their end, or to where they break.
    pub checked: u64,
    /// How many of those are broken.
    pub broken: u64,
    /// How many more could not be followed, since a table on their way has not been read.
    pub unchecked: u64,
}

/// Why a switch does not pass a packet on towards its destination.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RouteBreak {
    NoEntry,
    Loop,
    NoLink(u8),
    NotActive(u8),
    WrongNode(u8),
}

/// A switch's place in the list of switches.
type SwitchIndex = usize;

/// What becomes of a packet.
#[derive(Clone, Copy)]
enum Fate {
    Arrives,
    Unknown,
    Breaks(SwitchIndex, RouteBreak),
}

/// Where a switch's port leads.
enum Exit {
    Switch(SwitchIndex),
    /// The port there answers to these LIDs.
    EndPort(Range<u16>),
    NoLink,
    NotActive,
    Unknown,
}

struct Switch<'a> {
    node: Node<'a>,
    /// The highest LID that it forwards. `None` if it has not told of a linear table.
    top: Option<u16>,
    /// By port number.
    exits: Vec<Exit>,
    /// The base LIDs of the hosts that are cabled to it.
    hosts: Vec<u16>,
}

/// Routing engines may leave switches, routers and aggregation nodes without routes to each other.
fn is_host(port: &NodePort<'_>) -> bool {
    port.node().node_type() == NodeType::ChannelAdapter
        && !port.is_aggregation_port()
        && port.ends().all(|end| end.is_active())
}

impl<'a> Switch<'a> {
    fn all(graph: &'a Graph) -> Vec<Self> {
        let nodes = || Node::all(graph).filter(Node::is_switch);
        let indexes: Map<_, _> = nodes().map(|node| node.index.index()).zip(0..).collect();
        nodes().map(|node| Self::new(node, &indexes)).collect()
    }

    fn new(node: Node<'a>, indexes: &Map<usize, SwitchIndex>) -> Self {
        let exit = |number| {
            let Some(port) = node.port(number).filter(|port| port.info().is_some()) else {
                return Exit::Unknown;
            };
            match port.peer() {
                _ if number == 0 => Exit::EndPort(port.entry.facts.lids()),
                _ if !port.is_up() => Exit::NoLink,
                _ if port.ends().any(|end| end.is_inactive()) => Exit::NotActive,
                Some(peer) => match indexes.get(&peer.node().index.index()) {
                    Some(&index) => Exit::Switch(index),
                    None => Exit::EndPort(peer.entry.facts.lids()),
                },
                None => Exit::Unknown,
            }
        };
        let info = node.switch_info().filter(|info| info.linear_fdb_cap() != 0);
        let hosts = node.ports().filter_map(|port| port.peer()).filter(is_host);
        Self {
            node,
            top: info.map(|info| info.linear_fdb_top()),
            exits: (0..=node.entry.facts.port_count).map(exit).collect(),
            hosts: hosts.filter_map(|host| host.lid()).collect(),
        }
    }

    /// The next switch of a packet for `lid`, or else its fate. `index` is this switch's own.
    fn forward(&self, index: SwitchIndex, lid: u16) -> Result<SwitchIndex, Fate> {
        let port = match (self.top, self.node.entry.forwarding.get(usize::from(lid))) {
            (Some(top), _) if lid > top => NO_ROUTE,
            (Some(_), Some(&port)) => port,
            _ => return Err(Fate::Unknown),
        };
        let flaw = match self.exits.get(usize::from(port)) {
            _ if port == NO_ROUTE => RouteBreak::NoEntry,
            Some(&Exit::Switch(next)) => return Ok(next),
            Some(Exit::EndPort(lids)) if lids.contains(&lid) => return Err(Fate::Arrives),
            Some(Exit::Unknown) => return Err(Fate::Unknown),
            Some(Exit::EndPort(_)) => RouteBreak::WrongNode(port),
            Some(Exit::NotActive) => RouteBreak::NotActive(port),
            Some(Exit::NoLink) | None => RouteBreak::NoLink(port),
        };
        Err(Fate::Breaks(index, flaw))
    }
}

/// What becomes of a packet for `lid` that enters the switch `start`. `fates` has that for the
/// switches that earlier calls have passed, and gets it for those that this one passes.
fn follow(
    switches: &[Switch<'_>],
    fates: &mut [Option<Fate>],
    start: SwitchIndex,
    lid: u16,
) -> Fate {
    let next = |at: SwitchIndex| switches.get(at).ok_or(Fate::Unknown)?.forward(at, lid);
    let (mut at, mut hops) = (start, 0);
    let fate = loop {
        match fates.get_mut(at) {
            // Until the end is known, to come here again is to have gone round a loop.
            Some(open @ None) => *open = Some(Fate::Breaks(at, RouteBreak::Loop)),
            known => break known.and_then(|fate| *fate).unwrap_or(Fate::Unknown),
        }
        hops += 1;
        match next(at) {
            Ok(onward) => at = onward,
            Err(fate) => break fate,
        }
    };
    for passed in std::iter::successors(Some(start), |&at| next(at).ok()).take(hops) {
        if let Some(place) = fates.get_mut(passed) {
            *place = Some(fate);
        }
    }
    fate
}

/// The routes from all hosts of some switches to some LIDs, which break at one switch for one
/// reason.
#[derive(Default)]
struct Breakage {
    destinations: Vec<u16>,
    routes: u64,
}

pub(crate) fn check(graph: &Graph) -> RouteCheck<'_> {
    let switches = Switch::all(graph);
    let leaves = Vec::from_iter(switches.iter().enumerate().filter(|(_, it)| !it.hosts.is_empty()));
    // By base LID, the switches of each host. A multi-plane port has several.
    let mut homes: BTreeMap<u16, Vec<SwitchIndex>> = BTreeMap::new();
    for &(index, leaf) in &leaves {
        leaf.hosts.iter().for_each(|&host| homes.entry(host).or_default().push(index));
    }
    let (mut check, mut fates) = (RouteCheck::default(), vec![None; switches.len()]);
    let mut breakages: BTreeMap<(SwitchIndex, RouteBreak, Vec<SwitchIndex>), Breakage> =
        BTreeMap::new();
    for (&host, home) in &homes {
        for lid in graph.port_by_lid(host).map_or(0..0, |port| graph[port].facts.lids()) {
            fates.fill(None);
            let mut causes: BTreeMap<_, (Vec<SwitchIndex>, u64)> = BTreeMap::new();
            for &(index, leaf) in &leaves {
                let own = home.iter().filter(|&&home| home == index).count();
                let routes = (leaf.hosts.len() - own) as u64;
                match follow(&switches, &mut fates, index, lid) {
                    Fate::Unknown => check.unchecked += routes,
                    Fate::Breaks(at, flaw) if routes > 0 => {
                        let (sources, count) = causes.entry((at, flaw)).or_default();
                        sources.push(index);
                        *count += routes;
                    }
                    _ => check.checked += routes,
                }
            }
            for ((at, flaw), (sources, routes)) in causes {
                let breakage = breakages.entry((at, flaw, sources)).or_default();
                breakage.destinations.push(lid);
                breakage.routes += routes;
                check.broken += routes;
            }
        }
    }
    check.checked += check.broken;
    let mut breakages = Vec::from_iter(breakages);
    breakages.sort_by_key(|(_, breakage)| Reverse(breakage.routes));
    check.findings.extend(breakages.into_iter().filter_map(|((at, flaw, leaves), breakage)| {
        let hosts = leaves.iter().filter_map(|&leaf| switches.get(leaf)).flat_map(|it| &it.hosts);
        Some(describe(switches.get(at)?.node, flaw, hosts.copied().collect(), breakage))
    }));
    check
}

fn describe(
    switch: Node<'_>,
    flaw: RouteBreak,
    mut sources: Vec<u16>,
    broken: Breakage,
) -> Finding<'_> {
    let Breakage { destinations, routes } = broken;
    let port_at = |lid| NodePort::by_lid(switch.graph, lid);
    sources.sort_unstable();
    sources.dedup();
    sources.retain(|&source| destinations.iter().any(|&lid| port_at(lid) != port_at(source)));
    let hosts = |lids: &[u16]| {
        let name = |&lid: &u16| Some(format!("{} (LID {lid})", port_at(lid)?.node().short_name()));
        let named = lids.iter().take(NAMED_HOSTS).filter_map(name);
        let rest = lids.len().saturating_sub(NAMED_HOSTS);
        words::listed(named.chain((rest > 0).then(|| format!("{rest} more"))))
    };
    let routes = counted(routes, "route");
    let sent_to = |port, which| (Some(port), format!("sends {routes} to port {port}, {which}"));
    let ((port, what), plural) = match flaw {
        RouteBreak::NoEntry => {
            ((None, format!("has no entry for {routes}")), "have no entry in a table")
        }
        RouteBreak::Loop => ((None, format!("sends {routes} round a loop")), "go round a loop"),
        RouteBreak::NoLink(port) => {
            (sent_to(port, "which has no link"), "end at a port without a link")
        }
        RouteBreak::NotActive(port) => {
            (sent_to(port, "whose link is not active"), "end at a link that is not active")
        }
        RouteBreak::WrongNode(port) => {
            (sent_to(port, "which leads to another node"), "lead to the wrong node")
        }
    };
    let (from, to) = (hosts(&sources), hosts(&destinations));
    let sentence = format!("{} {what}: {from} cannot reach {to}", switch.name());
    let plural = format!("sets of routes {plural}");
    let mut finding = match port.and_then(|port| switch.port(port)) {
        Some(port) => Finding::of_port(FindingKind::BrokenRoutes, port, sentence, plural),
        None => Finding::of_node(FindingKind::BrokenRoutes, switch, sentence, plural),
    };
    (finding.sources, finding.destinations) = (sources, destinations);
    finding
}
