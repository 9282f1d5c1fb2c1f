//! Nodes that discovery could not reach, or that did not answer as they should.

use std::collections::HashSet;

use super::finding::{Finding, FindingKind};
use crate::discovery::cut;
use crate::discovery::graph::{DeadEnd, Graph, NodeIndex, PortIndex};
use crate::discovery::problem::{Failure, Problem};
use crate::discovery::view::{Node, NodePort};
use crate::wire::Route;
use crate::wire::attribute::{Layout, LinearForwardingTable, NodeDescription, SwitchInfo};

/// The ports whose link is up, and whose far end is not in the fabric.
pub(super) struct DeadEnds<'a> {
    graph: &'a Graph,
    /// A cache file keeps no dead ends, so these are inferred from its open links.
    unanswered: HashSet<PortIndex>,
    /// The nodes whose twin is a switch that has been reported. Each of its cables would show it.
    twinned: HashSet<NodeIndex>,
}

impl<'a> DeadEnds<'a> {
    pub(super) fn new(graph: &'a Graph) -> Self {
        let is_loaded = graph.start.is_some_and(|(start, _)| graph[start].destination.is_none());
        let unanswered = if is_loaded { cut::unanswered_ports(graph) } else { Vec::new() };
        Self { graph, unanswered: unanswered.into_iter().collect(), twinned: HashSet::new() }
    }

    pub(super) fn at(&self, port: NodePort<'a>) -> Option<&'a DeadEnd> {
        match port.entry.dead_end.as_deref() {
            None if self.unanswered.contains(&port.index) => {
                Some(&DeadEnd::Failed(Failure::TimedOut))
            }
            twin @ Some(DeadEnd::Twin { .. }) => twin,
            // The cable may have been found from its other end after all.
            other => other.filter(|_| port.peer().is_none()),
        }
    }

    /// Whether a link was never followed, as happens under a limit on hops.
    pub(super) fn is_cut_short(&self) -> bool {
        NodePort::all(self.graph)
            .any(|port| port.is_up() && port.peer().is_none() && self.at(port).is_none())
    }

    pub(super) fn explain(&mut self, port: NodePort<'a>, end: &DeadEnd) -> Option<Finding<'a>> {
        let far_end = format!("the far end of {}", port.name());
        let (kind, sentence, plural) = match end {
            DeadEnd::Failed(Failure::TimedOut) => (
                FindingKind::Silent,
                format!("{far_end} is silent"),
                "links are up, but their far ends are silent",
            ),
            DeadEnd::Failed(Failure::NoKey) => (
                FindingKind::Silent,
                format!("{far_end} is silent, and the folder of keys has no key for it"),
                "links are up, but their far ends are silent and have no key in the folder of keys",
            ),
            DeadEnd::Failed(failure) => (
                FindingKind::BadAnswer,
                format!("{far_end} gives no NodeInfo: {failure}"),
                "links lead to a node that gives no NodeInfo",
            ),
            DeadEnd::WrongPort { guid, port } => (
                FindingKind::BadAnswer,
                format!("node {guid} at {far_end} names port {port}, which it lacks"),
                "links lead to a node that names a port which it lacks",
            ),
            DeadEnd::TooFar => (
                FindingKind::TooFar,
                format!("{far_end} is beyond {} hops", Route::MAX_HOPS),
                "links lead further than a directed route can",
            ),
            DeadEnd::Twin { of, is_switch, description } => {
                let is_news = !is_switch || self.twinned.insert(*of);
                return is_news.then(|| twin(Node::new(self.graph, *of), description, port));
            }
        };
        Some(Finding::of_port(kind, port, sentence, plural))
    }
}

fn twin<'a>(of: Node<'a>, description: &NodeDescription, exit: NodePort<'a>) -> Finding<'a> {
    let twin = match description.to_string_lossy() {
        name if name.is_empty() => "the node".into(),
        name => format!("{name:?}"),
    };
    let (first, exit_name) = (of.name(), exit.name());
    let sentence = format!("duplicate GUID on {first} and on {twin} at the far end of {exit_name}");
    let plural = "nodes have the GUID of another";
    Finding::of_node(FindingKind::DuplicateGuid, of, sentence, plural).with_neighbour(exit)
}

/// The one finding about a discovery that has given up because no node answered any more.
pub(super) fn silent_path(graph: &Graph) -> Option<Finding<'_>> {
    let is_cut_off = |node: Node<'_>| {
        let mut dead_ends = node.ports().map(|port| port.entry.dead_end.as_deref());
        matches!(
            node.entry.first_problem.as_deref(),
            Some(Problem::Query { failure: Failure::SilentPath, .. })
        ) || dead_ends.any(|end| matches!(end, Some(DeadEnd::Failed(Failure::SilentPath))))
    };
    let start = Node::new(graph, graph.start.filter(|_| Node::all(graph).any(is_cut_off))?.0);
    let sentence = format!(
        "the path from {} went silent during discovery, so the fabric could not be checked",
        start.name()
    );
    Some(Finding::of_node(FindingKind::Silent, start, sentence, "paths went silent"))
}

/// The first thing that a node got wrong, or the first attribute that it did not give.
pub(super) fn first_problem(node: Node<'_>) -> Option<Finding<'_>> {
    let (what, plural) = match *node.entry.first_problem.as_deref()? {
        Problem::Query { attribute, modifier, failure, .. } => {
            let (name, which) = match attribute {
                NodeDescription::ID => ("NodeDescription", String::new()),
                SwitchInfo::ID => ("SwitchInfo", String::new()),
                LinearForwardingTable::ID => ("forwarding table", String::new()),
                _ => ("PortInfo", format!(" for port {modifier}")),
            };
            (format!("gives no {name}{which}: {failure}"), format!("nodes give no {name}"))
        }
        Problem::WrongPort { port, .. } => (
            format!("names port {port}, which it lacks"),
            "nodes name a port that they lack".into(),
        ),
        Problem::DuplicateGuid { .. } | Problem::TooFar { .. } => return None,
    };
    Some(Finding::of_node(FindingKind::BadAnswer, node, format!("{} {what}", node.name()), plural))
}
