//! The state machine that ties requests, limits, TIDs and timers together.

use std::collections::{BTreeSet, VecDeque};
use std::time::Instant;

use super::id::{ByGroup, GroupId, GroupIds, Id, Node};
use super::inbox::Inbox;
use super::limits::{ANSWERED_SOON, Service, Window};
use super::request::{Completion, Event, Failure, Received, Request, Tid, Transmit};
use super::scheduler::{Ending, Permit, Scheduler};
use super::silent::SilentAgents;
use super::table::Table;
use super::tids::{Key, Tids};
use super::transaction::{Next, Transaction};
use crate::sys::Errno;
use crate::wire::method;
use crate::wire::packet::Mad;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Its next try waits for its driver, or for room in the kernel.
    Unsent,
    /// Its driver is writing it. Another thread may read the reply meanwhile.
    Sending,
    Sent {
        timer: Instant,
    },
}

/// A request that has had its turn.
struct Active {
    transaction: Transaction,
    permit: Permit,
    phase: Phase,
    /// A cancelled try stays until it is answered or lost, since it still loads its node.
    is_cancelled: bool,
}

impl Active {
    fn key(&self) -> Key {
        Key::of(&self.transaction.request.mad)
    }
}

/// What a group's driver has to attend to.
#[derive(Default)]
struct Outbox {
    /// How many of the group's requests are active.
    active: usize,
    unsent: VecDeque<Id>,
    events: VecDeque<(Id, Event)>,
}

/// All requests of one port.
pub struct Engine {
    scheduler: Scheduler,
    outboxes: ByGroup<Outbox>,
    group_ids: GroupIds,
    active: Table<Id, Box<Active>>,
    by_key: Table<Key, Id>,
    timers: BTreeSet<(Instant, Id)>,
    tids: Tids,
    silent: SilentAgents,
    /// The messages that no request awaited.
    pub(crate) inbox: Inbox,
}

impl Engine {
    /// TIDs count up from `seed`, which must differ in processes that share a descriptor.
    pub fn new(seed: u32) -> Self {
        Self {
            scheduler: Scheduler::default(),
            outboxes: ByGroup::default(),
            group_ids: GroupIds::default(),
            active: Table::default(),
            by_key: Table::default(),
            timers: BTreeSet::new(),
            tids: Tids::new(seed),
            silent: SilentAgents::default(),
            inbox: Inbox::default(),
        }
    }

    pub fn open(&mut self, window: Window) -> GroupId {
        let group = self.group_ids.open();
        self.scheduler.open(group, window);
        self.outboxes.insert(group, Outbox::default());
        group
    }

    /// Cancels all of the group's requests, and forgets it.
    pub fn close(&mut self, group: GroupId) {
        let Some(outbox) = self.outboxes.remove(group) else { return };
        self.group_ids.close(group);
        self.scheduler.close(group);
        let own = self.active.keys().filter(|id| id.group == group).take(outbox.active);
        for id in own.collect::<Vec<_>>() {
            self.cancel_active(id);
        }
    }

    /// Puts a request in line, which costs a few words. Only its class and target are kept:
    /// [`poll_transmit`](Self::poll_transmit) asks for it again when its turn comes.
    pub fn submit(&mut self, group: GroupId, request: &Request) -> Id {
        let node = Node { target: request.target, service: Service::of(request.mad.class()) };
        let id = self.scheduler.submit(group, node);
        debug_assert!(id.is_some(), "the group is closed");
        id.unwrap_or(Id { group, serial: u64::MAX })
    }

    /// Ends a request whose `Done` has not been taken. It has no further event.
    pub fn cancel(&mut self, id: Id) {
        let Some(outbox) = self.outboxes.get_mut(id.group) else { return };
        let mut was_done = false;
        outbox.events.retain(|(owner, event)| {
            was_done |= *owner == id && matches!(event, Event::Done(_));
            *owner != id
        });
        if self.active.contains(id) {
            outbox.unsent.retain(|&unsent| unsent != id);
            self.cancel_active(id);
        } else if !was_done {
            self.scheduler.withdraw(id);
        }
    }

