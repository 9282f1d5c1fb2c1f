//! Reads the counters of many ports at once, and resets them.
//!
//! Each agent is first asked for its capabilities. All reads of its ports are then submitted
//! together, and the engine sends them one after another. A port's resets go ahead of the reads that
//! still wait, since what it counts between its read and its reset is lost.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use super::counter::CounterValues;
use super::options::CounterOptions;
use super::sources::{Capabilities, Source};
use crate::client::fault::{Cause, Fault, good_reply};
use crate::client::job::{Job, Step};
use crate::client::timing::Timing;
use crate::engine::{Completion, Map, Priority, Request, RequestEvent, Tag};
use crate::wire::attribute::{ClassPortInfo, Layout};
use crate::wire::field::IB_PC_PORT_SELECT_F;
use crate::wire::umad::Address;
use crate::wire::{Gid, Mad, class, method};

/// The port number that stands for all of a node's ports together.
const ALL_PORTS: u8 = 255;
/// No adapter has more ports than this.
const ADAPTER_PORTS: usize = 4;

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

/// A node's ports, whose resets can affect each other.
#[derive(Default)]
struct ResetScope {
    ports: Vec<usize>,
    numbers: BTreeSet<u8>,
    /// How many of the ports still have reads to come.
    unfinished: usize,
    /// Why a port's counts are still unread, so that all ports must not be reset together.
    unread: Option<Box<Fault>>,
}

impl ResetScope {
    /// Whether the reset of one entry may clear what another has yet to read. On an adapter, port 0
    /// is another name for one of its ports.
    fn has_overlap(&self) -> bool {
        self.numbers.len() < self.ports.len()
            || self.numbers.contains(&ALL_PORTS)
            || (self.numbers.contains(&0) && self.ports.len() <= ADAPTER_PORTS)
    }
}

/// A node's performance agent, as one address reaches it.
struct Pma {
    node: usize,
    /// Where the last redirect pointed.
    address: Address,
    /// The ports that wait for its capabilities.
    ports: Vec<usize>,
}

struct CountedPort {
    /// Its place in the readout.
    index: usize,
    agent: usize,
    number: u8,
    capabilities: Capabilities,
    /// How many of its reads have not ended.
    reads: usize,
    outcome: PortReading,
}

/// A request that is about to be submitted, or has not ended.
#[derive(Clone, Copy)]
struct Operation {
    port: usize,
    purpose: Purpose,
    priority: Priority,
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
    unasked: VecDeque<Operation>,
    asked: Map<Tag, Operation>,
    next_tag: Tag,
}

impl<R: Readout> Job for CounterReader<R> {
    type Output = R::Output;

    fn poll(&mut self) -> Step<R::Output> {
        if let Some(index) = self.unadded.next() {
            if let Some((address, number)) = self.readout.target(index) {
                self.add(index, address, number);
            }
            return Step::Continue;
        }
        if let Some(operation) = self.unasked.pop_front() {
            self.next_tag += 1;
            self.asked.insert(self.next_tag, operation);
            return Step::Ask(self.next_tag, self.request(operation));
        }
        if !self.asked.is_empty() {
            return Step::Wait;
        }
        let Some(port) = self.ports.get_mut(self.concluded) else {
            return Step::Done(self.readout.finish());
        };
        self.readout.conclude(port.index, std::mem::take(&mut port.outcome));
        self.concluded += 1;
        Step::Continue
    }

    fn handle(&mut self, tag: Tag, event: RequestEvent) {
        let RequestEvent::Done(completion) = event else { return };
        let Some(Operation { port, purpose, .. }) = self.asked.remove(&tag) else { return };
        let data = good_reply(&completion).map(|reply| reply.mad.data()).map_err(Box::new);
        match purpose {
            Purpose::Capabilities => self.take_capabilities(port, data, &completion),
            Purpose::Read(source) => self.take_counters(port, source, data),
            Purpose::Reset(_) => self.take_reset(port, data.err()),
        }
    }
}

