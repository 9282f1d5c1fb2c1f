//! Discovery as a state machine: it hands out SMP Gets and takes their outcomes, in any order.

use super::graph::{Block, Graph};
use super::options::Options;
use super::problem::{Failure, Problem};
use super::survey::{Query, QuestionId};
use super::walk::{Observer, Walk};
use crate::wire::packet::Mad;
use crate::wire::umad::Address;
use crate::wire::{Guid, class, method};

/// How many questions the walk asks, and answers it takes, in one call: a few hundred microseconds.
const SLICE: usize = 512;

/// An SMP that the crawl wants sent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Get {
    query: Query,
    /// The node that will answer. A probe's is often not known.
    pub(super) node: Option<Guid>,
}

impl Get {
    pub(super) fn id(&self) -> QuestionId {
        self.query.id
    }

    /// `local_lid` is the way back for a route that begins at a LID.
    pub(super) fn packet(&self, options: &Options, key: u64, local_lid: u16) -> (Mad, Address) {
        let (attribute, modifier) = self.query.question.topic.attribute();
        let mad = Mad::request(class::SMP, method::GET, attribute);
        let mut mad = mad.with_modifier(modifier).with_key(key);
        let address = options.destination(self.query.way.route).aim_smp(&mut mad, local_lid);
        (mad, address)
    }
}

pub(super) struct Crawl(Walk);

impl Crawl {
    pub(super) fn new(options: &Options) -> Self {
        Self(Walk::new(options))
    }

    /// The next SMP to send. None of them waits for another, so all may be sent at once.
    ///
    /// A Get replaces an earlier one of the same id, whose node was not known then.
    pub(super) fn poll_get(&mut self) -> Option<Get> {
        let query = self.0.survey.poll_query()?;
        Some(Get { query, node: self.0.survey.target(query.question) })
    }

    /// Takes the data of the reply, or why there is none. It may lead to more Gets, and lets
    /// [`advance`](Self::advance) go on.
    pub(super) fn handle(&mut self, get: &Get, outcome: Result<Block, Failure>) {
        self.0.survey.record(&get.query, outcome);
    }

    /// Adds a bounded share of the outcomes to the result, and tells `observer` of them. One late
    /// reply may have held up a whole fabric.
    ///
    /// It returns whether to call it again without waiting for an outcome. It may lead to more Gets.
    pub(super) fn advance(&mut self, observer: Observer<'_>) -> bool {
        let limit = self.0.effort() + SLICE;
        while self.0.effort() < limit {
            if self.0.step(observer).is_none() {
                return false;
            }
        }
        true
    }

    /// Whether the result is whole, and every Get has had its outcome. A reply that comes after the
    /// port is closed crashes ibsim's preload, or hangs it.
    pub(super) fn is_done(&self) -> bool {
        self.0.is_done() && self.0.survey.is_done()
    }

    pub(super) fn finish(self) -> (Graph, Vec<Problem>) {
        debug_assert!(self.is_done());
        self.0.finish()
    }
}
