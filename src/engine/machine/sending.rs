//! Turning turns into tries.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Engine;
use crate::engine::flight::{Flight, Number, Parting, Role, Stay};
use crate::engine::id::{GroupId, Id};
use crate::engine::lines::Resend;
use crate::engine::map::Map;
use crate::engine::request::{Completion, Event, Failure, Request, Schedule, Tid, Transmit};
use crate::engine::scheduler::Turn;
use crate::engine::tids::{Key, Tids};
use crate::engine::timers::Timer;
use crate::engine::transaction::{Transaction, grace_for};
use crate::sys::Errno;
use crate::wire::method;
use crate::wire::packet::Mad;

/// Hopeless requests fail as their driver takes the events, this many ahead, so that no call is long.
const HOPELESS_AT_ONCE: usize = 32;

/// How a try relates to the earlier ones of its request.
#[derive(Clone, Copy)]
struct Kinship {
    role: Role,
    /// The regular try whose silence is the reason for this one.
    follows: Option<Number>,
    shares_tid: bool,
    may_be_copied: bool,
    grace: Duration,
}

impl Engine {
    /// The group's next try, if the limits allow one. The driver sends it, and then calls
    /// [`handle_sent`](Self::handle_sent). The request may be one that is over.
    ///
    /// `build` makes a request whose turn has come. If it gives `None`, the request is dropped
    /// without an event. Requests for a node that has been given up end here, unsent.
    pub(crate) fn poll_transmit(
        &mut self,
        group: GroupId,
        now: Instant,
        mut build: impl FnMut(Id) -> Option<Request>,
    ) -> Option<(Id, Transmit)> {
        let open = self.scheduler.group(group).filter(|group| group.has_anything_to_send())?;
        if !open.window.is_serial() {
            self.fail_hopeless(group, &mut build);
        }
        while let Some(id) = self.scheduler.next_in_order(group) {
            if let Some(request) = build(id) {
                self.activate(id, request);
                if self.scheduler.may_send_in_order(id) {
                    return self.send(id, Resend::Anew, now);
                }
                self.resend(id, Resend::Anew, None);
            }
        }
        loop {
            match self.scheduler.next_turn(group, now)? {
                Turn::First(id) => {
                    if let Some(request) = build(id) {
                        self.activate(id, request);
                        return self.send(id, Resend::Anew, now);
                    }
                }
                Turn::Again(id, Resend::Copy) if !self.is_copy_welcome(id, now) => {
                    self.active.get_mut(&id)?.resend = None;
                    self.skip_copy(id, now);
                }
                Turn::Again(id, resend) => return self.send(id, resend, now),
                Turn::Witness(id, mut transmit) => {
                    give_fresh_tid(&mut transmit.mad, &mut self.tids, &self.flights);
                    let (role, grace) = (Role::Witness, grace_for(transmit.timeout()));
                    let kinship = Kinship {
                        role,
                        follows: None,
                        shares_tid: false,
                        may_be_copied: false,
                        grace,
                    };
                    self.launch(id, &transmit, kinship, now);
                    return Some((id, transmit));
                }
            }
        }
    }

    #[inline(never)]
    fn fail_hopeless(&mut self, id: GroupId, mut build: impl FnMut(Id) -> Option<Request>) {
        let Some(group) = self.scheduler.groups.get_mut(&id) else { return };
        while group.outbox.len() < HOPELESS_AT_ONCE {
            let Some((node, serial)) = group.lines.take_hopeless() else { return };
            let id = Id { group: id, serial, node };
            let Some(request) = build(id) else { continue };
            let result =
                Err(Failure::Timeout { tries: 0, elapsed: Duration::ZERO, notice_was_late: false });
            let completion = Completion { request, was_redirected: false, result };
            group.outbox.push(id, Event::Done(Box::new(completion)));
            self.scheduler.woken.push(id.group);
        }
    }

    fn activate(&mut self, id: Id, mut request: Request) {
        if !self.sends_early {
            request.schedule = Schedule::Fixed;
        }
        self.active.insert(id, Box::new(Transaction::new(request)));
        if let Some(group) = self.scheduler.group(id.group) {
            group.under_way += 1;
        }
    }

