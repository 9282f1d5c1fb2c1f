//! Reading the counters of many ports at once.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::counter::CounterValues;
use super::options::CounterOptions;
use super::schedule::{ALL_PORTS, Rounds, Stage};
use super::sources::{Capabilities, Source};
use crate::client::fault::{Cause, Fault, good_reply};
use crate::client::job::{Job, Step, Tag};
use crate::client::timing::Timing;
use crate::engine::{Completion, Event, Request};
use crate::wire::attribute::{ClassPortInfo, Layout};
use crate::wire::field::IB_PC_PORT_SELECT_F;
use crate::wire::umad::Address;
use crate::wire::{Gid, Mad, class, method};

/// What came of one port.
#[derive(Default)]
pub(crate) struct PortReading {
    pub values: CounterValues,
    /// Why the port could not be read. Its values then count for nothing, and nothing was reset.
    pub fault: Option<Box<Fault>>,
    pub reset_fault: Option<Box<Fault>>,
}

/// The ports to read, and the place for what comes of them.
pub(crate) trait Readout {
    type Output;

    fn count(&self) -> usize;

    /// A port's node and number, asked for once and in order. `None` if they are wrong, which is then its outcome.
    fn target(&mut self, index: usize) -> Option<(Address, u8)>;

    fn conclude(&mut self, index: usize, outcome: PortReading);

    fn finish(&mut self) -> Self::Output;
}

#[derive(Clone, Copy)]
enum Purpose {
    Capabilities,
    Read(Source),
    Reset(Source),
}

/// The ports whose resets can affect each other.
struct ResetScope {
    schedule: Rounds,
    /// Why a port's counts are still unread, so that all ports must not be reset together.
    unread: Option<Box<Fault>>,
}

/// A node's performance agent, as one address reaches it.
struct Pma {
    node: usize,
    /// Where the last redirect pointed.
    address: Address,
    /// `None` until it has been asked.
    capabilities: Option<Result<Capabilities, Box<Fault>>>,
    /// For each detail of which a request has ended, whether any has had a reply.
    answers: BTreeMap<Source, bool>,
}

struct CountedPort {
    /// Its place in the readout.
    index: usize,
    agent: usize,
    number: u8,
    capabilities: Capabilities,
    outcome: PortReading,
}

pub(crate) struct CounterReader<R> {
    readout: R,
    options: CounterOptions,
    timing: Timing,
    pm_key: u64,
    nodes: Vec<ResetScope>,
    /// By LID, or on RoCE by GID.
    known_nodes: BTreeMap<(u16, Option<Gid>), usize>,
    agents: Vec<Pma>,
    known_agents: BTreeMap<Address, usize>,
    ports: Vec<CountedPort>,
    /// The places in the readout that have not been added, and the ports that it has been given.
    unadded: Range<usize>,
    concluded: usize,
    /// The nodes whose schedules may have something to do.
    ready: VecDeque<usize>,
    /// The port and the purpose of each request that has not ended.
    queries: BTreeMap<Tag, (usize, Purpose)>,
    unasked: Range<Tag>,
}

impl<R: Readout> Job for CounterReader<R> {
    type Output = R::Output;

    fn poll(&mut self) -> Step<R::Output> {
        if let Some(tag) = self.unasked.next() {
            return Step::Ask(tag);
        }
        if let Some(index) = self.unadded.next() {
            if let Some((address, number)) = self.readout.target(index) {
                self.add(index, address, number);
            }
            return Step::Continue;
        }
        if let Some(node) = self.ready.pop_front() {
            self.advance(node);
            return Step::Continue;
        }
        if !self.queries.is_empty() {
            return Step::Wait;
        }
        let Some(port) = self.ports.get_mut(self.concluded) else {
            return Step::Done(self.readout.finish());
        };
        self.readout.conclude(port.index, std::mem::take(&mut port.outcome));
        self.concluded += 1;
        Step::Continue
    }

    fn request(&mut self, tag: Tag) -> Option<Request> {
        let &(port, purpose) = self.queries.get(&tag)?;
        let port = self.ports.get(port)?;
        let (method, attribute) = match purpose {
            Purpose::Capabilities => (method::GET, ClassPortInfo::ID),
            Purpose::Read(source) => (method::GET, source.attribute()),
            Purpose::Reset(source) => (method::SET, source.attribute()),
        };
        let mut mad = Mad::request(class::PERFORMANCE, method, attribute).with_key(self.pm_key);
        IB_PC_PORT_SELECT_F.write(mad.data_mut(), port.number.into());
        if let Purpose::Reset(source) = purpose {
            port.capabilities.select(source, mad.data_mut());
        }
        Some(self.timing.request(mad, self.agents.get(port.agent)?.address))
    }

    fn handle(&mut self, tag: Tag, event: Event) {
        let Event::Done(completion) = event else { return };
        if let Some((port, purpose)) = self.queries.remove(&tag) {
            self.take(port, purpose, &completion);
        }
    }
}

// Every index of a node, an agent or a port is that of an entry that `add` has pushed.
#[allow(clippy::indexing_slicing)]
impl<R: Readout> CounterReader<R> {
    pub(crate) fn new(readout: R, timing: Timing, pm_key: u64, options: CounterOptions) -> Self {
        Self {
            options,
            timing,
            pm_key,
            nodes: Vec::new(),
            known_nodes: BTreeMap::new(),
            agents: Vec::new(),
            known_agents: BTreeMap::new(),
            ports: Vec::with_capacity(readout.count()),
            unadded: 0..readout.count(),
            concluded: 0,
            ready: VecDeque::new(),
            queries: BTreeMap::new(),
            unasked: 0..0,
            readout,
        }
    }

