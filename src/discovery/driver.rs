//! A discovery as a job on a port: it sends the survey's questions, and lets the walk go on.

use std::sync::Arc;

use super::graph::{Block, Graph};
use super::options::Options;
use super::problem::{Failure, Problem};
use super::survey::{Outcome, Query, QuestionId};
use super::walk::{Event, Walk};
use crate::client::fault::{Cause, Fault, good_reply};
use crate::client::timing::Timing;
use crate::client::{Job, Step};
use crate::engine::{self, Completion, Priority, Request, Tag, Target, Window};
use crate::host::keys::Keyring;
use crate::sys::wake::in_whole_ms;
use crate::wire::{Mad, Status, class, method};

/// Enough to keep several nodes busy, and few enough for a switch's buffers for SMPs.
const DEFAULT_WINDOW: usize = 8;

/// How many questions the walk asks, and answers it takes, in one poll: less than a round trip's
/// work. One late reply may have held up a whole fabric, and the port must be served meanwhile.
const SLICE: usize = 64;

pub(crate) struct Found {
    pub graph: Graph,
    pub problems: Vec<Problem>,
    /// Set if the discovery has given up because no node answered any more. The graph is then a part.
    pub silent_path: Option<Fault>,
}

/// What all SMPs of one discovery share.
pub(crate) struct Plan {
    options: Options,
    timing: Timing,
    m_key: u64,
    keys: Arc<Keyring>,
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
        let m_key = options.m_key.map_or(m_key, |own| own.0);
        Self { options, timing, m_key, keys: Arc::default(), local_lid }
    }

    /// Lets the discovery tell which silent nodes lacked their key. The port itself sends the keys.
    pub(crate) fn with_keys(self, keys: Arc<Keyring>) -> Self {
        Self { keys, ..self }
    }

    /// The window of a discovery that runs by itself.
    pub(crate) fn window(&self) -> Window {
        let given = self.options.window.map(|window| Window::Given(window.get()));
        given.unwrap_or(Window::Default(DEFAULT_WINDOW))
    }

    fn request(&self, query: &Query, target: Target) -> Request {
        let (attribute, modifier) = query.question.topic.attribute();
        let mad = Mad::request(class::SMP, method::GET, attribute);
        let mut mad = mad.with_modifier(modifier).with_key(self.m_key);
        let address = self.options.destination(query.way.route).aim_smp(&mut mad, self.local_lid);
        // Few probes to unknown nodes may be in flight, and all other questions follow from them.
        let priority = if target == Target::Unknown { Priority::Urgent } else { Priority::Normal };
        Request {
            target,
            priority,
            follows_redirects: false,
            reply_size: class::DATA_OFFSET + size_of::<Block>(),
            ..self.timing.request(mad, address)
        }
    }
}

/// A discovery that is under way. It owns all its memory, so dropping it at any point leaks none.
pub(crate) struct Discovery<O> {
    /// `None` once the result has been handed over.
    walk: Option<Walk>,
    plan: Plan,
    observer: O,
    /// Only the local port can make a discovery fail.
    fault: Option<Fault>,
    /// Once the path has gone silent, no further question is sent to wait for it again.
    silent_path: Option<Fault>,
}

impl<O: FnMut(Event<'_>)> Discovery<O> {
    pub(crate) fn new(plan: Plan, observer: O) -> Self {
        let walk = Some(Walk::new(&plan.options));
        Self { walk, plan, observer, fault: None, silent_path: None }
    }

    /// Takes the data of a reply, or the reason why there is none.
    pub(super) fn answer(&mut self, tag: Tag, outcome: Outcome) {
        if let Some(walk) = &mut self.walk {
            walk.survey.record(QuestionId(tag as u32), outcome);
        }
    }
}

impl<O: FnMut(Event<'_>)> Job for Discovery<O> {
    type Output = Result<Found, Fault>;

    fn poll(&mut self) -> Step<Self::Output> {
        if let Some(fault) = self.fault.take() {
            return Step::Done(Err(fault));
        }
        let Some(walk) = &mut self.walk else { return Step::Wait };
        let has_more = walk.advance(SLICE, &mut self.observer);
        // A probe comes a second time once its target is known. It keeps its tag, so that the new
        // request replaces the old one.
        if let Some(query) = walk.survey.poll_query() {
            if self.silent_path.is_some() {
                walk.survey.record(query.id, Err(Failure::SilentPath));
                return Step::Continue;
            }
            let request = self.plan.request(&query, walk.survey.target(query.question));
            return Step::Ask(query.id.0.into(), request);
        }
        // Even an SMP that the walk does not need is awaited, since a reply that comes after the
        // port is closed crashes ibsim's preload.
        match self.walk.take_if(|walk| walk.is_done() && walk.survey.is_done()) {
            Some(walk) => {
                let (graph, problems) = walk.finish();
                Step::Done(Ok(Found { graph, problems, silent_path: self.silent_path }))
            }
            None if has_more => Step::Continue,
            None => Step::Wait,
        }
    }

    fn handle(&mut self, tag: Tag, event: engine::RequestEvent) {
        let engine::RequestEvent::Done(completion) = event else { return };
        match outcome(&completion, &self.plan.keys) {
            Ok(outcome) => {
                if outcome == Err(Failure::SilentPath) {
                    self.silent_path = good_reply(&completion).err();
                }
                self.answer(tag, outcome);
            }
            Err(fault) => self.fault = Some(fault),
        }
    }

    /// One answer can lead to a hundred questions, and none of them needs to be the very next.
    fn keeps_window_full() -> bool {
        true
    }
}

/// What a node has made of an SMP, unless the local port has failed.
fn outcome(completion: &Completion, keys: &Keyring) -> Result<Outcome, Fault> {
    use engine::RequestFailure::{LongReply, ShortReply, SilentPath, Timeout};
    let Request { mad, address, .. } = &completion.request;
    Ok(match &completion.result {
        Ok(reply) if reply.mad.status() == Status::OK => {
            reply.mad.data().first_chunk().copied().ok_or(Failure::Malformed)
        }
        Ok(reply) => Err(Failure::Refused(reply.mad.status())),
        Err(Timeout { .. } | SilentPath { .. }) if keys.lacks_key(mad, address) => {
            Err(Failure::NoKey)
        }
        Err(Timeout { .. }) => Err(Failure::TimedOut),
        Err(SilentPath { .. }) => Err(Failure::SilentPath),
        Err(ShortReply { .. } | LongReply { .. }) => Err(Failure::Malformed),
        Err(failure) => {
            return Err(Fault::of_request(Cause::Request(*failure), &completion.request));
        }
    })
}