    fn cancel_active(&mut self, id: Id) {
        let Some(active) = self.active.get_mut(id) else { return };
        active.is_cancelled = true;
        match active.phase {
            Phase::Sent { .. } if active.permit.is_recent() => {}
            Phase::Sent { .. } => self.scheduler.leave_window(&mut active.permit),
            Phase::Unsent | Phase::Sending => self.fail(id, Failure::Closed),
        }
    }

    /// The group's next try, if the limits allow one. The driver sends it, and then calls
    /// [`handle_sent`](Self::handle_sent).
    ///
    /// `build` makes a request whose turn has come. If it gives `None`, the request is dropped
    /// without an event.
    pub fn poll_transmit(
        &mut self,
        group: GroupId,
        now: Instant,
        mut build: impl FnMut(Id) -> Option<Request>,
    ) -> Option<(Id, Transmit)> {
        let id = match self.outboxes.get_mut(group)?.unsent.pop_front() {
            Some(id) => id,
            None => loop {
                let permit = self.scheduler.next_turn(group)?;
                match build(permit.id) {
                    Some(request) => break self.activate(permit, request, now),
                    None => self.scheduler.finish(permit),
                }
            },
        };
        let Active { transaction, permit, phase, .. } = &mut **self.active.get_mut(id)?;
        let (class, is_retry) = (transaction.request.mad.class(), transaction.tries_made > 0);
        if !self.scheduler.start_try(permit, class, is_retry) {
            self.outboxes.get_mut(group)?.unsent.push_front(id);
            return None;
        }
        transaction.start_try(now);
        *phase = Phase::Sending;
        let Request { mad, address, timeout_ms, .. } = &transaction.request;
        Some((id, Transmit { mad: Mad::clone(mad), address: *address, timeout_ms: *timeout_ms }))
    }

    fn activate(&mut self, permit: Permit, mut request: Request, now: Instant) -> Id {
        let (id, key) = (permit.id, Key::of(&request.mad));
        if self.silent.ask(&request, now) && request.spares_silent_agent {
            request.tries = 1;
        }
        if request.tid == Tid::Fresh || self.tids.is_spent(key) || self.by_key.contains(key) {
            claim_fresh_tid(&mut self.tids, &mut self.by_key, id, &mut request);
        } else {
            self.by_key.get_or_insert_with(key, || id);
        }
        let transaction = Transaction::new(request, now);
        let active = Active { transaction, permit, phase: Phase::Unsent, is_cancelled: false };
        self.active.get_or_insert_with(id, || Box::new(active));
        if let Some(outbox) = self.outboxes.get_mut(id.group) {
            outbox.active += 1;
        }
        id
    }

    /// Reports how the write of a try went. `now` is the time after it.
    pub fn handle_sent(&mut self, id: Id, outcome: Result<(), Failure>, now: Instant) {
        // The reply may have been handled already.
        let active = self.active.get_mut(id).filter(|active| active.phase == Phase::Sending);
        let Some(active) = active else { return };
        let transaction = &mut active.transaction;
        match outcome {
            Ok(()) => {
                transaction.start_clock(now);
                set_timer(&mut self.timers, active);
            }
            // The kernel may hold a request with this TID: the program's own, or our last try if a
            // repeated redirect has passed for its answer.
            Err(Failure::Send(Errno::EINVAL)) if transaction.request.tid == Tid::Used => {
                transaction.tries_made -= 1;
                self.end_try(id, Ending::Failed);
                self.renew_tid(id);
                self.send_again(id, None);
            }
            Err(failure) => self.fail(id, failure),
        }
    }

    fn awaiting(&self, message: &Received) -> Option<Id> {
        let id = *self.by_key.get(Key::of(&message.mad))?;
        let active = self.active.get(id).filter(|active| active.phase != Phase::Unsent)?;
        // A Send is answered by a Send, which otherwise counts as a request.
        let methods = [active.transaction.request.mad.method(), message.mad.method()];
        (message.is_answer() || methods == [method::SEND; 2]).then_some(id)
    }

