//! A crawl as a job on a port.

use std::collections::BTreeMap;

use super::crawl::{Crawl, Get};
use super::graph::{Block, Graph};
use super::options::Options;
use super::problem::{Failure, Problem};
use super::walk::Event;
use crate::client::fault::{Cause, Fault};
use crate::client::timing::Timing;
use crate::client::{Job, Step, Tag};
use crate::engine::{self, Completion, Request, Target, Window};
use crate::sys::wake::in_whole_ms;
use crate::wire::umad::Address;
use crate::wire::{Guid, Mad, Status, class};

/// Enough to keep several nodes busy, and few enough for a switch's buffers for SMPs.
const DEFAULT_WINDOW: usize = 8;

pub(crate) type Found = (Graph, Vec<Problem>);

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
        timing.are_tries_chosen |= options.tries.is_some();
        Self { m_key: options.m_key.unwrap_or(m_key), options, timing, local_lid }
    }

    /// The window of a discovery that runs by itself.
    pub(crate) fn window(&self) -> Window {
        let given = self.options.window.map(|window| Window::Given(window.get()));
        given.unwrap_or(Window::Default(DEFAULT_WINDOW))
    }
}

/// A discovery that is under way. It owns all its memory, so dropping it at any point leaks none.
pub(crate) struct Discovery<O> {
    /// Until the end.
    crawl: Option<Crawl>,
    gets: BTreeMap<Tag, Get>,
    plan: Plan,
    observer: O,
    /// Only the local port can make a discovery fail.
    fault: Option<Fault>,
}

impl<O: FnMut(Event<'_>)> Discovery<O> {
    pub(crate) fn new(plan: Plan, observer: O) -> Self {
        let crawl = Some(Crawl::new(&plan.options));
        Self { crawl, gets: BTreeMap::new(), plan, observer, fault: None }
    }

    /// Takes what a node has made of an SMP.
    pub(crate) fn answer(&mut self, tag: Tag, outcome: Result<Block, Failure>) {
        if let (Some(get), Some(crawl)) = (self.gets.remove(&tag), &mut self.crawl) {
            crawl.handle(&get, outcome);
        }
    }
}

impl<O: FnMut(Event<'_>)> Job for Discovery<O> {
    type Output = Result<Found, Fault>;

    fn poll(&mut self) -> Step<Self::Output> {
        if let Some(fault) = self.fault.take() {
            return Step::Done(Err(fault));
        }
        let has_more = self.crawl.as_mut().is_some_and(|crawl| crawl.advance(&mut self.observer));
        if let Some(crawl) = self.crawl.take_if(|crawl| crawl.is_done()) {
            return Step::Done(Ok(crawl.finish()));
        }
        let Some(get) = self.crawl.as_mut().and_then(Crawl::poll_get) else {
            return if has_more { Step::Continue } else { Step::Wait };
        };
        let tag = get.id().0.into();
        self.gets.insert(tag, get);
        Step::Ask(tag)
    }

    fn request(&mut self, tag: Tag) -> Option<Request> {
        let (get, Plan { options, timing, m_key, local_lid }) = (self.gets.get(&tag)?, &self.plan);
        let (mad, address) = get.packet(options, *m_key, *local_lid);
        Some(request(mad, address, get.node, *timing))
    }

    fn handle(&mut self, tag: Tag, event: engine::Event) {
        let engine::Event::Done(completion) = event else { return };
        match outcome(&completion) {
            Ok(outcome) => self.answer(tag, outcome),
            Err(fault) => self.fault = Some(fault),
        }
    }
}

/// One of a discovery's SMPs, to `node` if it is known which will answer.
pub(crate) fn request(mad: Mad, address: Address, node: Option<Guid>, timing: Timing) -> Request {
    Request {
        target: node.map_or(Target::Unknown, |guid| Target::Node(guid.0)),
        follows_redirects: false,
        reply_size: class::DATA_OFFSET + size_of::<Block>(),
        ..timing.persistent(timing.request(mad, address))
    }
}

/// What a node has made of an SMP, unless the local port has failed.
pub(crate) fn outcome(completion: &Completion) -> Result<Result<Block, Failure>, Fault> {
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
