//! What follows when no answer comes: tries become overdue, are copied, and time out.

use std::time::{Duration, Instant};

use super::Engine;
use crate::engine::flight::{Flight, Number};
use crate::engine::id::Id;
use crate::engine::limits::{Service, Window};
use crate::engine::lines::Resend;
use crate::engine::request::{Event, Received, Schedule, Tid};
use crate::engine::tids::Key;
use crate::engine::timers::Timer;

impl Engine {
    /// When [`handle_timeout`](Self::handle_timeout) has work.
    pub(crate) fn poll_timeout(&self) -> Option<Instant> {
        self.timers.first().map(|(due, _)| due)
    }

    /// Runs the timers up to `now`. Every message that had come by then must have been handled.
    #[cold]
    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        while let Some((due, timer)) = self.timers.first().filter(|(due, _)| *due <= now) {
            self.timers.clear(due, timer);
            match timer {
                Timer::Try(key) => self.age(key, now),
                Timer::Copy(id) => self.consider_copy(id, now),
                Timer::Extra(stuck) => self.scheduler.wake(stuck),
                Timer::Failure { id, last, notice_was_late } => {
                    self.fail_unanswered(id, last, notice_was_late, now);
                }
                Timer::Lapse(id, number) => self.scheduler.release(id, number),
            }
        }
    }

    /// A short timeout leaves room for a few tries, whatever the round trips say.
    pub(super) fn overdue_after(&self, service: Service, timeout: Duration) -> Duration {
        self.round_trips.get(service).overdue().min(timeout / 4)
    }

    fn age(&mut self, key: Key, now: Instant) {
        let flight = self.flights.get_mut(&key);
        debug_assert!(flight.is_some(), "a timer has outlived its try");
        let Some(flight) = flight else { return };
        let (id, age) = (flight.id, now.duration_since(flight.sent));
        if flight.on_path.is_some_and(|stay| age >= stay.overdue_after) {
            self.scheduler.overdue_on_path(flight);
        }
        if let Some(stay) = &mut flight.at_node {
            // The node may have turned out to be slow since the try was sent.
            stay.overdue_after = stay.overdue_after.max(self.slow_agents.overdue(id.node));
        }
        let is_overdue = flight.at_node.is_some_and(|stay| age >= stay.overdue_after);
        if is_overdue {
            self.scheduler.overdue_at_node(flight);
        }
        flight.is_late = age >= flight.timeout;
        if flight.expiry() <= now {
            return self.time_out(key, None, now);
        }
        let Flight { number, is_late, .. } = *flight;
        let is_current = flight.is_current();
        self.timers.set(flight.plan_stage(), Timer::Try(key));
        let Some(transaction) = self.active.get(&id).filter(|_| is_current) else { return };
        if is_late && transaction.is_brief() && transaction.has_made_its_tries() {
            self.give_up(id, number, true, now);
        } else if is_overdue && number == transaction.first_try {
            self.consider_copy(id, now);
        }
    }

    fn consider_copy(&mut self, id: Id, now: Instant) {
        self.call_off_resend(id);
        let both = self.active.get(&id).zip(self.scheduler.group(id.group));
        let Some((transaction, group)) = both.filter(|(own, _)| own.allows_copy_at(now)) else {
            return;
        };
        // A copy would hold its place in a given window for a timeout, so others come first there.
        let is_crowded = matches!(group.window, Window::Given(_))
            && (!group.has_place() || group.lines.next(id.node.service()).is_some());
        let tries_made = transaction.tries_made;
        if !is_crowded && self.is_copy_welcome(id, now) {
            self.resend(id, Resend::Copy, Some(Event::Retrying { tries_made }));
        } else {
            self.skip_copy(id, now);
        }
    }

    pub(super) fn is_copy_welcome(&self, id: Id, now: Instant) -> bool {
        let (Some(transaction), service) = (self.active.get(&id), id.node.service()) else {
            return false;
        };
        let slowness = self.slow_agents.overdue(id.node);
        if transaction.regular.is_some_and(|(_, sent)| now < sent + slowness) {
            return false;
        }
        if transaction.is_brief() {
            // Further copies are for a port that has seen answers.
            if !transaction.has_made_its_tries() || !self.round_trips.get(service).is_measured() {
                return !transaction.has_made_its_tries();
            }
        }
        // Half of the allowance is kept for first copies, which are the likeliest to be answered.
        let share = if transaction.copies == 0 { 1 } else { 2 };
        *self.scheduler.copies.get(service) < service.copy_limit() / share
    }

    pub(super) fn skip_copy(&mut self, id: Id, now: Instant) {
        if let Some(transaction) = self.active.get_mut(&id) {
            transaction.back_offs += 1;
        }
        self.plan_copy(id, now);
    }

    #[cold]
    pub(super) fn plan_copy(&mut self, id: Id, now: Instant) {
        let Some(timeout) = self.active.get(&id).map(|own| own.request.timeout()) else { return };
        let first =
            self.overdue_after(id.node.service(), timeout).max(self.slow_agents.overdue(id.node));
        let Some(transaction) = self.active.get_mut(&id) else { return };
        let due = now + transaction.copy_interval(first);
        if transaction.allows_copy_at(due) {
            self.timers.set(*transaction.next_copy.insert(due), Timer::Copy(id));
        }
    }

    /// The kernel has sent its `notice` for a try, or should have by now.
    #[cold]
    pub(super) fn time_out(&mut self, key: Key, notice: Option<Received>, now: Instant) {
        if !self.flights.get(&key).is_some_and(|own| own.is_current()) {
            self.drop_try(key);
            return;
        }
        let Some(flight) = self.land(key, false) else { return };
        let (id, number) = (flight.id, flight.number);
        self.tids.retire(key);
        let Some(transaction) = self.active.get_mut(&id) else { return };
        // Without a notice, the kernel may still hold the TID.
        transaction.request.tid = if notice.is_some() { Tid::Used } else { Tid::Fresh };
        transaction.spend_grace(now.duration_since(flight.sent).saturating_sub(flight.timeout));
        let (tries_made, is_over) = (transaction.tries_made, transaction.has_made_its_tries());
        let may_have_unread_reply = notice.is_some() && transaction.copies > 0;
        if let Some(notice) = notice {
            self.emit(id, Event::Discarded(notice));
        }
        if !is_over || self.grant_last_chance(id) {
            self.resend(id, Resend::After(number), Some(Event::Retrying { tries_made }));
            // Its driver may not be running, and other groups may be waiting for the node.
            self.timers.set(now + flight.timeout, Timer::Lapse(id, number));
        } else if may_have_unread_reply {
            // Timers run only once the device has been read empty.
            self.timers
                .set(now, Timer::Failure { id, last: number, notice_was_late: flight.is_late });
        } else {
            self.fail_unanswered(id, number, flight.is_late, now);
        }
    }

    /// Fails a request whose `last` try the kernel has let go of, unless it has got on since.
    fn fail_unanswered(&mut self, id: Id, last: Number, notice_was_late: bool, now: Instant) {
        if self.active.get(&id).is_some_and(|transaction| transaction.ends_with(last)) {
            self.give_up(id, last, notice_was_late, now);
        }
        self.scheduler.release(id, last);
    }

    /// Where packets get lost, or the node has answered before, silence may not be what it seems. A
    /// persistent request then gets one more timeout, in a window that starts again from one.
    fn grant_last_chance(&mut self, id: Id) -> bool {
        let both = self.active.get_mut(&id).zip(self.scheduler.group(id.group));
        let Some((transaction, group)) = both else { return false };
        let congestion = &mut group.path(id.node.service()).congestion;
        let is_granted = transaction.schedule() == Schedule::Persistent
            && (congestion.has_seen_loss() || !id.node.is_unknown())
            && transaction.take_last_chance();
        if is_granted && congestion.has_seen_loss() {
            congestion.shrink_to(1, self.last_sent);
        }
        is_granted
    }

    /// Fails a request whose `last` regular try has had its time.
    fn give_up(&mut self, id: Id, last: Number, notice_was_late: bool, now: Instant) {
        let (is_path_silent, is_node_silent) = self.scheduler.holds(id, last);
        let both = self.active.get(&id).zip(self.scheduler.group(id.group));
        let Some((transaction, group)) = both else { return };
        if is_node_silent {
            group.lines.give_up(id.node, transaction.request.question(), group.submitted);
        }
        // Another request takes its place, or a dead path would take ever so long to report.
        if is_path_silent {
            group.path(id.node.service()).gate.allow_extra();
        }
        self.slow_agents.forget(id.node);
        self.finish(id, Err(transaction.timeout(notice_was_late, now)));
    }
}
