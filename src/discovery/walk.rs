//! Builds the graph, one answer at a time, in first-in, first-out order.
//!
//! That order alone decides the result: which route a node gets, where it stands in the lists, and
//! where a limit on hops cuts in. The walk takes its answers from the survey, which mostly has
//! them already, and waits when the next one has not come.

use std::collections::VecDeque;

use super::graph::{Block, Graph, NodeFacts, NodeIndex, PortIndex};
use super::options::Options;
use super::problem::Problem;
use super::survey::{Query, QuestionId, Survey, Topic, is_cable_port, is_entrance};
use super::{chassis, speed};
use crate::wire::attribute::{NodeInfo, PortInfo, SwitchInfo};
use crate::wire::field::IB_PORT_LOCAL_PORT_F;
use crate::wire::{Destination, Guid, NodeType, PhysicalState, Route};

/// What the walk tells as it goes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Event<'a> {
    /// A probe has arrived at this port of the graph.
    Arrived {
        graph: &'a Graph,
        port: PortIndex,
        destination: Destination,
        is_new: bool,
    },
    /// The port of this GUID has been read a second time.
    ReadAgain(Guid),
    Problem(&'a Problem),
}

/// A question whose answer is still to be taken, and the node that it is about.
#[derive(Clone, Copy, Debug)]
struct Step {
    query: Query,
    node: NodeIndex,
}

pub(super) struct Walk {
    pub(super) survey: Survey,
    options: Options,
    steps: VecDeque<Step>,
    graph: Graph,
    problems: Vec<Problem>,
}