    fn send(&mut self, id: Id, resend: Resend, now: Instant) -> Option<(Id, Transmit)> {
        let transaction = self.active.get_mut(&id)?;
        let key = Key::of(&transaction.request.mad);
        let role = if resend == Resend::Copy { Role::Copy } else { Role::Regular };
        // A retry keeps its TID if it can, so that the kernel passes on a late reply to the last try.
        let is_retry = matches!(resend, Resend::After(_));
        let keeps_tid = role == Role::Regular
            && transaction.request.tid != Tid::Fresh
            && !self.flights.contains_key(&key)
            && (is_retry || !self.tids.is_spent(key));
        let kinship = Kinship {
            role,
            follows: transaction
                .regular
                .filter(|_| resend != Resend::Anew)
                .map(|(number, _)| number),
            shares_tid: keeps_tid && is_retry,
            may_be_copied: resend == Resend::Anew && transaction.request.may_be_early(),
            grace: if role == Role::Copy {
                grace_for(transaction.request.timeout())
            } else {
                transaction.grace
            },
        };
        if role == Role::Regular && !keeps_tid {
            transaction.request.tid = Tid::Fresh;
            give_fresh_tid(&mut transaction.request.mad, &mut self.tids, &self.flights);
        }
        let mut transmit = transaction.request.transmit();
        if role == Role::Copy {
            give_fresh_tid(&mut transmit.mad, &mut self.tids, &self.flights);
        }
        transaction.start_try(role, self.last_sent + 1, Key::of(&transmit.mad), now);
        self.launch(id, &transmit, kinship, now);
        if kinship.follows.is_some() {
            self.plan_copy(id, now);
        }
        Some((id, transmit))
    }

    /// Puts a try in flight.
    fn launch(&mut self, id: Id, transmit: &Transmit, kinship: Kinship, now: Instant) {
        let (Kinship { role, follows, shares_tid, may_be_copied, grace }, timeout) =
            (kinship, transmit.timeout());
        let overdue_after = self.overdue_after(id.node.service(), timeout);
        let usual = self.round_trips.get(id.node.service()).usual.min(overdue_after);
        // Where others have overtaken a request's last try, nobody should wait long for its next.
        let stay = |is_suspect| match is_suspect {
            true => Stay { overdue_after: usual, awaits_evidence: false },
            false => Stay { overdue_after, awaits_evidence: true },
        };
        let (on_path, at_node) =
            follows.map_or((true, true), |last| self.scheduler.holds(id, last));
        let (mut on_path, mut at_node) = (stay(!on_path), stay(!at_node));
        // The copy goes first, in the place of an answered try. If a full queue was the cause, the
        // window has then shrunk before this place comes free.
        if may_be_copied {
            on_path.overdue_after += overdue_after / 2;
        }
        // A silent cable must not hold up the other probes.
        at_node.awaits_evidence &= !id.node.is_unknown();
        self.last_sent += 1;
        let mut flight = Flight {
            number: self.last_sent,
            id,
            role,
            is_send: transmit.mad.method() == method::SEND,
            shares_tid,
            sent: now,
            timeout,
            grace,
            is_late: false,
            timer: None,
            on_path: Some(on_path),
            at_node: Some(at_node),
            loads_node: false,
            has_place: true,
            is_speculative: role == Role::Copy,
            parting: (role == Role::Witness).then_some(Parting::Answered),
        };
        let (key, replaces) = (Key::of(&transmit.mad), follows.filter(|_| role == Role::Regular));
        self.scheduler.start(key, &mut flight, replaces, overdue_after, |due, stuck| {
            self.timers.set(due, Timer::Extra(stuck));
        });
        self.flights.insert(key, flight);
    }

    /// Reports how the write of a try went. `now` is the time after it.
    pub(crate) fn handle_sent(&mut self, id: Id, outcome: Result<(), Failure>, now: Instant) {
        let Some(key) = self.scheduler.group(id.group).and_then(|group| group.sending.take())
        else {
            // The reply has been handled already.
            return;
        };
        let Some(flight) = self.flights.get_mut(&key) else { return };
        let transaction = self.active.get_mut(&id).filter(|_| flight.is_current());
        match (outcome, transaction) {
            (Ok(()), transaction) => {
                // The clock starts now, so that it never runs out before the kernel's.
                flight.sent = now;
                transaction.into_iter().for_each(|transaction| transaction.start_clock(now));
                self.timers.set(flight.plan_stage(), Timer::Try(key));
            }
            // The kernel may hold a request of the program's own with this TID.
            (Err(Failure::Send(Errno::EINVAL)), Some(transaction))
                if transaction.request.tid == Tid::Used =>
            {
                transaction.take_back_try();
                self.land(key, false);
                self.resend(id, Resend::Anew, None);
            }
            (Err(failure), _) => {
                if let Some(id) = self.drop_try(key) {
                    self.finish(id, Err(failure));
                }
            }
        }
    }
}

fn give_fresh_tid(mad: &mut Arc<Mad>, tids: &mut Tids, flights: &Map<Key, Flight>) {
    let mad = Arc::make_mut(mad);
    mad.set_tid(tids.fresh().into());
    while flights.contains_key(&Key::of(mad)) {
        mad.set_tid(tids.fresh().into());
    }
}