    /// Whether a message is the program's own business, and no answer to a request of ours.
    pub fn is_unsolicited(&self, message: &Received) -> bool {
        let key = Key::of(&message.mad);
        let is_ours = self.tids.is_spent(key) || self.by_key.contains(key);
        self.awaiting(message).is_none() && !(message.is_answer() && is_ours)
    }

    pub fn handle_packet(&mut self, message: Received, now: Instant) {
        let awaiting = self.awaiting(&message);
        let Some((id, active)) = awaiting.and_then(|id| Some((id, self.active.get_mut(id)?)))
        else {
            if self.is_unsolicited(&message) {
                self.inbox.keep(message);
            }
            return;
        };
        let transaction = &mut active.transaction;
        transaction.request.tid = Tid::Used;
        let (next, ending) = if message.is_notice() {
            (transaction.lost(now), Ending::TimedOut)
        } else {
            self.silent.answered(&transaction.request);
            (transaction.answered(&message, now), Ending::Answered)
        };
        self.end_try(id, ending);
        self.proceed(id, next, Some(message), now);
    }

    /// Ends every request that awaits a reply, since none can be read any more.
    pub fn handle_failure(&mut self, failure: Failure) {
        while let Some(&(_, id)) = self.timers.first() {
            self.fail(id, failure);
        }
    }

    /// When [`handle_timeout`](Self::handle_timeout) has work.
    pub fn poll_timeout(&self) -> Option<Instant> {
        self.timers.first().map(|&(timer, _)| timer)
    }

    /// Runs the timers up to `now`. Every message that had come by then must have been handled.
    pub fn handle_timeout(&mut self, now: Instant) {
        while let Some(&(timer, id)) = self.timers.first().filter(|(timer, _)| *timer <= now) {
            self.timers.remove(&(timer, id));
            let active = self.active.get_mut(id);
            debug_assert!(active.is_some(), "a timer has outlived its request");
            let Some(active) = active else { continue };
            self.scheduler.age(&mut active.permit);
            if active.is_cancelled {
                self.scheduler.leave_window(&mut active.permit);
            }
            if !active.transaction.has_expired(now) {
                set_timer(&mut self.timers, active);
                continue;
            }
            let next = active.transaction.lost(now);
            self.end_try(id, Ending::TimedOut);
            if matches!(next, Next::Retry) {
                // Without a notice, the kernel may still hold the TID.
                self.renew_tid(id);
            }
            self.proceed(id, next, None, now);
        }
    }

    pub fn poll_event(&mut self, group: GroupId) -> Option<(Id, Event)> {
        self.outboxes.get_mut(group)?.events.pop_front()
    }

    /// A group that has an event, or may have something to send.
    pub fn poll_woken(&mut self) -> Option<GroupId> {
        self.scheduler.woken.pop()
    }

    /// The oldest message that no request awaited.
    pub fn poll_unsolicited(&mut self) -> Option<Received> {
        self.inbox.keeps_answers = true;
        self.inbox.take()
    }

    pub fn has_unsolicited(&self) -> bool {
        !self.inbox.is_empty()
    }

    /// Keeps the answer to a MAD that the program sends past the engine.
    pub fn expect_answer(&mut self, sent: &Mad) {
        self.inbox.keeps_answers = true;
        self.tids.cede(Key::of(sent));
    }

    /// How many tries await an answer.
    pub fn in_flight(&self) -> usize {
        self.timers.len()
    }

    fn end_try(&mut self, id: Id, ending: Ending) {
        let Some(active) = self.active.get_mut(id) else { return };
        if let Phase::Sent { timer } = std::mem::replace(&mut active.phase, Phase::Unsent) {
            self.timers.remove(&(timer, id));
        }
        self.scheduler.end_try(&mut active.permit, ending);
    }