type Observer<'a> = &'a mut dyn FnMut(Event<'_>);

impl Walk {
    pub(super) fn new(options: &Options) -> Self {
        let mut survey = Survey::new(options.clone());
        let query = survey.ask(QuestionId::START, Topic::Start, options.start_route());
        let steps = [Step { query, node: NodeIndex::FIRST }].into();
        let (options, graph) = (options.clone(), Graph::default());
        Self { survey, options, steps, graph, problems: Vec::new() }
    }

    pub(super) fn is_done(&self) -> bool {
        self.steps.is_empty()
    }

    pub(super) fn finish(self) -> (Graph, Vec<Problem>) {
        let mut graph = self.graph;
        graph.hops += self.options.start_route().ports().len() as u32;
        chassis::number_front_ports(&mut graph);
        (graph, self.problems)
    }

    /// Takes steps until one has to wait.
    pub(super) fn advance(&mut self, observer: Observer<'_>) {
        while let Some(&step) = self.steps.front() {
            let Some(outcome) = self.survey.outcome(step.query.id) else { return };
            let topic = step.query.question.topic;
            match outcome {
                Ok(data) if topic.is_probe() => {
                    let Some(about) = self.identify(&step, &data.into()) else { return };
                    self.arrive(&step, about, data.into(), observer);
                }
                Ok(data) => self.take(&step, data, observer),
                Err(failure) => {
                    let destination = self.options.destination(step.query.route);
                    let (attribute, modifier) = topic.attribute();
                    let problem = Problem::Query { destination, attribute, modifier, failure };
                    self.report(problem, observer);
                }
            }
            // The way onward does not depend on whether a link runs at FDR10.
            if let Topic::ExtendedPortInfo(number) = topic {
                self.leave(&step, number, observer);
            }
            self.steps.pop_front();
            self.graph.queries += 1;
        }
    }

    fn ask(&mut self, node: NodeIndex, about: QuestionId, topic: Topic, route: Route) {
        self.steps.push_back(Step { query: self.survey.ask(about, topic, route), node });
    }

    /// Asks more about the node of `step`, by the same route.
    fn ask_more(&mut self, step: &Step, topic: Topic) {
        self.ask(step.node, step.query.question.about, topic, step.query.route);
    }

    fn report(&mut self, problem: Problem, observer: Observer<'_>) {
        observer(Event::Problem(&problem));
        self.problems.push(problem);
    }

    /// The probe under which to ask about the node that `step` has reached. `None` means to wait.
    ///
    /// The survey may have come to a switch through another cable first. Its answers serve only if
    /// a probe back through our cable shows that it is the same switch, and no twin of it.
    fn identify(&mut self, step: &Step, info: &NodeInfo) -> Option<QuestionId> {
        let (own, port) = (step.query.id, info.local_port());
        let is_new_switch =
            info.node_type() == NodeType::Switch && self.graph.node_by_guid(info.guid()).is_none();
        let earlier = self.survey.switch(info.guid()).filter(|&(probe, _)| probe != own);
        let earlier = earlier.filter(|_| is_new_switch && is_cable_port(info, port));
        let way_back = earlier.and_then(|(probe, route)| Some((probe, route.then(port)?)));
        let (Some((probe, route)), Topic::Beyond(exit)) = (way_back, step.query.question.topic)
        else {
            return Some(own);
        };
        let back = self.survey.ask(probe, Topic::Beyond(port), route).id;
        let is_same = self.survey.outcome(back)?.map(NodeInfo::from).is_ok_and(|behind| {
            (behind.guid(), behind.local_port()) == (self.graph[step.node].facts.guid, exit)
        });
        Some(if is_same { probe } else { own })
    }

    /// Takes the NodeInfo that a probe has brought.
    fn arrive(&mut self, step: &Step, about: QuestionId, info: NodeInfo, observer: Observer<'_>) {
        let (guid, number, route) = (info.guid(), info.local_port(), step.query.route);
        let (destination, is_switch) =
            (self.options.destination(route), info.node_type() == NodeType::Switch);
        let exit = match step.query.question.topic {
            Topic::Beyond(exit) | Topic::Behind(exit) => self.graph[step.node].port(exit),
            _ => None,
        };
        let is_plausible =
            is_cable_port(&info, number) || (is_switch && exit.is_none() && number == 0);
        if !is_plausible {
            self.report(Problem::WrongPort { destination, guid, port: number }, observer);
            // A switch's own probes will find its cables.
            if !is_switch {
                return;
            }
        }
        let known = self.graph.node_by_guid(guid);
        if let Some(twin) = known.filter(|&known| self.is_twin(known, &info, exit)) {
            return self.report_twin(twin, destination, observer);
        }
        let port_guid = info.port_guid();
        let node =
            known.unwrap_or_else(|| self.graph.add_node(NodeFacts::new(info), Some(destination)));
        self.graph.start.get_or_insert((node, if is_plausible { number } else { 0 }));
        if let Some(port) = self.graph.add_port(node, number).filter(|_| is_plausible) {
            self.graph[port].facts.guid = port_guid;
            let is_new = known.is_none();
            observer(Event::Arrived { graph: &self.graph, port, destination, is_new });
            exit.into_iter().for_each(|exit| self.link(exit, port, observer));
        }
        if known.is_none() {
            self.ask(node, about, Topic::Description, route);
            if is_switch {
                self.ask(node, about, Topic::SwitchInfo, route);
                self.ask(node, about, Topic::PortInfo(0), route);
            }
        }
        if !is_switch {
            self.ask(node, about, Topic::PortInfo(number), route);
        }
    }

    /// Whether the node that was reached through `exit` cannot be the known one of its GUID: it is
    /// of another make, or that one has another cable in the port.
    fn is_twin(&self, known: NodeIndex, info: &NodeInfo, exit: Option<PortIndex>) -> bool {
        let make = |info: &NodeInfo| (info.node_type(), info.port_count(), info.system_guid());
        let cable = self.graph[known].port(info.local_port()).zip(exit);
        make(info) != make(&self.graph[known].facts.info)
            || cable.is_some_and(|(port, exit)| self.other_peer(port, exit).is_some())
    }

    /// The peer that `port` is known to have, if that is not `expected`.
    fn other_peer(&self, port: PortIndex, expected: PortIndex) -> Option<PortIndex> {
        let peer = self.graph[port].peer.filter(|&peer| peer != expected)?;
        // The cable of a distant adapter at the start is a guess, which later probes overrule.
        let start = self.graph.start.filter(|_| self.starts_at_distant_adapter());
        let guessed = start.and_then(|(node, number)| self.graph[node].port(number));
        guessed.is_none_or(|guessed| ![port, peer, expected].contains(&guessed)).then_some(peer)
    }

    fn starts_at_distant_adapter(&self) -> bool {
        self.options.start_route().ports().len() > 1
            && !self.graph[NodeIndex::FIRST].facts.is_switch()
    }

    /// Joins `exit` to the port that a probe through it has reached. If another port was taken
    /// for its peer, that one's cable leads to a twin.
    fn link(&mut self, exit: PortIndex, port: PortIndex, observer: Observer<'_>) {
        if let Some(misled) = self.other_peer(exit, port) {
            let (neighbour, number) = (self.graph[misled].node, self.graph[misled].facts.number);
            let route = self.destination_of(neighbour).route().copied().unwrap_or_default();
            let second = self.options.destination(route.then(number).unwrap_or(route));
            self.report_twin(self.graph[exit].node, second, observer);
        }
        self.graph.link(exit, port);
    }

    fn report_twin(&mut self, node: NodeIndex, second: Destination, observer: Observer<'_>) {
        let (guid, first) = (self.graph[node].facts.guid, self.destination_of(node));
        self.report(Problem::DuplicateGuid { guid, first, second }, observer);
    }

    fn destination_of(&self, node: NodeIndex) -> Destination {
        debug_assert!(self.graph[node].destination.is_some(), "a probe has found each node");
        self.graph[node].destination.unwrap_or(self.options.start)
    }

    /// Takes an attribute of a node that is in the graph.
    fn take(&mut self, step: &Step, data: Block, observer: Observer<'_>) {
        let node = &mut self.graph[step.node];
        match step.query.question.topic {
            Topic::Description => node.facts.description = data.into(),
            Topic::SwitchInfo => {
                node.facts.switch_info = SwitchInfo::from(data);
                node.facts.enhanced_port0 = node.facts.switch_info.enhanced_port0();
            }
            Topic::PortInfo(number) => self.take_port_info(step, number, data, observer),
            Topic::ExtendedPortInfo(number) => {
                if let Some(port) = node.port(number) {
                    self.graph[port].extended_info = Some(data.into());
                }
            }
            Topic::Start | Topic::Beyond(_) | Topic::Behind(_) => {}
        }
    }

    fn take_port_info(&mut self, step: &Step, number: u8, mut data: Block, observer: Observer<'_>) {
        let Some(port) = self.graph.add_port(step.node, number) else {
            return debug_assert!(false, "only ports that exist are asked about");
        };
        let node = &mut self.graph[step.node].facts;
        let (is_switch, port_count) = (node.is_switch(), node.port_count);
        let surveyed: Option<NodeInfo> = self.survey.answer(step.query.question.about);
        // Through the survey's cable, the switch has named another local port than through ours.
        if is_switch && surveyed.is_some_and(|other| other.local_port() != node.info.local_port()) {
            IB_PORT_LOCAL_PORT_F.write(&mut data, node.info.local_port().into());
        }
        let info = PortInfo::from(data);
        if number == 0 {
            (node.lid, node.lmc) = (info.lid(), info.lmc());
        }
        let address = if is_switch { (node.lid, node.lmc) } else { (info.lid(), info.lmc()) };
        let facts = &mut self.graph[port].facts;
        ((facts.lid, facts.lmc), facts.info) = (address, info);
        if !self.graph.mark_read(port) {
            observer(Event::ReadAgain(self.graph[port].facts.guid));
        }
        self.graph.claim_lids(port);

        if self.options.asks_for_fdr10 && self.may_be_fdr10(port) {
            self.ask_more(step, Topic::ExtendedPortInfo(number));
        } else {
            self.leave(step, number, observer);
        }
        if number == 0 {
            (1..=port_count).for_each(|number| self.ask_more(step, Topic::PortInfo(number)));
        }
    }

    fn may_be_fdr10(&self, port: PortIndex) -> bool {
        let node = &self.graph[self.graph[port].node];
        let capabilities = &self.graph[node.port(0).unwrap_or(port)].facts.info;
        speed::may_be_fdr10(&node.facts.info, capabilities, &self.graph[port].facts.info)
    }

    /// Probes through a port that has been read, if it leads on.
    fn leave(&mut self, step: &Step, number: u8, observer: Observer<'_>) {
        let (node, Query { question, route, .. }) = (&self.graph[step.node], step.query);
        let port = node.port(number).map(|port| &self.graph[port].facts.info);
        let Some(port) = port.filter(|port| port.physical_state() == PhysicalState::LinkUp) else {
            return;
        };
        if number == 0 || !self.options.allows(self.graph.hops) {
            return;
        }
        let is_start = self.graph.start == Some((step.node, number));
        if is_start && self.starts_at_distant_adapter() {
            let behind = route.ports().split_last().and_then(|(_, ports)| Route::new(ports));
            self.graph.hops += 1;
            return self.ask(
                step.node,
                question.about,
                Topic::Behind(number),
                behind.unwrap_or(route),
            );
        }
        let forwards = if node.facts.is_switch() {
            is_start || !is_entrance(&node.facts.info, number, port)
        } else {
            // An adapter sends what its own host gives it, and forwards nothing.
            question.about == QuestionId::START && self.options.start.lid().is_none()
        };
        match route.then(number) {
            Some(onward) if forwards => {
                if self.options.depth(&onward) > self.graph.hops {
                    self.graph.hops += 1;
                }
                self.ask(step.node, question.about, Topic::Beyond(number), onward);
            }
            None if forwards => {
                let destination = self.options.destination(route);
                self.report(Problem::TooFar { destination, port: number }, observer);
            }
            _ => {}
        }
    }
}
