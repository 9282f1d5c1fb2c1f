//! What follows when no answer comes: a try becomes overdue, is found to be lost, and times out.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::RequestGroup;
use crate::engine::id::Id;
use crate::engine::limits::{Traffic, Window};
use crate::engine::line::LineKey;
use crate::engine::outcome::{RequestEvent, RequestFailure};
use crate::engine::patience::Verdict;
use crate::engine::received::Received;
use crate::engine::request::Target;
use crate::engine::sent::{Number, Role, SentTry, Stage};
use crate::engine::subnet::Subnet;

impl RequestGroup {
    /// Whether only the answer to a later try can show that this one is lost. Without another node to
    /// ask, an overdue try is taken to be lost, as that of a single call is.
    fn needs_evidence(&self, sent: &SentTry) -> bool {
        let key = self.requests.get(&sent.id).and_then(|own| own.line);
        let line = key.filter(|&key| key != LineKey::Unknown).and_then(|key| self.lines.get(&key));
        let has_other_nodes = line.map_or(1, |line| line.len()) < self.requests.len();
        has_other_nodes && !sent.is_cancelled && !self.window.is_serial()
    }

    /// Lets another request explore a cable, now that this one is overdue.
    fn leave_unknown_line(&mut self, id: Id) {
        let own = self.requests.get_mut(&id);
        let left = own.and_then(|own| own.line.take_if(|key| *key == LineKey::Unknown));
        self.change_line(left, |line| line.under_way -= 1);
    }

    pub(in crate::engine) fn on_overdue(
        &mut self,
        sent: &SentTry,
        subnet: &mut Subnet,
        now: Instant,
    ) {
        let SentTry { id, number, deadlines, .. } = *sent;
        self.leave_unknown_line(id);
        self.in_kernel -= usize::from(sent.is_cancelled);
        self.paths[id.path].fresh -= 1;
        if self.needs_evidence(sent) && !subnet.is_simulated {
            self.paths[id.path].overdue.insert(number, id);
        } else if deadlines.overdue < deadlines.timeout {
            self.on_lost(id, number, false, subnet, now);
        }
        // Losses are best found when an answer comes, since that try has made room for a copy in every
        // queue on the way. So they are looked for here only if no answer is expected.
        if self.paths[id.path].fresh == 0 {
            self.detect_losses(id.path, false, subnet, now);
        }
    }

    pub(super) fn detect_losses(
        &mut self,
        path: Traffic,
        was_outage: bool,
        subnet: &mut Subnet,
        now: Instant,
    ) {
        while let Some((number, id)) = self.paths[path].pop_lost() {
            self.on_lost(id, number, was_outage, subnet, now);
        }
    }

    /// A try has left its window. If it is still in flight, its request may get a copy.
    fn on_lost(
        &mut self,
        id: Id,
        number: Number,
        was_outage: bool,
        subnet: &mut Subnet,
        now: Instant,
    ) {
        let Some(own) = self.requests.get(&id).filter(|own| own.awaits(number)) else { return };
        // In a window that the program gave, a copy would keep its room until its timeout.
        let is_crowded =
            matches!(self.window, Window::Given(_)) && !self.ready[id.traffic].is_empty();
        let has_room = subnet.has_room_for_copy(id.traffic) && !self.is_full() && !is_crowded;
        match (own.tries.is_undecided, own.is_current(number)) {
            (false, _) if has_room && own.wants_copy() => self.resend(id, Role::Copy),
            (true, true) if was_outage => self.resend(id, Role::Regular),
            (true, true) => self.count_against_request(id, false, subnet, now),
            _ => {}
        }
    }

    /// A try's timeout has passed without the kernel's notice, as it does on every real kernel.
    pub(in crate::engine) fn on_late(&mut self, sent: &mut SentTry, now: Instant) {
        let own = self.requests.get(&sent.id).filter(|own| own.is_current(sent.number));
        sent.wait_for_notice(own.map_or(Duration::ZERO, |own| own.lateness));
        if own.is_some_and(|own| own.is_single_get()) {
            self.fail(sent.id, true, now);
        }
    }

