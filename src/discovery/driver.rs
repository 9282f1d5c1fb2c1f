//! Runs a crawl on a port.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

use super::crawl::{Crawl, Get};
use super::graph::{Block, Graph};
use super::options::Options;
use super::problem::{Failure, Problem};
use super::survey::QuestionId;
use super::walk::Event;
use crate::client::fault::{Cause, Fault};
use crate::client::timing::Timing;
use crate::client::{Connection, Device, Job, Progress, Queue};
use crate::engine::{self, Completion, Id, Request, Target, Window};
use crate::sys::wake::in_whole_ms;
use crate::wire::{Status, class};

/// Enough to keep several nodes busy, and few enough for a switch's buffers for SMPs.
const DEFAULT_WINDOW: usize = 8;

/// What all SMPs of one discovery share.
pub(crate) struct Plan {
    options: Options,
    timing: Timing,
    m_key: u64,
    local_lid: u16,
}

impl Plan {
    /// `timing` and `m_key` hold where the options are silent. `local_lid` is the way back for
    /// routes that begin at a LID.
    pub(crate) fn new(options: Options, mut timing: Timing, m_key: u64, local_lid: u16) -> Self {
        if options.timeout.is_some() {
            timing.timeout_ms = in_whole_ms(options.timeout).max(1).unsigned_abs();
        }
        timing.tries = options.tries.map_or(timing.tries, u32::from);
        Self { m_key: options.m_key.unwrap_or(m_key), options, timing, local_lid }
    }
}

struct Smp {
    get: Get,
    plan: Arc<Plan>,
}

impl Job for Smp {
    type Error = Infallible;

    fn request(&self) -> Result<Request, Infallible> {
        let Plan { options, timing, m_key, local_lid } = &*self.plan;
        let (mad, address) = self.get.packet(options, *m_key, *local_lid);
        Ok(Request {
            target: self.get.node.map_or(Target::Unknown, |guid| Target::Node(guid.0)),
            follows_redirects: false,
            reply_size: class::DATA_OFFSET + size_of::<Block>(),
            ..timing.request(mad, address)
        })
    }
}

/// A discovery that is under way. It owns all its memory, so dropping it at any point leaks none.
pub(crate) struct Discovery<D: Device> {
    crawl: Crawl,
    queue: Queue<D, Smp>,
    /// The jobs that a Get may still replace.
    probes: HashMap<QuestionId, Id>,
    plan: Arc<Plan>,
}

impl<D: Device> Discovery<D> {
    pub(crate) fn new(connection: Arc<Connection<D>>, plan: Plan) -> Self {
        let given = plan.options.window.map(|window| Window::Given(window.get()));
        let queue = Queue::new(connection, given.unwrap_or(Window::Default(DEFAULT_WINDOW)));
        Self {
            crawl: Crawl::new(&plan.options),
            queue,
            probes: HashMap::new(),
            plan: Arc::new(plan),
        }
    }

    /// Blocks until the fabric is known. Only the local port can make it fail.
    pub(crate) fn run(&mut self, mut observer: impl FnMut(Event<'_>)) -> Result<(), Fault> {
        while !self.crawl.is_done() {
            while let Some(get) = self.crawl.poll_get() {
                self.submit(get);
            }
            let (get, outcome) = match self.queue.wait() {
                Some(Progress::Done { job, completion }) => (job.get, outcome(&completion)?),
                Some(Progress::Step(_)) => continue,
                Some(Progress::Refused { error, .. }) => match error {},
                None => break,
            };
            self.probes.remove(&get.id());
            self.crawl.handle(&get, outcome, &mut observer);
        }
        Ok(())
    }

    fn submit(&mut self, get: Get) {
        if let Some(replaced) = self.probes.remove(&get.id()) {
            self.queue.cancel(replaced);
        }
        let smp = Smp { get, plan: Arc::clone(&self.plan) };
        let Ok(job) = self.queue.submit(smp).map_err(|(_, never)| never);
        if get.node.is_none() {
            self.probes.insert(get.id(), job);
        }
    }

    /// The result of a [`run`](Self::run) that has succeeded.
    pub(crate) fn finish(self) -> (Graph, Vec<Problem>) {
        self.crawl.finish()
    }
}

/// What a node has made of an SMP, unless the local port has failed.
fn outcome(completion: &Completion) -> Result<Result<Block, Failure>, Fault> {
    use engine::Failure::{LongReply, ShortReply, Timeout};
    Ok(match &completion.result {
        Ok(reply) if reply.mad.status() == Status::OK => {
            reply.mad.data().first_chunk().copied().ok_or(Failure::Malformed)
        }
        Ok(reply) => Err(Failure::Refused(reply.mad.status())),
        Err(Timeout { .. }) => Err(Failure::TimedOut),
        Err(ShortReply { .. } | LongReply { .. }) => Err(Failure::Malformed),
        Err(failure) => {
            return Err(Fault::of_request(Cause::Request(*failure), &completion.request));
        }
    })
}