/// The data of a reply, or why there is none.
type Data<'a> = Result<&'a [u8], Box<Fault>>;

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
            unasked: VecDeque::new(),
            asked: Map::default(),
            next_tag: 0,
            readout,
        }
    }

    fn add(&mut self, index: usize, address: Address, number: u8) {
        let port = self.ports.len();
        let gid = address.global_route.map(|route| route.gid).filter(|_| address.lid == 0);
        let node = *self.known_nodes.entry((address.lid, gid)).or_insert_with(|| {
            self.nodes.push(ResetScope::default());
            self.nodes.len() - 1
        });
        let agent = *self.known_agents.entry(address).or_insert_with(|| {
            let (purpose, priority) = (Purpose::Capabilities, Priority::Normal);
            self.unasked.push_back(Operation { port, purpose, priority });
            self.agents.push(Pma { node, address, ports: Vec::new() });
            self.agents.len() - 1
        });
        self.agents[agent].ports.push(port);
        let node = &mut self.nodes[node];
        node.ports.push(port);
        node.numbers.insert(number);
        node.unfinished += 1;
        let (capabilities, outcome) = Default::default();
        self.ports.push(CountedPort { index, agent, number, capabilities, reads: 0, outcome });
    }

    fn request(&self, Operation { port, purpose, priority }: Operation) -> Request {
        let port = &self.ports[port];
        let (method, attribute, number) = match purpose {
            Purpose::Capabilities => (method::GET, ClassPortInfo::ID, 0),
            Purpose::Read(source) => (method::GET, source.attribute(), port.number),
            Purpose::Reset(source) => (method::SET, source.attribute(), port.number),
        };
        let mut mad = Mad::request(class::PERFORMANCE, method, attribute).with_key(self.pm_key);
        IB_PC_PORT_SELECT_F.write(mad.data_mut(), number.into());
        if let Purpose::Reset(source) = purpose {
            port.capabilities.select(source, self.options, mad.data_mut());
        }
        Request { priority, ..self.timing.request(mad, self.agents[port.agent].address) }
    }

    fn take_capabilities(&mut self, port: usize, data: Data<'_>, completion: &Completion) {
        let agent = &mut self.agents[self.ports[port].agent];
        agent.address = completion.request.address;
        let capabilities = match data {
            Ok(data) => Ok(ClassPortInfo::read(data).into()),
            // Every agent has PortCounters, even if it will not say so.
            Err(fault) if is_unsupported(&fault) => Ok(Capabilities::default()),
            Err(fault) => Err(self.nodes[agent.node].unread.insert(fault).clone()),
        };
        for port in std::mem::take(&mut agent.ports) {
            match &capabilities {
                Ok(capabilities) => self.read(port, *capabilities),
                Err(fault) => self.ports[port].outcome.fault = Some(fault.clone()),
            }
            self.reset_once_read(port);
        }
    }

    fn read(&mut self, port: usize, capabilities: Capabilities) {
        self.ports[port].capabilities = capabilities;
        if self.ports[port].number == ALL_PORTS && !capabilities.sums_all_ports() {
            let purpose = Purpose::Read(Source::Basic);
            let unsent = self.request(Operation { port, purpose, priority: Priority::Normal });
            self.ports[port].outcome.fault =
                Some(Fault::of_request(Cause::NoSumOfPorts, &unsent).into());
            return;
        }
        // A detail may take its whole timeout, which must not pass between the counters and their reset.
        for source in Source::DETAILS.into_iter().chain(Source::COUNTERS) {
            if self.options.wants(source) && capabilities.needs(source) {
                self.ask(port, Purpose::Read(source), Priority::Normal);
            }
        }
    }

    fn ask(&mut self, port: usize, purpose: Purpose, priority: Priority) {
        self.ports[port].reads += usize::from(matches!(purpose, Purpose::Read(_)));
        self.unasked.push_back(Operation { port, purpose, priority });
    }

    fn take_counters(&mut self, index: usize, source: Source, data: Data<'_>) {
        let port = &mut self.ports[index];
        port.reads -= 1;
        match data {
            // Whatever becomes of a detail, the port's counters stand.
            data if Source::DETAILS.contains(&source) => {
                if let Some(data) = data.ok().filter(|data| source.is_genuine(data, port.number)) {
                    port.capabilities.read(source, data, &mut port.outcome.values);
                }
            }
            Ok(data) => port.capabilities.read(source, data, &mut port.outcome.values),
            Err(fault) if source == Source::Extended && is_unsupported(&fault) => {
                let has_asked_for_basic = port.capabilities.needs(Source::Basic);
                port.capabilities = port.capabilities.without_extended();
                if !has_asked_for_basic {
                    self.ask(index, Purpose::Read(Source::Basic), Priority::Urgent);
                }
            }
            Err(fault) => {
                if !is_unsupported(&fault) {
                    self.nodes[self.agents[port.agent].node].unread = Some(fault.clone());
                }
                port.outcome.fault.get_or_insert(fault);
            }
        }
        self.reset_once_read(index);
    }

    fn reset_once_read(&mut self, port: usize) {
        if self.ports[port].reads > 0 {
            return;
        }
        let node = &mut self.nodes[self.agents[self.ports[port].agent].node];
        node.unfinished -= 1;
        if !node.has_overlap() {
            self.reset(port);
        } else if node.unfinished == 0 {
            node.ports.clone().into_iter().for_each(|port| self.reset(port));
        }
    }

    fn reset(&mut self, index: usize) {
        let port = &mut self.ports[index];
        let needs_reset = |&source: &Source| {
            port.outcome.fault.is_none()
                && port.capabilities.needs_reset(source, &port.outcome.values, self.options)
        };
        let sources =
            Vec::from_iter(Source::COUNTERS.into_iter().chain(Source::DETAILS).filter(needs_reset));
        let unread = &self.nodes[self.agents[port.agent].node].unread;
        if port.number == ALL_PORTS && unread.is_some() && !sources.is_empty() {
            return port.outcome.reset_fault.clone_from(unread);
        }
        sources
            .into_iter()
            .for_each(|source| self.ask(index, Purpose::Reset(source), Priority::Urgent));
    }

    fn take_reset(&mut self, port: usize, fault: Option<Box<Fault>>) {
        let first = &mut self.ports[port].outcome.reset_fault;
        *first = first.take().or(fault);
    }
}

/// Whether the node has refused a request for good. Agents differ in the status that they give for
/// an attribute that they lack, and a wrong port number also fails PortCounters.
fn is_unsupported(fault: &Fault) -> bool {
    matches!(fault.cause, Cause::Status(status) if status.invalid_field() != Default::default())
}