    /// The kernel has sent its `notice` for a try, or should have by now.
    pub(in crate::engine) fn on_timeout(
        &mut self,
        sent: &SentTry,
        notice: Option<Box<Received>>,
        subnet: &mut Subnet,
        now: Instant,
    ) {
        let id = sent.id;
        self.leave_unknown_line(id);
        // A notice long before the timeout is a simulator's report that the try was dropped.
        let is_reported = sent.age(now) < sent.deadlines.timeout / 2;
        let needs_evidence = self.needs_evidence(sent) && !is_reported;
        let is_lost = self.paths[id.path].on_timeout(sent, needs_evidence);
        let Some(own) = self.awaiting(sent).filter(|own| own.is_current(sent.number)) else {
            return;
        };
        own.on_timeout(sent, notice.is_some(), now);
        let is_undecided = !is_lost && own.request.is_patient();
        own.tries.is_undecided = is_undecided;
        if let Some(notice) = notice {
            self.tell(id, RequestEvent::Discarded(notice));
        }
        if !is_lost {
            self.give_up_if_silent(id);
        }
        if !is_undecided {
            self.count_against_request(id, matches!(sent.stage, Stage::Late(_)), subnet, now);
        }
    }

    /// Counts the current try of a request as lost, and resends the request or fails it.
    fn count_against_request(
        &mut self,
        id: Id,
        notice_was_late: bool,
        subnet: &mut Subnet,
        now: Instant,
    ) {
        let Some(own) = self.requests.get_mut(&id) else { return };
        own.tries.lost += 1;
        // The extra time of a slow node has not helped, so its next try gets none.
        let round_trip = own.node.and_then(|node| subnet.answered.get_mut(&node));
        let has_answered = round_trip.map(|known| *known = Duration::ZERO).is_some()
            || matches!(own.request.target, Target::Identified { .. });
        let key = own.line.filter(|key| matches!(key, LineKey::Node(_)));
        let verdict = match key.and_then(|key| self.lines.get_mut(&key)) {
            Some(line) => line.silence.on_lost(own, line.len() - line.under_way, has_answered),
            None if own.has_tries_left() => Verdict::Resend(Role::Regular),
            None => Verdict::Fail,
        };
        if let Verdict::Resend(role) = verdict {
            // The last try leaves the window now, so that chosen tries are a timeout apart.
            let (last, _) = own.tries.current.unwrap_or_default();
            self.paths[id.path].overdue.remove(&last);
            return self.resend(id, role);
        }
        if let (Verdict::NodeSilent, Some(node)) = (verdict, own.node) {
            subnet.answered.remove(&node);
        }
        let request = own.request.clone();
        self.fail(id, notice_was_late, now);
        let line = key.filter(|_| verdict != Verdict::Fail).and_then(|key| self.lines.get(&key));
        let is_like =
            |id: &Id| self.requests.get(id).is_some_and(|own| own.request.is_like(&request));
        let alike =
            Vec::from_iter(line.into_iter().flat_map(|line| line.waiting()).filter(is_like));
        alike.into_iter().for_each(|id| self.fail(id, false, now));
    }

    fn fail(&mut self, id: Id, notice_was_late: bool, now: Instant) {
        let Some(own) = self.requests.get(&id) else { return };
        let (tries, elapsed) = (own.tries.sent, own.elapsed(now));
        self.finish(id, Err(RequestFailure::Timeout { tries, elapsed, notice_was_late }));
    }

    /// Once a path has been silent for too long for this request, it fails. So do all others on the
    /// path, unless they have longer timeouts.
    fn give_up_if_silent(&mut self, id: Id) {
        let path = &self.paths[id.path];
        let is_over = |other: &Id| {
            let own = self.requests.get(other).filter(|_| other.path == id.path);
            own.is_some_and(|own| path.silence.is_too_long(own, path.requests - 1))
        };
        if is_over(&id) {
            let failure = RequestFailure::SilentPath { silence: path.silence.length };
            let mut failing = BTreeSet::new();
            failing.extend(self.requests.keys().copied().filter(is_over));
            failing.into_iter().for_each(|id| self.finish(id, Err(failure)));
        }
    }
}
