//! Reading the counters of many ports at once.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::Instant;

use super::counter::CounterValues;
use super::sources::{Capabilities, Source};
use crate::client::fault::{Cause, Fault, good_reply};
use crate::client::job::{Job, Step, Tag};
use crate::client::timing::Timing;
use crate::engine::{Completion, Event, Failure, Request};
use crate::wire::attribute::ClassPortInfo;
use crate::wire::attribute::Layout;
use crate::wire::field::IB_PC_PORT_SELECT_F;
use crate::wire::packet::Mad;
use crate::wire::umad::Address;
use crate::wire::{Gid, class, method};

/// What a port counts between its reading and its reset is lost, so the reset must not wait behind
/// a whole switch's ports.
const PORTS_BETWEEN_READ_AND_RESET: usize = 4;

/// What to read beyond the usual counters, and whether to reset them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CounterOptions {
    discard_details: bool,
    error_details: bool,
    reset: bool,
}

impl CounterOptions {
    /// The usual counters, left as they are.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also reads why packets were discarded, where a node tells.
    #[must_use]
    pub fn discard_details(self, discard_details: bool) -> Self {
        Self { discard_details, ..self }
    }

    /// Also reads why packets were received with errors, where a node tells.
    #[must_use]
    pub fn error_details(self, error_details: bool) -> Self {
        Self { error_details, ..self }
    }

    /// Resets a port's counters once all of them have been read. What it counts in between is lost.
    #[must_use]
    pub fn reset(self, reset: bool) -> Self {
        Self { reset, ..self }
    }

    fn wants(self, source: Source) -> bool {
        match source {
            Source::Extended | Source::Basic => true,
            Source::DiscardDetails => self.discard_details,
            Source::ErrorDetails => self.error_details,
        }
    }
}

/// What came of one port.
#[derive(Default)]
pub struct Outcome {
    pub values: CounterValues,
    /// Why the port could not be read. Its values then count for nothing, and nothing was reset.
    pub fault: Option<Box<Fault>>,
    pub reset_fault: Option<Box<Fault>>,
}

/// The ports to read, and the place for what comes of them.
pub(crate) trait Readout {
    type Output;

    fn count(&self) -> usize;

    /// A port's node and number. `None` if they are wrong, which is then its outcome.
    fn target(&mut self, index: usize) -> Option<(Address, u8)>;

    fn conclude(&mut self, index: usize, outcome: Outcome);

    fn finish(&mut self) -> Self::Output;
}

#[derive(Clone, Copy)]
enum Purpose {
    Capabilities { node: usize },
    Read { port: usize, source: Source },
    Reset { port: usize, source: Source, selection: u32 },
}

struct Query {
    purpose: Purpose,
    address: Address,
    port_number: u8,
}

impl Query {
    fn request(&self, timing: Timing) -> Request {
        let (method, attribute) = match self.purpose {
            Purpose::Capabilities { .. } => (method::GET, ClassPortInfo::ID),
            Purpose::Read { source, .. } => (method::GET, source.attribute()),
            Purpose::Reset { source, .. } => (method::SET, source.attribute()),
        };
        let mut mad = Mad::request(class::PERFORMANCE, method, attribute);
        IB_PC_PORT_SELECT_F.write(mad.data_mut(), self.port_number.into());
        if let Purpose::Reset { source, selection, .. } = self.purpose {
            source.select(mad.data_mut(), selection);
        }
        timing.request(mad, self.address)
    }
}

struct Node {
    /// Where the last redirect pointed.
    address: Address,
    capabilities: Capabilities,
    unstarted: VecDeque<usize>,
}

struct NodePort {
    /// Its place in the readout.
    index: usize,
    node: usize,
    number: u8,
    capabilities: Capabilities,
    /// How many of its requests are under way.
    pending: usize,
    /// The attributes that have been read, and the counters that came from each.
    read: Vec<(Source, u32)>,
    outcome: Outcome,
}

pub(crate) struct CounterReader<R> {
    readout: R,
    options: CounterOptions,
    timing: Timing,
    nodes: Vec<Node>,
    nodes_by_address: BTreeMap<(u16, Option<Gid>), usize>,
    ports: Vec<NodePort>,
    /// The places in the readout that have not been added, and the ports that it has not been given.
    unadded: Range<usize>,
    concluded: usize,
    queries: BTreeMap<Tag, Query>,
    unasked: Range<Tag>,
}

impl<R: Readout> Job for CounterReader<R> {
    type Output = R::Output;