    fn proceed(&mut self, id: Id, next: Next, answer: Option<Received>, now: Instant) {
        let Some(active) = self.active.get(id) else { return };
        let Transaction { request, tries_made, .. } = &active.transaction;
        // ibsim reports an unreachable node at once, so there retries cost no time.
        if let Next::Fail(Failure::Timeout { elapsed, notice_was_late, .. }) = next {
            if elapsed >= request.timeout() / 2 {
                self.silent.timed_out(request, notice_was_late, now);
            }
        }
        let (address, tries_made, is_cancelled) =
            (request.address, *tries_made, active.is_cancelled);
        match (next, answer) {
            (Next::Reply, Some(reply)) => self.finish(id, Ok(reply)),
            _ if is_cancelled => self.finish(id, Err(Failure::Closed)),
            (next, answer) => {
                if let Some(answer) = answer {
                    self.emit(id, Event::Discarded(answer));
                }
                match next {
                    Next::Fail(failure) => self.finish(id, Err(failure)),
                    Next::Redirect => self.send_again(id, Some(Event::Redirected(address))),
                    _ => self.send_again(id, Some(Event::Retrying { tries_made })),
                }
            }
        }
    }

    fn renew_tid(&mut self, id: Id) {
        let Some(active) = self.active.get_mut(id) else { return };
        self.by_key.remove(active.key());
        if active.transaction.has_lost_a_try {
            self.tids.retire(active.key());
        }
        claim_fresh_tid(&mut self.tids, &mut self.by_key, id, &mut active.transaction.request);
    }

    fn send_again(&mut self, id: Id, reason: Option<Event>) {
        if let Some(outbox) = self.outboxes.get_mut(id.group) {
            outbox.unsent.push_back(id);
            outbox.events.extend(reason.map(|event| (id, event)));
            self.scheduler.woken.push(id.group);
        }
    }

    fn fail(&mut self, id: Id, failure: Failure) {
        self.end_try(id, Ending::Failed);
        self.finish(id, Err(failure));
    }

    fn finish(&mut self, id: Id, result: Result<Received, Failure>) {
        let active = self.active.remove(id);
        debug_assert!(active.is_some(), "a request ends twice");
        let Some(active) = active else { return };
        if let Some(outbox) = self.outboxes.get_mut(id.group) {
            outbox.active -= 1;
        }
        let key = active.key();
        let Active { transaction, permit, is_cancelled, .. } = *active;
        self.by_key.remove(key);
        // For ten seconds after an RMPP transfer, the kernel swallows another with its TID.
        let is_settled = result.as_ref().is_ok_and(|reply| !reply.mad.is_rmpp());
        if !is_settled || transaction.has_lost_a_try {
            self.tids.retire(key);
        }
        self.scheduler.finish(permit);
        if !is_cancelled {
            let (was_redirected, request) = (transaction.redirects > 0, transaction.request);
            self.emit(id, Event::Done(Box::new(Completion { request, was_redirected, result })));
        }
    }

    fn emit(&mut self, id: Id, event: Event) {
        if let Some(outbox) = self.outboxes.get_mut(id.group) {
            outbox.events.push_back((id, event));
            self.scheduler.woken.push(id.group);
        }
    }
}

fn claim_fresh_tid(tids: &mut Tids, by_key: &mut Table<Key, Id>, id: Id, request: &mut Request) {
    request.tid = Tid::Fresh;
    loop {
        request.mad.set_tid(tids.fresh().into());
        if *by_key.get_or_insert_with(Key::of(&request.mad), || id) == id {
            return;
        }
    }
}

fn set_timer(timers: &mut BTreeSet<(Instant, Id)>, active: &mut Active) {
    let mut timer = active.transaction.deadline();
    if active.permit.is_recent() {
        timer = timer.min(active.transaction.sent() + ANSWERED_SOON);
    }
    active.phase = Phase::Sent { timer };
    timers.insert((timer, active.permit.id));
}