    fn add(&mut self, index: usize, address: Address, number: u8) {
        let gid = address.global_route.map(|route| route.gid).filter(|_| address.lid == 0);
        let node = *self.known_nodes.entry((address.lid, gid)).or_insert_with(|| {
            self.ready.push_back(self.nodes.len());
            self.nodes
                .push(ResetScope { schedule: Rounds::new(self.options.resets()), unread: None });
            self.nodes.len() - 1
        });
        let agent = *self.known_agents.entry(address).or_insert_with(|| {
            self.agents.push(Pma { node, address, capabilities: None, answers: BTreeMap::new() });
            self.agents.len() - 1
        });
        self.nodes[node].schedule.add(self.ports.len(), number);
        let (capabilities, outcome) = Default::default();
        self.ports.push(CountedPort { index, agent, number, capabilities, outcome });
    }

    /// Takes one of the node's ports through its stage.
    fn advance(&mut self, node: usize) {
        let Some((stage, index)) = self.nodes[node].schedule.next() else { return };
        self.ready.push_front(node);
        let port = &mut self.ports[index];
        let agent = &mut self.agents[port.agent];
        match (stage, &agent.capabilities) {
            (_, None) => {
                // Every agent has PortCounters, even if it will not say so.
                agent.capabilities = Some(Ok(Capabilities::default()));
                self.ask(index, Purpose::Capabilities);
            }
            (Stage::Capabilities, _) => {}
            (_, Some(Err(fault))) => port.outcome.fault = Some(fault.clone()),
            _ if port.outcome.fault.is_some() => {}
            (Stage::Counters, &Some(Ok(capabilities))) => {
                port.capabilities = capabilities;
                self.read(index, Source::COUNTERS, capabilities);
            }
            (Stage::Details, &Some(Ok(capabilities))) => {
                self.read(index, Source::DETAILS, capabilities);
            }
            (Stage::Reset, _) => self.reset(index, node),
        }
    }

    fn read(&mut self, port: usize, sources: [Source; 2], capabilities: Capabilities) {
        for source in sources {
            let is_ignored =
                self.agents[self.ports[port].agent].answers.get(&source) == Some(&false);
            if self.options.wants(source) && capabilities.needs(source) && !is_ignored {
                self.ask(port, Purpose::Read(source));
            }
        }
    }

    fn reset(&mut self, index: usize, node: usize) {
        let (port, unread) = (&mut self.ports[index], &self.nodes[node].unread);
        if port.number == ALL_PORTS && unread.is_some() {
            port.outcome.reset_fault.clone_from(unread);
            return;
        }
        for source in Source::COUNTERS.into_iter().chain(Source::DETAILS) {
            let CountedPort { capabilities, outcome, .. } = &self.ports[index];
            if capabilities.shows_any(source, &outcome.values) {
                self.ask(index, Purpose::Reset(source));
            }
        }
    }

    fn ask(&mut self, port: usize, purpose: Purpose) {
        self.nodes[self.agents[self.ports[port].agent].node].schedule.request_made();
        self.queries.insert(self.unasked.end, (port, purpose));
        self.unasked.end += 1;
    }

    fn take(&mut self, index: usize, purpose: Purpose, completion: &Completion) {
        let port = &mut self.ports[index];
        let agent = &mut self.agents[port.agent];
        let node = &mut self.nodes[agent.node];
        node.schedule.request_ended();
        self.ready.push_back(agent.node);
        let data = good_reply(completion).map(|reply| reply.mad.data()).map_err(Box::new);
        let is_answered = completion.result.is_ok();
        match purpose {
            Purpose::Read(source) if Source::DETAILS.contains(&source) => {
                *agent.answers.entry(source).or_default() |= is_answered;
            }
            _ if !is_answered => node.schedule.fall_silent(),
            _ => {}
        }
        match (purpose, data) {
            (Purpose::Capabilities, data) => {
                agent.address = completion.request.address;
                match data {
                    Ok(data) => agent.capabilities = Some(Ok(ClassPortInfo::read(data).into())),
                    Err(fault) if is_unsupported(&fault) => {}
                    Err(fault) => {
                        node.unread = Some(fault.clone());
                        agent.capabilities = Some(Err(fault));
                    }
                }
            }
            // Whatever becomes of a detail, the port's counters stand.
            (Purpose::Read(source), data) if Source::DETAILS.contains(&source) => {
                if let Some(data) = data.ok().filter(|data| source.is_genuine(data, port.number)) {
                    port.capabilities.read(source, data, &mut port.outcome.values);
                }
            }
            (Purpose::Read(source), Ok(data)) => {
                port.capabilities.read(source, data, &mut port.outcome.values);
            }
            (Purpose::Read(Source::Extended), Err(fault)) if is_unsupported(&fault) => {
                port.capabilities = port.capabilities.without_extended();
                self.ask(index, Purpose::Read(Source::Basic));
            }
            (Purpose::Read(_), Err(fault)) => {
                if !is_unsupported(&fault) {
                    node.unread = Some(fault.clone());
                }
                port.outcome.fault.get_or_insert(fault);
            }
            (Purpose::Reset(_), data) => {
                port.outcome.reset_fault = port.outcome.reset_fault.take().or(data.err());
            }
        }
    }
}

/// Whether the node has refused a request for good. Agents differ in the status that they give for
/// an attribute that they lack, and a wrong port number also fails PortCounters.
fn is_unsupported(fault: &Fault) -> bool {
    matches!(fault.cause, Cause::Status(status) if status.invalid_field() != Default::default())
}
