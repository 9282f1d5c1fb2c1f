//! Turns a group's choice into a try.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Engine;
use crate::engine::group::Choice;
use crate::engine::id::{GroupId, Id};
use crate::engine::limits::{Traffic, Window};
use crate::engine::map::Map;
use crate::engine::outcome::RequestFailure;
use crate::engine::request::{Tid, Transmit};
use crate::engine::round_trip::Deadlines;
use crate::engine::sent::{Role, SentTry};
use crate::engine::tids::{Key, Tids};
use crate::sys::Errno;
use crate::wire::packet::Mad;

impl Engine {
    /// The group's next try, if the rules allow one. The driver sends it, and then calls
    /// [`handle_sent`](Self::handle_sent).
    pub(crate) fn poll_transmit(&mut self, id: GroupId) -> Option<Transmit> {
        loop {
            let group = self.groups.get(&id)?;
            let choice = group.choose(|traffic| {
                let limit = traffic.kernel_limit_for(group.window, group.longest_timeout);
                self.kernel[traffic].has_room(limit, id, group.window == Window::Single)
            })?;
            let next = match choice {
                Choice::Request(id) | Choice::Probe(id) => self.next_try(id),
                Choice::Repeat(id) => self.repeat(id),
            };
            if let Some((sent, transmit)) = next {
                self.launch(sent, Key::of(&transmit.mad), !matches!(choice, Choice::Request(_)));
                return Some(transmit);
            }
        }
    }

    fn repeat(&mut self, id: Id) -> Option<(SentTry, Transmit)> {
        let mut transmit = self.groups.get_mut(&id.group)?.paths[id.path].answered_gets.start()?;
        give_fresh_tid(&mut transmit.mad, &mut self.tids, &self.tries);
        let timeout = Duration::from_millis(transmit.timeout_ms.into());
        let deadlines =
            Deadlines { overdue: self.subnet.round_trips[id.traffic].overdue(timeout), timeout };
        Some((SentTry::new(id, self.subnet.last_sent + 1, Role::Repeat, deadlines), transmit))
    }

    /// `None` if the request has to wait for another try to its node, or gets no copy after all.
    fn next_try(&mut self, id: Id) -> Option<(SentTry, Transmit)> {
        let Self { groups, subnet, tids, tries, .. } = self;
        let group = groups.get_mut(&id.group)?;
        let takes_turns = !group.window.is_serial() && id.traffic != Traffic::SubnetAdministration;
        let own = group.start(id)?;
        // A request that a probe has picked may be undecided, and then has no plan yet.
        let role = own.next.take().unwrap_or(Role::Regular);
        own.tries.is_undecided = false;
        if role == Role::Copy && !subnet.has_room_for_copy(id.traffic) {
            return None;
        }
        let busy_node = own.node.filter(|_| takes_turns).map(|node| node.shared(&own.request));
        if busy_node.is_some_and(|node| !subnet.acquire(node, id)) {
            own.next = Some(role);
            return None;
        }

        // A resend keeps its TID if it can, so that the kernel passes on a late reply to the last try.
        let key = Key::of(&own.request.mad);
        let is_usable = !tries.contains_key(&key) && (own.tries.sent > 0 || !tids.is_spent(key));
        if role == Role::Regular && (own.request.tid == Tid::Fresh || !is_usable) {
            own.request.tid = Tid::Fresh;
            give_fresh_tid(&mut own.request.mad, tids, tries);
        }
        let mut transmit =
            if role == Role::Ping { own.request.ping() } else { own.request.transmit() };
        if role != Role::Regular {
            give_fresh_tid(&mut transmit.mad, tids, tries);
        }

        let round_trip = own.node.and_then(|node| subnet.answered.get(&node).copied());
        let deadlines = subnet.round_trips[id.traffic].deadlines(&own.request, round_trip);
        transmit.timeout_ms = deadlines.timeout.as_millis().try_into().unwrap_or(u32::MAX);
        let sent = SentTry { busy_node, ..SentTry::new(id, subnet.last_sent + 1, role, deadlines) };
        // In the window, a resend replaces the try that has timed out.
        if let Some(replaced) = own.on_try(&sent, Key::of(&transmit.mad)) {
            group.paths[id.path].overdue.remove(&replaced);
        }
        Some((sent, transmit))
    }

    /// Counts a try as in flight.
    fn launch(&mut self, mut sent: SentTry, key: Key, is_probe: bool) {
        let Id { group: id, traffic, .. } = sent.id;
        let Some(group) = self.groups.get_mut(&id) else { return };
        let Deadlines { overdue, timeout } = &mut sent.deadlines;
        (group.in_kernel, group.writing) = (group.in_kernel + 1, Some(key));
        let path = &mut group.paths[sent.id.path];
        path.fresh += 1;
        if self.subnet.is_simulated {
            *overdue = *timeout;
        } else if is_probe {
            *overdue =
                path.on_probe(self.subnet.round_trips[traffic].usual(), *timeout).max(*overdue);
        }
        self.kernel[traffic].acquire(id);
        self.subnet.smp_copies += usize::from(sent.role == Role::Copy && traffic.is_smp());
        self.subnet.last_sent = sent.number;
        self.tries.insert(key, sent);
    }

    /// Reports how the write of the group's try went. `now` is the time after it.
    pub(crate) fn handle_sent(
        &mut self,
        id: GroupId,
        outcome: Result<(), RequestFailure>,
        now: Instant,
    ) {
        let Some(group) = self.groups.get_mut(&id) else { return };
        // Another thread may have handled the reply already.
        let Some(key) = group.writing.take() else { return };
        let Some(sent) = self.tries.get_mut(&key) else { return };
        match (outcome, group.awaiting(sent)) {
            (Ok(()), own) => {
                if let Some(own) = own {
                    own.on_sent(sent, now);
                }
                // The clock starts now, so that it never runs out before the kernel's.
                sent.sent = Some(now);
                self.timers.push(Reverse((now + sent.deadlines.overdue, key)));
            }
            // The kernel may hold a request of the program's own with this TID.
            (Err(RequestFailure::Send(Errno::EINVAL)), Some(own))
                if sent.role == Role::Regular && own.request.tid == Tid::Used =>
            {
                (own.tries.sent, own.request.tid) = (own.tries.sent - 1, Tid::Fresh);
                group.plan(sent.id, Role::Regular);
                self.remove_try(key);
            }
            (Err(failure), _) => self.drop_try(key, failure),
        }
    }
}

fn give_fresh_tid(mad: &mut Arc<Mad>, tids: &mut Tids, tries: &Map<Key, SentTry>) {
    let mad = Arc::make_mut(mad);
    mad.set_tid(tids.fresh().into());
    while tries.contains_key(&Key::of(mad)) {
        mad.set_tid(tids.fresh().into());
    }
}
