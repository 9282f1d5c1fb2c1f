//! Asks everything that the walk is likely to need, as early as it can, and keeps the answers.
//!
//! The survey applies the rules to replies in the order in which they come, so a silent node delays
//! no question to another. It has no say in the result. The walk builds that, and adds any question
//! that the survey has not foreseen.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use super::graph::Block;
use super::options::Options;
use super::problem::Failure;
use super::rules::{Topic, Visit, Way};
use crate::engine::{Map, Target};
use crate::wire::Guid;
use crate::wire::attribute::{NodeInfo, PortInfo};
use crate::wire::id::is_unicast;

pub(super) type Outcome = Result<Block, Failure>;

/// A question that has been asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct QuestionId(pub(super) u32);

impl QuestionId {
    /// The probe of the start, which is asked first.
    pub(super) const START: Self = Self(0);
}

/// A topic, and the node that it is about. Two nodes may share a GUID, so a node is known by the
/// probe that it answered.
#[derive(Clone, Copy, Debug)]
pub(super) struct Question {
    pub(super) about: QuestionId,
    pub(super) topic: Topic,
}

/// A question, with its id and the way that its SMP takes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Query {
    pub(super) id: QuestionId,
    pub(super) question: Question,
    pub(super) way: Way,
}

/// How far a question has come.
#[derive(Clone, Copy)]
enum QuestionState {
    Open(Way),
    Ended(Outcome),
}

pub(super) struct Survey {
    options: Options,
    /// The questions, by id.
    asked: Vec<(Question, QuestionState)>,
    /// By the probe that has found a node, the questions about that node. One table of all questions
    /// would hold up an event loop whenever it grew.
    ids: Map<QuestionId, BTreeMap<Topic, QuestionId>>,
    /// The probe that first reached each switch, and its way.
    switches: BTreeMap<Guid, (QuestionId, Way)>,
    /// By a switch's GUID and port, the node whose probe has come in there.
    neighbours: BTreeMap<(Guid, u8), Guid>,
    unsent: VecDeque<QuestionId>,
    /// How many questions have an outcome.
    ended: usize,
}

impl Survey {
    pub(super) fn new(options: Options) -> Self {
        let (asked, ids, switches, neighbours, unsent) = Default::default();
        Self { options, asked, ids, switches, neighbours, unsent, ended: 0 }
    }

    /// Queues a question about the node at the end of `way`, unless it has been asked before. `None`
    /// if a directed route cannot be that long.
    pub(super) fn ask(&mut self, about: QuestionId, way: Way, topic: Topic) -> Option<Query> {
        let (question, way) = (Question { about, topic }, way.of(topic)?);
        let new = QuestionId(self.asked.len() as u32);
        let id = *self.ids.entry(about).or_default().entry(topic).or_insert(new);
        if id == new {
            self.asked.push((question, QuestionState::Open(way)));
            self.unsent.push_back(id);
        }
        Some(Query { id, question, way })
    }

    /// The id of a question, if it has been asked.
    fn id(&self, about: QuestionId, topic: Topic) -> Option<QuestionId> {
        self.ids.get(&about)?.get(&topic).copied()
    }

    /// The query of a question that has no outcome yet.
    fn open_query(&self, id: QuestionId) -> Option<Query> {
        let (question, QuestionState::Open(way)) = *self.asked.get(id.0 as usize)? else {
            return None;
        };
        Some(Query { id, question, way })
    }

    pub(super) fn is_done(&self) -> bool {
        self.ended == self.asked.len()
    }

    /// The next question to send. A probe that is still unanswered is given a second time if it
    /// becomes known which node will answer it.
    pub(super) fn poll_query(&mut self) -> Option<Query> {
        loop {
            let id = self.unsent.pop_front()?;
            if let Some(query) = self.open_query(id) {
                return Some(query);
            }
        }
    }

    /// The node that will answer a question, as far as that is known.
    pub(super) fn target(&self, Question { about, topic }: Question) -> Target {
        let guid = self.answer::<NodeInfo>(about).and_then(|node| match topic {
            Topic::Beyond(port) => self.neighbours.get(&(node.guid(), port)).copied(),
            _ if topic.is_probe() => None,
            _ => Some(node.guid()),
        });
        let Some(guid) = guid else { return Target::Unknown };
        let port0 = self.switch(guid).and_then(|(probe, _)| self.port0(probe));
        Target::Identified {
            guid,
            lid: port0.map(|port| port.lid()).filter(|&lid| is_unicast(lid)),
        }
    }

