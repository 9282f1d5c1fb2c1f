//! Whether exactly one master subnet manager runs.

use std::collections::BTreeSet;

use super::finding::{Finding, FindingKind};
use crate::discovery::graph::Graph;
use crate::discovery::problem::Failure;
use crate::discovery::view::{Node, NodePort};
use crate::discovery::words;
use crate::wire::attribute::SmState;

/// A port that says that a subnet manager runs on it, and what that one has answered.
type Manager<'a> = (NodePort<'a>, Result<SmState, Failure>);

/// There are none unless discovery has asked the managers.
pub(super) fn findings(graph: &Graph) -> Vec<Finding<'_>> {
    let Some((start, number)) = graph.start.filter(|_| graph.has_asked_managers) else {
        return Vec::new();
    };
    // The planes of one port lead to the same manager.
    let mut seen = BTreeSet::new();
    let (masters, others): (Vec<Manager<'_>>, Vec<_>) = NodePort::all(graph)
        .filter_map(|port| Some((port, port.entry.manager?)))
        .filter(|(port, _)| seen.insert((port.node().guid(), port.guid())))
        .partition(|&(_, state)| state == Ok(SmState::Master));
    if masters.is_empty() {
        return vec![no_master(Node::new(graph, start), number, &others)];
    }
    several_masters(&masters).into_iter().chain(others.into_iter().filter_map(mute)).collect()
}

fn no_master<'a>(start: Node<'a>, number: u8, others: &[Manager<'a>]) -> Finding<'a> {
    let own = start.port(0).or(start.port(number));
    let named = own.and_then(|port| NodePort::by_lid(start.graph, port.info()?.sm_lid()));
    let mut clauses = vec!["no master subnet manager was found".to_owned()];
    clauses.extend(others.iter().map(|(port, state)| match state {
        Ok(state) => format!("the manager on {} is in state {state}", port.name()),
        Err(failure) => format!("the manager on {} gives no SMInfo: {failure}", port.name()),
    }));
    clauses.extend(named.map(|port| format!("the last master was on {}", port.name())));
    let plural = "subnets have no master subnet manager";
    Finding::of_node(FindingKind::NoMaster, start, clauses.join("; "), plural).with_other(named)
}

fn several_masters<'a>(masters: &[Manager<'a>]) -> Option<Finding<'a>> {
    let &[(first, _), (second, _), ..] = masters else { return None };
    let places = words::listed(masters.iter().map(|(port, _)| format!("on {}", port.name())));
    let sentence = format!("{} master subnet managers run: {places}", masters.len());
    let plural = "subnets have several master subnet managers";
    let finding = Finding::of_port(FindingKind::SeveralMasters, first, sentence, plural);
    Some(finding.with_other(Some(second)))
}

/// A standby manager that hangs would not take over.
fn mute((port, state): Manager<'_>) -> Option<Finding<'_>> {
    let failure = state.err()?;
    let sentence = format!("the subnet manager on {} gives no SMInfo: {failure}", port.name());
    let plural = "subnet managers give no SMInfo";
    Some(Finding::of_node(FindingKind::BadAnswer, port.node(), sentence, plural))
}