    fn poll(&mut self, _now: Instant) -> Step<R::Output> {
        if let Some(tag) = self.unasked.next() {
            return Step::Ask(tag);
        }
        if let Some(index) = self.unadded.next() {
            if let Some((address, number)) = self.readout.target(index) {
                self.add(index, address, number);
            }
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
        self.queries.get(&tag).map(|query| query.request(self.timing))
    }

    fn handle(&mut self, tag: Tag, event: Event) {
        let Event::Done(completion) = event else { return };
        if let Some(query) = self.queries.remove(&tag) {
            self.take(query.purpose, &completion);
        }
    }
}

// Every index in a `Purpose`, a `Node` or a `NodePort` is that of an entry that `add` has pushed.
#[allow(clippy::indexing_slicing)]
impl<R: Readout> CounterReader<R> {
    pub(crate) fn new(readout: R, timing: Timing, options: CounterOptions) -> Self {
        Self {
            options,
            timing,
            nodes: Vec::new(),
            nodes_by_address: BTreeMap::new(),
            ports: Vec::with_capacity(readout.count()),
            unadded: 0..readout.count(),
            concluded: 0,
            queries: BTreeMap::new(),
            unasked: 0..0,
            readout,
        }
    }

    fn add(&mut self, index: usize, address: Address, number: u8) {
        let key = (address.lid, address.global_route.map(|route| route.gid));
        let node = *self.nodes_by_address.entry(key).or_insert(self.nodes.len());
        if node == self.nodes.len() {
            let (capabilities, unstarted) = Default::default();
            self.nodes.push(Node { address, capabilities, unstarted });
            self.submit(Purpose::Capabilities { node }, node, number);
        }
        self.nodes[node].unstarted.push_back(self.ports.len());
        let (capabilities, read, outcome) = Default::default();
        self.ports.push(NodePort { index, node, number, capabilities, pending: 0, read, outcome });
    }

    fn submit(&mut self, purpose: Purpose, node: usize, port_number: u8) {
        let query = Query { purpose, address: self.nodes[node].address, port_number };
        self.queries.insert(self.unasked.end, query);
        self.unasked.end += 1;
    }

    fn ask(&mut self, port: usize, purpose: Purpose) {
        self.ports[port].pending += 1;
        self.submit(purpose, self.ports[port].node, self.ports[port].number);
    }

    fn take(&mut self, purpose: Purpose, completion: &Completion) {
        let data = good_reply(completion).map(|reply| reply.mad.data());
        let index = match purpose {
            Purpose::Capabilities { node } => return self.take_capabilities(node, completion),
            Purpose::Read { port, source } => {
                self.take_counters(port, source, data);
                port
            }
            Purpose::Reset { port, .. } => {
                let outcome = &mut self.ports[port].outcome;
                outcome.reset_fault = outcome.reset_fault.take().or(data.err().map(Box::new));
                port
            }
        };
        let port = &mut self.ports[index];
        port.pending -= 1;
        if port.pending == 0 && self.options.reset && port.outcome.fault.is_none() {
            for (source, selection) in std::mem::take(&mut port.read) {
                self.ask(index, Purpose::Reset { port: index, source, selection });
            }
        }
        let NodePort { node, pending, .. } = self.ports[index];
        // The ports of a node that has gone silent fail together.
        if matches!(completion.result, Err(Failure::Timeout { .. })) {
            self.start_ports(node, usize::MAX);
        } else if pending == 0 {
            self.start_ports(node, 1);
        }
    }

    fn take_capabilities(&mut self, index: usize, completion: &Completion) {
        let node = &mut self.nodes[index];
        node.address = completion.request.address;
        match good_reply(completion) {
            Ok(reply) => {
                node.capabilities = Capabilities::new(&ClassPortInfo::read(reply.mad.data()))
            }
            // Every agent has PortCounters.
            Err(fault) if is_unsupported(&fault) => {}
            Err(fault) => {
                for port in node.unstarted.drain(..) {
                    self.ports[port].outcome.fault = Some(Box::new(fault));
                }
            }
        }
        let count = if self.options.reset { PORTS_BETWEEN_READ_AND_RESET } else { usize::MAX };
        self.start_ports(index, count);
    }

    fn start_ports(&mut self, node: usize, count: usize) {
        for _ in 0..count {
            let Some(port) = self.nodes[node].unstarted.pop_front() else { return };
            let capabilities = self.nodes[node].capabilities;
            self.ports[port].capabilities = capabilities;
            for source in Source::ALL {
                if self.options.wants(source) && capabilities.needs(source) {
                    self.ask(port, Purpose::Read { port, source });
                }
            }
        }
    }

    fn take_counters(&mut self, index: usize, source: Source, data: Result<&[u8], Fault>) {
        let port = &mut self.ports[index];
        match (data, source) {
            (Ok(data), _) => {
                let selection = port.capabilities.read(source, data, &mut port.outcome.values);
                port.read.push((source, selection));
            }
            (Err(fault), Source::Extended) if is_unsupported(&fault) => {
                port.capabilities = port.capabilities.without_extended();
                self.ask(index, Purpose::Read { port: index, source: Source::Basic });
            }
            (Err(fault), Source::DiscardDetails | Source::ErrorDetails)
                if is_unsupported(&fault) => {}
            (Err(fault), _) => drop(port.outcome.fault.get_or_insert_with(|| Box::new(fault))),
        }
    }
}

/// Whether the node has refused a request for good. Agents differ in the status that they give for
/// an attribute that they lack, and a wrong port number also fails PortCounters.
fn is_unsupported(fault: &Fault) -> bool {
    matches!(fault.cause, Cause::Status(status) if status.invalid_field() != Default::default())
}
