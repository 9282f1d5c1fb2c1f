//! What an answer means for its request, and what it shows of the subnet.

use std::time::Instant;

use super::RequestGroup;
use crate::engine::answered_gets::AnsweredGet;
use crate::engine::line::LineKey;
use crate::engine::outcome::RequestEvent;
use crate::engine::received::Received;
use crate::engine::sent::{Role, SentTry};
use crate::engine::subnet::Subnet;
use crate::engine::transaction::{Meaning, Transaction};
use crate::wire::Status;

impl RequestGroup {
    /// Tells whether the reply was discarded, so that its TID must not be used again.
    pub(in crate::engine) fn on_reply(
        &mut self,
        sent: &SentTry,
        reply: Box<Received>,
        subnet: &mut Subnet,
        now: Instant,
    ) -> bool {
        let id = sent.id;
        let own = self.learn_from(sent, &reply, subnet, now);
        let is_local = own.as_ref().is_some_and(|own| own.request.is_local(subnet.local_lid));
        let meaning = own.map(|own| own.on_reply(sent.role, &reply, now));
        let is_discarded = matches!(meaning, Some(Meaning::Redirect(_) | Meaning::Fail(_)));
        match meaning {
            None => {}
            Some(Meaning::Reply) => self.finish(id, Ok(reply)),
            Some(Meaning::NodeIsAlive) => self.resend(id, Role::Regular),
            Some(Meaning::Redirect(request)) => {
                self.tell(id, RequestEvent::Discarded(reply));
                self.tell(id, RequestEvent::Redirected(request));
                self.plan(id, Role::Regular);
            }
            Some(Meaning::Fail(failure)) => {
                self.tell(id, RequestEvent::Discarded(reply));
                self.finish(id, Err(failure));
            }
        }
        let path = &mut self.paths[id.path];
        path.overdue.remove(&sent.number);
        if !is_local {
            // If even a probe went unanswered, the path was at fault and not the nodes.
            let was_outage = path.probes > 1;
            path.on_answer(sent);
            self.detect_losses(id.path, was_outage, subnet, now);
        }
        is_discarded
    }

    /// An answer tells its node's round trip, and whether the request's first try was dropped. It
    /// tells nothing unless a request awaits it, which is returned.
    fn learn_from(
        &mut self,
        sent: &SentTry,
        reply: &Received,
        subnet: &mut Subnet,
        now: Instant,
    ) -> Option<&mut Transaction> {
        let SentTry { id, number, role, .. } = *sent;
        let own = self.requests.get_mut(&id).filter(|own| own.awaits(number))?;
        let (request, first_try) = (&own.request, own.tries.first);
        let round_trip = sent.age(now).min(sent.deadlines.timeout);
        let is_quick = round_trip <= subnet.round_trips[id.traffic].usual();
        subnet.on_answer(id.traffic, own.node, round_trip);
        let line = own.line.and_then(|key| self.lines.get_mut(&key));
        if let (Some(LineKey::Node(node)), Some(line)) = (own.line, line) {
            line.silence.on_answer(number, reply.mad.attribute());
            let is_good = is_quick && role != Role::Ping && reply.mad.status() == Status::OK;
            if is_good && request.is_cheap() && !request.is_local(subnet.local_lid) {
                let (get, is_idle) =
                    (AnsweredGet { id, node, transmit: request.transmit() }, line.len() == 1);
                self.paths[id.path].answered_gets.add(get, is_idle);
            }
        }
        let congestion = &mut self.paths[id.path].congestion;
        if number == first_try {
            congestion.on_answer();
        } else if id.traffic.is_smp() && role != Role::Ping {
            congestion.on_loss(first_try, subnet.last_sent);
        }
        Some(own)
    }
}
