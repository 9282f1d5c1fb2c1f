//! How long a silent node, or a silent path, is waited for.
//!
//! rdma-core asks one thing after another, and spends a timeout on each. It therefore outlasts a
//! silence of as many timeouts as it has requests. We wait just as long, up to a limit.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::request::Request;
use super::sent::{Number, Role, SentTry};
use super::transaction::Transaction;

/// The most timeouts that are added for requests that wait.
const MOST_PATIENCE: usize = 30;
/// A program may choose a single try, but one lost packet must not condemn its other requests.
const LEAST_TRIES: u32 = 3;

/// How many timeouts a silence may last while `waiting` other requests wait.
fn patience(request: &Request, waiting: usize) -> u32 {
    request.tries.max(LEAST_TRIES).saturating_add(waiting.min(MOST_PATIENCE) as u32)
}

/// What follows when a try has timed out and counts against its request.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Resend(Role),
    Fail,
    /// The node answers other requests, but ignores this attribute. Those that wait for it fail too.
    AttributeIgnored,
    /// The node answers nothing. The requests that wait for the same attribute fail too, and each
    /// other attribute gets one timeout.
    NodeSilent,
}

/// What one node has left unanswered.
#[derive(Default)]
pub(super) struct NodeSilence {
    last_answered: Number,
    /// The lost tries of the requests that have failed since that answer.
    lost: u32,
    /// The most requests that have waited since that answer.
    waiting: usize,
    /// The attributes for which a request has failed while the node answered others.
    ignored: BTreeSet<u16>,
}

impl NodeSilence {
    pub(super) fn on_answer(&mut self, number: Number, attribute: u16) {
        (self.last_answered, self.lost, self.waiting) = (self.last_answered.max(number), 0, 0);
        self.ignored.remove(&attribute);
    }

    /// Only a node that `has_answered` before is waited for beyond the request's own tries.
    pub(super) fn on_lost(
        &mut self,
        transaction: &mut Transaction,
        waiting: usize,
        has_answered: bool,
    ) -> Verdict {
        let is_alive = self.last_answered > transaction.tries.first;
        // If the node has only just come back, the request gets one more try.
        let was_alive = std::mem::replace(&mut transaction.tries.has_seen_node_alive, is_alive);
        let (request, has_tries_left) = (&transaction.request, transaction.has_tries_left());
        self.waiting = if has_answered { self.waiting.max(waiting) } else { 0 };
        let lost = self.lost.saturating_add(transaction.tries.lost);
        let is_silent = !is_alive && lost >= patience(request, self.waiting);
        let goes_on = if request.is_patient() && !was_alive { !is_silent } else { has_tries_left };
        if goes_on {
            let should_ping = !is_alive && !has_tries_left && request.is_cheap();
            Verdict::Resend(if should_ping { Role::Ping } else { Role::Regular })
        } else if is_alive {
            // The first failure may be due to the request's own port number.
            let is_first = self.ignored.insert(request.mad.attribute());
            if is_first { Verdict::Fail } else { Verdict::AttributeIgnored }
        } else {
            self.lost = lost;
            if is_silent { Verdict::NodeSilent } else { Verdict::Fail }
        }
    }
}

/// For how long a path has had tries in flight and no answer. The time in which a program does not
/// poll its queue, and so sends nothing, is left out.
#[derive(Default)]
pub(super) struct PathSilence {
    pub(super) length: Duration,
    counted_until: Option<Instant>,
}

impl PathSilence {
    pub(super) fn on_timeout(&mut self, SentTry { sent, deadlines, .. }: &SentTry) {
        let Some(sent) = *sent else { return };
        let start = self.counted_until.map_or(sent, |until| until.max(sent));
        let end = start.max(sent + deadlines.timeout);
        (self.length, self.counted_until) = (self.length + (end - start), Some(end));
    }

    /// Whether it is time to give up on a request, beside which `waiting` others wait.
    pub(super) fn is_too_long(
        &self,
        Transaction { request, .. }: &Transaction,
        waiting: usize,
    ) -> bool {
        self.length >= request.timeout().saturating_mul(patience(request, waiting))
    }
}
