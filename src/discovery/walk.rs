//! Builds the graph, one answer at a time, in first-in, first-out order.
//!
//! That order alone decides the result: which route a node gets, where it stands in the lists, and
//! where a limit on hops cuts in. It is the order of rdma-core's libibnetdisc when its replies come
//! in turn, and is kept on purpose, so that tools print on this library what they print on that one.
//! The walk takes its answers from the survey, which mostly has them already, and waits when the
//! next one has not come.

use std::collections::VecDeque;

use super::chassis;
use super::graph::{Block, DeadEnd, Graph, NodeFacts, NodeIndex, PortIndex};
use super::options::Options;
use super::problem::{Failure, Problem};
use super::rules::{Topic, Visit, Way, is_cable_port};
use super::survey::{Query, QuestionId, Survey};
use super::view::NodePort;
use crate::wire::Destination;
use crate::wire::attribute::{NodeDescription, NodeInfo, PortInfo, SwitchInfo};
use crate::wire::field::IB_PORT_LOCAL_PORT_F;

/// What a discovery tells as it goes. The same subnet always gives the same events, in one order.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A probe has reached a port.
    #[non_exhaustive]
    Arrived {
        /// That port, in the fabric so far. Of a new node, only NodeInfo is known yet.
        port: NodePort<'a>,
        /// Where the probe went.
        destination: Destination,
        /// Whether the node has been reached for the first time.
        is_new: bool,
    },
    /// A port has given its PortInfo a second time, since it was reached twice.
    ReadAgain(NodePort<'a>),
    /// Discovery has met a problem, and goes on.
    Problem(&'a Problem),
}

/// A question whose answer is still to be taken, and the node that it is about.
#[derive(Clone, Copy, Debug)]
struct Step {
    query: Query,
    node: NodeIndex,
    /// If the question is about the twin of that node, the port whose cable leads to it.
    twin_at: Option<PortIndex>,
}

pub(super) struct Walk {
    pub(super) survey: Survey,
    options: Options,
    steps: VecDeque<Step>,
    graph: Graph,
    problems: Vec<Problem>,
}

pub(super) type Observer<'a> = &'a mut dyn FnMut(Event<'_>);

impl Walk {
    pub(super) fn new(options: &Options) -> Self {
        let (steps, graph, problems) = Default::default();
        let survey = Survey::new(options.clone());
        let mut walk = Self { survey, options: options.clone(), steps, graph, problems };
        walk.ask(NodeIndex::FIRST, QuestionId::START, Way::to_start(options), [Topic::Start]);
        walk
    }

    pub(super) fn is_done(&self) -> bool {
        self.steps.is_empty()
    }

    pub(super) fn finish(self) -> (Graph, Vec<Problem>) {
        let mut graph = self.graph;
        // The routes from a distant adapter do not go through it.
        let is_switch = graph.start.is_some_and(|(start, _)| graph[start].facts.is_switch());
        if is_switch || self.options.guesses_start_cable {
            graph.hops += self.options.start_route().ports().len() as u32;
        }
        chassis::number_front_ports(&mut graph);
        (graph, self.problems)
    }

    /// Takes the next answer. `None` if there is none left, or it has not come.
    pub(super) fn step(&mut self, observer: Observer<'_>) -> Option<()> {
        let step = *self.steps.front()?;
        let Query { id, question, .. } = step.query;
        match self.survey.outcome(id)? {
            outcome if step.twin_at.is_some() => self.describe_twin(&step, outcome.ok()),
            Ok(_) if question.topic.is_probe() => {
                let visit = self.survey.visit(id)?;
                let about = self.identify(&step, &visit)?;
                self.arrive(&step, about, &visit, observer);
            }
            Ok(data) => self.take(&step, data, observer),
            Err(failure) => self.fail(&step, failure, observer),
        }
        // The way onward does not depend on whether a link runs at FDR10.
        if let Topic::ExtendedPortInfo(number) = question.topic {
            self.leave(&step, number, observer);
        }
        self.steps.pop_front();
        self.graph.queries += 1;
        Some(())
    }

    /// The number of questions that have been asked, or answers taken: a measure of the work done.
    pub(super) fn effort(&self) -> usize {
        2 * self.graph.queries as usize + self.steps.len()
    }

    /// Asks about `node`, which the probe `about` has found at the end of `way`.
    fn ask(
        &mut self,
        node: NodeIndex,
        about: QuestionId,
        way: Way,
        topics: impl IntoIterator<Item = Topic>,
    ) {
        let queries = topics.into_iter().filter_map(|topic| self.survey.ask(about, way, topic));
        self.steps.extend(queries.map(|query| Step { query, node, twin_at: None }));
    }

    fn report(&mut self, problem: Problem, observer: Observer<'_>) {
        observer(Event::Problem(&problem));
        self.problems.push(problem);
    }

    /// Notes why a probe through `exit` has found no peer. The first probe has no exit.
    fn close(&mut self, exit: Option<PortIndex>, dead_end: DeadEnd) {
        if let Some(exit) = exit {
            self.graph[exit].dead_end = Some(dead_end.into());
        }
    }

    /// The port whose cable the probe of `step` follows.
    fn exit(&self, step: &Step) -> Option<PortIndex> {
        step.query.question.topic.exit().and_then(|exit| self.graph[step.node].port(exit))
    }

    fn fail(&mut self, step: &Step, failure: Failure, observer: Observer<'_>) {
        let topic = step.query.question.topic;
        let destination = self.options.destination(step.query.way.route);
        let (attribute, modifier) = topic.attribute();
        let problem = Problem::Query { destination, attribute, modifier, failure };
        self.close(self.exit(step), DeadEnd::Failed(failure));
        // A sound node may lack a vendor's attribute.
        if !topic.is_probe() && !matches!(topic, Topic::ExtendedPortInfo(_)) {
            self.graph[step.node].lapse.get_or_insert_with(|| problem.clone().into());
        }
        self.report(problem, observer);
    }

    /// The probe under which to ask about the node that `step` has reached. `None` means to wait.
    ///
    /// The survey may have come to a switch through another cable first. Its answers serve only if
    /// a probe back through our cable shows that it is the same switch, and no twin of it.
    fn identify(&mut self, step: &Step, visit: &Visit) -> Option<QuestionId> {
        let (own, guid, port) = (step.query.id, visit.node.guid(), visit.node.local_port());
        let is_new_switch = visit.is_switch() && self.graph.node_by_guid(guid).is_none();
        let earlier = self.survey.switch(guid).filter(|&(probe, _)| probe != own);
        let earlier = earlier.filter(|_| is_new_switch && is_cable_port(&visit.node, port));
        let (Some((probe, way)), Topic::Beyond(exit)) = (earlier, visit.probe) else {
            return Some(own);
        };
        let Some(back) = self.survey.ask(probe, way, Topic::Beyond(port)) else { return Some(own) };
        let is_same = self.survey.outcome(back.id)?.map(NodeInfo::from).is_ok_and(|behind| {
            (behind.guid(), behind.local_port()) == (self.graph[step.node].facts.guid, exit)
        });
        Some(if is_same { probe } else { own })
    }

    /// Takes the NodeInfo that a probe has brought.
    fn arrive(&mut self, step: &Step, about: QuestionId, visit: &Visit, observer: Observer<'_>) {
        let (info, way) = (&visit.node, step.query.way);
        let (guid, number) = (info.guid(), visit.arrival(&self.options));
        let destination = self.options.destination(way.route);
        let exit = self.exit(step);
        if matches!(visit.probe, Topic::Behind(_)) && self.options.guesses_start_cable {
            self.graph.guessed = exit;
        }
        let wrong_port = Some(Problem::WrongPort { destination, guid, port: number })
            .filter(|_| !visit.is_plausible(&self.options));
        if let Some(problem) = &wrong_port {
            self.report(problem.clone(), observer);
            // A switch's own probes will find its cables.
            if !visit.is_switch() {
                return self.close(exit, DeadEnd::WrongPort { guid, port: number });
            }
        }
        let known = self.graph.node_by_guid(guid);
        if let Some(node) = known.filter(|&known| self.is_twin(known, info, number, exit)) {
            self.report_twin(node, exit, visit.is_switch(), destination, observer);
            let query = self.survey.ask(step.query.id, way, Topic::Description);
            return self.steps.extend(query.map(|query| Step { query, node, twin_at: exit }));
        }
        let is_new = known.is_none();
        let node = known.unwrap_or_else(|| {
            self.graph.add_node(NodeFacts::new(info.clone()), Some(destination))
        });
        self.graph.start.get_or_insert((node, if wrong_port.is_none() { number } else { 0 }));
        let port = self.graph.add_port(node, number);
        if let Some(problem) = wrong_port {
            self.graph[node].lapse.get_or_insert(problem.into());
        } else if let Some(port) = port {
            self.graph[port].facts.guid = info.port_guid();
            observer(Event::Arrived {
                port: NodePort::new(&self.graph, port),
                destination,
                is_new,
            });
            exit.into_iter().for_each(|exit| self.link(exit, port, observer));
        }
        self.ask(node, about, way, visit.first_topics(&self.options, is_new));
    }

    /// Whether the node that was reached through `exit`, at its port `number`, cannot be the known
    /// one of its GUID: it is of another make, or that one has another cable in the port.
    fn is_twin(
        &self,
        known: NodeIndex,
        info: &NodeInfo,
        number: u8,
        exit: Option<PortIndex>,
    ) -> bool {
        let make = |info: &NodeInfo| (info.node_type(), info.port_count(), info.system_guid());
        let cable = self.graph[known].port(number).zip(exit);
        make(info) != make(&self.graph[known].facts.info)
            || cable.is_some_and(|(port, exit)| self.other_peer(port, exit).is_some())
    }

    /// The peer that `port` is known to have, if that is not `expected`.
    fn other_peer(&self, port: PortIndex, expected: PortIndex) -> Option<PortIndex> {
        let peer = self.graph[port].peer.filter(|&peer| peer != expected)?;
        // Later probes overrule a guess.
        let guessed = self.graph.guessed;
        guessed.is_none_or(|guessed| ![port, peer, expected].contains(&guessed)).then_some(peer)
    }

    /// Joins `exit` to the port that a probe through it has reached. If another port was taken
    /// for its peer, that one's cable leads to a twin.
    fn link(&mut self, exit: PortIndex, port: PortIndex, observer: Observer<'_>) {
        if let Some(misled) = self.other_peer(exit, port) {
            let (neighbour, number) = (self.graph[misled].node, self.graph[misled].facts.number);
            let route = self.destination_of(neighbour).route().copied().unwrap_or_default();
            let second = self.options.destination(route.then(number).unwrap_or(route));
            let of = self.graph[exit].node;
            self.report_twin(of, Some(misled), self.graph[of].facts.is_switch(), second, observer);
        }
        self.graph.link(exit, port);
    }

    /// Reports that the node at `second`, beyond `exit`, has the GUID of the node `of`.
    fn report_twin(
        &mut self,
        of: NodeIndex,
        exit: Option<PortIndex>,
        is_switch: bool,
        second: Destination,
        observer: Observer<'_>,
    ) {
        self.close(exit, DeadEnd::Twin { of, is_switch, description: NodeDescription::default() });
        let (guid, first) = (self.graph[of].facts.guid, self.destination_of(of));
        self.report(Problem::DuplicateGuid { guid, first, second }, observer);
    }

    /// A twin is left out, but its description tells an operator where to look.
    fn describe_twin(&mut self, step: &Step, data: Option<Block>) {
        let dead_end = step.twin_at.and_then(|exit| self.graph[exit].dead_end.as_deref_mut());
        if let (Some(DeadEnd::Twin { description, .. }), Some(data)) = (dead_end, data) {
            *description = data.into();
        }
    }

    fn destination_of(&self, node: NodeIndex) -> Destination {
        debug_assert!(self.graph[node].destination.is_some(), "a probe has found each node");
        self.graph[node].destination.unwrap_or(self.options.start)
    }

    /// The node of `step`, as the walk has come to it: the survey may have used another cable.
    fn visit(&self, step: &Step) -> Option<Visit> {
        let surveyed = self.survey.visit(step.query.question.about)?;
        Some(Visit { node: self.graph[step.node].facts.info.clone(), ..surveyed })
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
                    self.graph[port].extended_info = Some(Box::new(data.into()));
                }
            }
            Topic::Start | Topic::Beyond(_) | Topic::Behind(_) => {}
        }
    }

    fn take_port_info(&mut self, step: &Step, number: u8, mut data: Block, observer: Observer<'_>) {
        let Query { question, way, .. } = step.query;
        let (Some(port), Some(surveyed), Some(visit)) = (
            self.graph.add_port(step.node, number),
            self.survey.visit(question.about),
            self.visit(step),
        ) else {
            return debug_assert!(false, "only ports of nodes that answered are asked about");
        };
        // Through the survey's cable, the switch has named another local port than through ours.
        if visit.is_switch() && surveyed.node.local_port() != visit.node.local_port() {
            IB_PORT_LOCAL_PORT_F.write(&mut data, visit.node.local_port().into());
        }
        if !self.graph.set_port_info(port, PortInfo::from(data)) {
            observer(Event::ReadAgain(NodePort::new(&self.graph, port)));
        }
        let port0 = self.graph[step.node].port(0).map(|port0| &self.graph[port0].facts.info);
        let topics =
            visit.further_topics(&self.options, number, &self.graph[port].facts.info, port0);
        if !topics.contains(&Topic::ExtendedPortInfo(number)) {
            self.leave(step, number, observer);
        }
        self.ask(step.node, question.about, way, topics);
    }

    /// Probes through a port that has been read, if it leads on.
    fn leave(&mut self, step: &Step, number: u8, observer: Observer<'_>) {
        let Query { question, way, .. } = step.query;
        let port = self.graph[step.node].port(number);
        let probe = port.zip(self.visit(step)).and_then(|(port, visit)| {
            visit.probe_through(&self.options, number, &self.graph[port].facts.info)
        });
        // As in rdma-core, the limit cuts in once a probe has gone beyond it.
        let Some(probe) = probe.filter(|_| self.options.allows(self.graph.hops)) else { return };
        let Some(onward) = way.of(probe, &self.options) else {
            let destination = self.options.destination(way.route);
            self.close(port, DeadEnd::TooFar);
            return self.report(Problem::TooFar { destination, port: number }, observer);
        };
        if onward.depth() > self.graph.hops || probe == Topic::Behind(number) {
            self.graph.hops += 1;
        }
        self.ask(step.node, question.about, way, [probe]);
    }
}
