//! Asks everything that the walk is likely to need, as early as it can, and keeps the answers.
//!
//! The survey acts on replies in the order in which they come, so a silent node holds up nothing.
//! It decides nothing about the result: what it did not foresee, the walk asks for itself.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use super::graph::Block;
use super::options::Options;
use super::problem::Failure;
use super::speed;
use crate::wire::attribute::Layout;
use crate::wire::attribute::{NodeDescription, NodeInfo, PortInfo, SwitchInfo};
use crate::wire::{Guid, NodeType, PhysicalState, Route};

const MELLANOX_EXTENDED_PORT_INFO: u16 = 0xff90;

pub(super) type Outcome = Result<Block, Failure>;

/// A question that has been asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct QuestionId(pub(super) u32);

impl QuestionId {
    /// The probe of the start, which is asked first.
    pub(super) const START: Self = Self(0);
}

/// What to ask. The first three are probes: they ask whoever is there for its NodeInfo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Topic {
    Start,
    /// The node at the other end of this port's cable.
    Beyond(u8),
    /// The node before this one on its route, which is how to get on from a distant adapter.
    Behind(u8),
    Description,
    SwitchInfo,
    PortInfo(u8),
    ExtendedPortInfo(u8),
}

impl Topic {
    pub(super) fn is_probe(self) -> bool {
        matches!(self, Self::Start | Self::Beyond(_) | Self::Behind(_))
    }

    /// The attribute's id and modifier.
    pub(super) fn attribute(self) -> (u16, u32) {
        match self {
            Self::Start | Self::Beyond(_) | Self::Behind(_) => (NodeInfo::ID, 0),
            Self::Description => (NodeDescription::ID, 0),
            Self::SwitchInfo => (SwitchInfo::ID, 0),
            Self::PortInfo(port) => (PortInfo::ID, port.into()),
            Self::ExtendedPortInfo(port) => (MELLANOX_EXTENDED_PORT_INFO, port.into()),
        }
    }
}

/// A topic, and the node that it is about. Two nodes may share a GUID, so a node is known by the
/// probe that it answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Question {
    pub(super) about: QuestionId,
    pub(super) topic: Topic,
}

/// A question on its way.
#[derive(Clone, Copy, Debug)]
pub(super) struct Query {
    pub(super) id: QuestionId,
    pub(super) question: Question,
    pub(super) route: Route,
}

pub(super) struct Survey {
    options: Options,
    ids: HashMap<Question, QuestionId>,
    /// By id. `None` until the outcome is known.
    outcomes: Vec<Option<Outcome>>,
    /// The probe that first reached each switch, and its route.
    switches: HashMap<Guid, (QuestionId, Route)>,
    /// By a switch's GUID and port, the node whose probe has come in there.
    neighbours: HashMap<(Guid, u8), Guid>,
    unsent: VecDeque<Query>,
}

impl Survey {
    pub(super) fn new(options: Options) -> Self {
        let (ids, outcomes, switches, neighbours, unsent) = Default::default();
        Self { options, ids, outcomes, switches, neighbours, unsent }
    }

    /// Has a question sent along `route`, unless it has been asked before.
    pub(super) fn ask(&mut self, about: QuestionId, topic: Topic, route: Route) -> Query {
        let question = Question { about, topic };
        match self.ids.entry(question) {
            Entry::Occupied(asked) => Query { id: *asked.get(), question, route },
            Entry::Vacant(new) => {
                let id = *new.insert(QuestionId(self.outcomes.len() as u32));
                self.outcomes.push(None);
                self.unsent.push_back(Query { id, question, route });
                Query { id, question, route }
            }
        }
    }

    /// A probe comes a second time if its target becomes known while it has no outcome.
    pub(super) fn poll_query(&mut self) -> Option<Query> {
        self.unsent.pop_front()
    }

    /// The node that will answer a question, if that is known.
    pub(super) fn target(&self, Question { about, topic }: Question) -> Option<Guid> {
        let node = self.answer::<NodeInfo>(about)?.guid();
        match topic {
            Topic::Beyond(port) => self.neighbours.get(&(node, port)).copied(),
            _ if topic.is_probe() => None,
            _ => Some(node),
        }
    }

    pub(super) fn outcome(&self, id: QuestionId) -> Option<Outcome> {
        *self.outcomes.get(id.0 as usize)?
    }