    /// Whether a probe from the other end has come through the cable that this probe follows.
    pub(super) fn knows_other_end(&self, probe: Question) -> bool {
        self.target(probe) != Target::Unknown
    }

    /// The PortInfo of port 0 of the switch that this probe has found.
    fn port0(&self, about: QuestionId) -> Option<PortInfo> {
        self.answer(self.id(about, Topic::PortInfo(0))?)
    }

    pub(super) fn outcome(&self, id: QuestionId) -> Option<Outcome> {
        let (_, QuestionState::Ended(outcome)) = *self.asked.get(id.0 as usize)? else {
            return None;
        };
        Some(outcome)
    }

    /// The attribute that answered a question.
    fn answer<A: From<Block>>(&self, id: QuestionId) -> Option<A> {
        self.outcome(id)?.ok().map(A::from)
    }

    /// What a probe has found.
    pub(super) fn visit(&self, probe: QuestionId) -> Option<Visit> {
        Some(Visit { probe: self.asked.get(probe.0 as usize)?.0.topic, node: self.answer(probe)? })
    }

    /// The probe by which the survey knows the switch of this GUID, and that probe's way.
    pub(super) fn switch(&self, guid: Guid) -> Option<(QuestionId, Way)> {
        self.switches.get(&guid).copied()
    }

    /// Keeps a question's first outcome, and asks what follows from it.
    pub(super) fn record(&mut self, id: QuestionId, outcome: Outcome) {
        let (Some(query), Some((_, state))) =
            (&self.open_query(id), self.asked.get_mut(id.0 as usize))
        else {
            return;
        };
        *state = QuestionState::Ended(outcome);
        self.ended += 1;
        match (query.question.topic, outcome) {
            (topic, Ok(_)) if topic.is_probe() => self.follow_node(query),
            (Topic::PortInfo(number), Ok(data)) => self.follow_port(query, number, &data.into()),
            (topic, Ok(data)) => {
                if let Some(next) = topic.next_block(&self.options, &data) {
                    self.ask(query.question.about, query.way, next);
                }
            }
            (_, Err(_)) => {}
        }
    }

    fn follow_node(&mut self, &Query { id, question, way }: &Query) {
        let Some(visit) = self.visit(id) else { return };
        // Reading a switch twice would be costly. An adapter takes two SMPs, so it is read each time.
        let is_new = !visit.is_switch()
            || self.switches.entry(visit.node.guid()).or_insert((id, way)).0 == id;
        if visit.is_switch() && matches!(question.topic, Topic::Beyond(_)) {
            self.note_cable(question.about, &visit.node);
        }
        // PortInfo is last in the list, but is asked first because the next probes depend on it.
        for topic in visit.first_topics(&self.options, is_new).into_iter().rev() {
            self.ask(id, way, topic);
        }
        // The engine waits longer for a silent node that has more requests, so a switch is given all
        // of them now. Each switch starts at another port. Otherwise all leaves, which are wired
        // alike, would probe the same spine at the same time.
        let ports = if is_new && visit.is_switch() { visit.node.port_count().into() } else { 0 };
        for offset in 0..ports {
            self.ask(id, way, Topic::PortInfo(((id.0 + offset) % ports + 1) as u8));
        }
    }

    /// Notes which node a probe back through this cable will reach. The engine lets only a few probes
    /// to unknown nodes be in flight, and this one need not be among them.
    fn note_cable(&mut self, from: QuestionId, switch: &NodeInfo) {
        let (Some(sender), Entry::Vacant(cable)) = (
            self.answer::<NodeInfo>(from),
            self.neighbours.entry((switch.guid(), switch.local_port())),
        ) else {
            return;
        };
        cable.insert(sender.guid());
        let back = Topic::Beyond(switch.local_port());
        self.unsent.extend(self.switch(switch.guid()).and_then(|(about, _)| self.id(about, back)));
    }

    fn follow_port(&mut self, &Query { question, way, .. }: &Query, number: u8, port: &PortInfo) {
        let about = question.about;
        let Some(visit) = self.visit(about) else { return };
        let port0 = self.port0(about);
        let mut topics = visit.further_topics(&self.options, number, port, port0.as_ref());
        topics.extend(visit.probe_through(&self.options, number, port).filter(|&probe| {
            way.of(probe).is_some_and(|onward| self.options.allows(onward.depth()))
        }));
        for topic in topics {
            self.ask(about, way, topic);
        }
    }
}