    /// The attribute that answered a question.
    pub(super) fn answer<A: From<Block>>(&self, id: QuestionId) -> Option<A> {
        self.outcome(id)?.ok().map(A::from)
    }

    /// The probe by which the survey knows the switch of this GUID, and that probe's route.
    pub(super) fn switch(&self, guid: Guid) -> Option<(QuestionId, Route)> {
        self.switches.get(&guid).copied()
    }

    /// Keeps an outcome, and asks what follows from it.
    pub(super) fn record(&mut self, query: &Query, outcome: Outcome) {
        let place = self.outcomes.get_mut(query.id.0 as usize);
        debug_assert!(matches!(place, Some(None)), "a query ends once");
        place.into_iter().for_each(|place| *place = Some(outcome));
        match (query.question.topic, outcome) {
            (topic, Ok(data)) if topic.is_probe() => self.follow_node(query, &data.into()),
            (Topic::PortInfo(number), Ok(data)) => self.follow_port(query, number, &data.into()),
            _ => {}
        }
    }

    fn follow_node(&mut self, &Query { id, question, route }: &Query, node: &NodeInfo) {
        if node.node_type() != NodeType::Switch {
            if is_cable_port(node, node.local_port()) {
                self.ask(id, Topic::Description, route);
                self.ask(id, Topic::PortInfo(node.local_port()), route);
            }
            return;
        }
        if let Topic::Beyond(_) = question.topic {
            self.note_cable(question.about, node);
        }
        if let Entry::Vacant(new) = self.switches.entry(node.guid()) {
            new.insert((id, route));
            // Port 0 comes first here, because the way onward waits for it.
            for topic in [Topic::PortInfo(0), Topic::Description, Topic::SwitchInfo] {
                self.ask(id, topic, route);
            }
        }
    }

    /// Notes whom a probe back through this cable will reach, so that it need not wait with those
    /// whose targets are unknown.
    fn note_cable(&mut self, from: QuestionId, switch: &NodeInfo) {
        let (Some(sender), Entry::Vacant(cable)) = (
            self.answer::<NodeInfo>(from),
            self.neighbours.entry((switch.guid(), switch.local_port())),
        ) else {
            return;
        };
        cable.insert(sender.guid());
        let way_back = self.switch(switch.guid()).and_then(|(about, route)| {
            let question = Question { about, topic: Topic::Beyond(switch.local_port()) };
            Some(Query {
                id: *self.ids.get(&question)?,
                question,
                route: route.then(switch.local_port())?,
            })
        });
        self.unsent.extend(way_back.filter(|query| self.outcome(query.id).is_none()));
    }

    fn follow_port(&mut self, query: &Query, number: u8, port: &PortInfo) {
        let (about, route) = (query.question.about, query.route);
        let Some(node) = self.answer::<NodeInfo>(about) else {
            return debug_assert!(false, "only a node that answered is asked about");
        };
        let is_switch = node.node_type() == NodeType::Switch;
        if self.options.asks_for_fdr10 {
            let port0 = is_switch.then(|| self.ask(about, Topic::PortInfo(0), route).id);
            let port0: Option<PortInfo> = port0.and_then(|id| self.answer(id));
            if speed::may_be_fdr10(&node, port0.as_ref().unwrap_or(port), port) {
                self.ask(about, Topic::ExtendedPortInfo(number), route);
            }
        }
        if is_switch && number == 0 {
            // Switches that are wired alike start at different ports, so that their probes do not
            // all reach one neighbour at once.
            let (ports, count) = (1..=node.port_count(), usize::from(node.port_count()));
            for number in ports.cycle().skip(about.0 as usize % count.max(1)).take(count) {
                self.ask(about, Topic::PortInfo(number), route);
            }
        } else if is_switch && port.physical_state() == PhysicalState::LinkUp {
            let leads_back = about != QuestionId::START && is_entrance(&node, number, port);
            let onward = route.then(number).filter(|_| !leads_back);
            if let Some(onward) = onward.filter(|to| self.options.allows(self.options.depth(to))) {
                self.ask(about, Topic::Beyond(number), onward);
            }
        }
    }
}

/// Whether a node has such a port, with a socket for a cable.
pub(super) fn is_cable_port(node: &NodeInfo, number: u8) -> bool {
    (1..=node.port_count()).contains(&number)
}

/// Whether both attributes say that they were asked for through this port.
pub(super) fn is_entrance(node: &NodeInfo, number: u8, port: &PortInfo) -> bool {
    number == node.local_port() && number == port.local_port()
}
