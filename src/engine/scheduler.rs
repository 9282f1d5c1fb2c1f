//! Whose turn it is, and what each try holds of the limits.
//!
//! A try needs room in the kernel, in its group's window, and at its node.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::flight::{Flight, Number, Parting, Role};
use super::gate::{Gate, Room};
use super::group::Group;
use super::id::{GroupId, Id, Node};
use super::limits::{ByService, Service, Window};
use super::lines::{Line, Resend};
use super::map::Map;
use super::pacing::KernelAgent;
use super::request::Transmit;
use super::round_trip::back_off;
use super::tids::Key;

/// This many of the tries beyond a silent node's limit go to requests that wait, if there are any.
/// They show an agent that only ignores some attribute.
const NEWCOMERS: u32 = 2;

/// What may be sent now.
pub(super) enum Turn {
    First(Id),
    Again(Id, Resend),
    Witness(Id, Transmit),
}

/// Who may have room for one more try at some time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stuck {
    Window(GroupId),
    Node(Node),
}

/// What the port's groups together ask of one node. It exists while a try counts there.
#[derive(Default)]
struct Load {
    gate: Gate,
    /// The groups whose lines stand aside.
    blocked: BTreeSet<GroupId>,
}

impl Load {
    /// What the line may send to this node: a resend, or else its first request.
    fn admit(
        &self,
        line: &Line,
        limit: usize,
        may_start: bool,
        now: Instant,
    ) -> Option<(Option<Resend>, u64)> {
        let again = |(resend, serial)| (Some(resend), serial);
        let first = line.first_waiting().filter(|_| may_start);
        let (resend, room) = (line.first_resend(), self.gate.room(limit, now));
        if room == Some(Room::Free) {
            return resend.map(again).or(first.map(|(serial, _)| (None, serial)));
        }
        // A retry that has a place must not wait behind one that needs it.
        if let Some(retry) = self.gate.held().find_map(|number| line.retry_after(number)) {
            return Some(again(retry));
        }
        if self.gate.is_full_of_copies(limit) {
            let regular = resend.filter(|&(resend, _)| resend != Resend::Copy).map(again);
            if let Some(regular) = regular.or(first.map(|(serial, _)| (None, serial))) {
                return Some(regular);
            }
        }
        room?;
        let newcomer =
            first.filter(|(_, first)| first.may_be_early && self.gate.extras() < NEWCOMERS);
        newcomer.map(|(serial, _)| (None, serial)).or(line.first_copy().map(again))
    }
}

#[derive(Default)]
pub(super) struct Scheduler {
    pub(super) groups: BTreeMap<GroupId, Box<Group>>,
    nodes: Map<Node, Load>,
    kernel: ByService<KernelAgent>,
    /// How many copies are in flight for requests that have had no answer.
    pub(super) copies: ByService<usize>,
    /// The groups that may be able to go on.
    pub(super) woken: Vec<GroupId>,
}

impl Scheduler {
    pub(super) fn group(&mut self, id: GroupId) -> Option<&mut Group> {
        self.groups.get_mut(&id).map(|group| &mut **group)
    }

    /// The group's tries in flight still count for their nodes and the kernel.
    pub(super) fn close(&mut self, id: GroupId) {
        self.groups.remove(&id);
        for service in Service::ALL {
            self.kernel.get_mut(service).withdraw(service.kernel_limit(), id, &mut self.woken);
        }
    }

    /// The next request of a serial group, once the one before is over.
    pub(super) fn next_in_order(&mut self, id: GroupId) -> Option<Id> {
        let group = self.group(id).filter(|group| group.may_start() && group.has_place())?;
        group.in_order.pop().map(|(id, ())| id)
    }

    /// Whether the kernel has room for that request. If not, its group is woken when it may have.
    pub(super) fn may_send_in_order(&mut self, Id { group: id, node, .. }: Id) -> bool {
        let group = self.groups.get(&id);
        group.is_some_and(|group| has_kernel_room(&mut self.kernel, group, id, node.service()))
    }

    #[inline(never)]
    pub(super) fn next_turn(&mut self, id: GroupId, now: Instant) -> Option<Turn> {
        let group = self.groups.get_mut(&id).filter(|group| group.has_place())?;
        let mut service = group.last_service;
        for _ in Service::ALL {
            service = service.next();
            let has_work =
                !group.ready.get(service).is_empty() || group.lines.next(service).is_some();
            if has_work && has_kernel_room(&mut self.kernel, group, id, service) {
                let turn = take_ready(group, id, service)
                    .or_else(|| take_from_a_line(group, id, service, &mut self.nodes, now));
                if turn.is_some() {
                    group.last_service = service;
                    return turn;
                }
            }
        }
        None
    }

    /// Whether this overdue try still counts for its window, and for its node.
    pub(super) fn holds(&mut self, id: Id, number: Number) -> (bool, bool) {
        let group = self.group(id.group);
        let on_path = group.is_some_and(|group| group.path(id.node.service()).gate.holds(number));
        (on_path, self.nodes.get(&id.node).is_some_and(|load| load.gate.holds(number)))
    }

    /// Counts a try, in the place of the one that it `replaces`. If it exceeds a limit, `remind` is
    /// told when the next may.
    pub(super) fn start(
        &mut self,
        key: Key,
        flight: &mut Flight,
        replaces: Option<Number>,
        overdue_after: Duration,
        mut remind: impl FnMut(Instant, Stuck),
    ) {
        let Flight { id, role, sent, timeout, .. } = *flight;
        let Some(group) = self.groups.get_mut(&id.group) else { return };
        self.kernel.get_mut(id.node.service()).acquire(id.group);
        *self.copies.get_mut(id.node.service()) += usize::from(flight.is_speculative);
        (group.places, group.sending) = (group.places + 1, Some(key));
        let is_serial = group.window.is_serial();
        flight.loads_node = !is_serial && role != Role::Witness;
        let mut enter = |gate: &mut Gate, limit, factor, most, stuck| {
            if let Some(replaced) = replaces.filter(|&replaced| gate.holds(replaced)) {
                gate.release(replaced);
            } else if gate.load() >= limit && !is_serial {
                let interval = back_off(overdue_after, factor, gate.extras() + 1, most);
                remind(gate.count_extra(sent, interval), stuck);
            }
            gate.enter();
        };
        let path = group.path(id.node.service());
        enter(&mut path.gate, path.congestion.size(), 2, timeout / 4, Stuck::Window(id.group));
        if flight.loads_node {
            // A node's queue is shorter than a path's, and only its own requests wait for it.
            let load = self.nodes.entry(id.node).or_default();
            enter(&mut load.gate, id.node.limit(), 4, timeout / 2, Stuck::Node(id.node));
        }
    }

    pub(super) fn overdue_on_path(&mut self, flight: &mut Flight) {
        let Some(stay) = flight.on_path.take() else { return };
        let Flight { id, number, role, .. } = *flight;
        self.change_path(id, |gate| {
            gate.leave();
            if stay.awaits_evidence {
                gate.hold(number, role);
            }
        });
        if flight.parting == Some(Parting::Cancelled) {
            self.give_up_place(flight);
        }
    }

    pub(super) fn overdue_at_node(&mut self, flight: &mut Flight) {
        let Some(stay) = flight.at_node.take().filter(|_| flight.loads_node) else { return };
        let Flight { id, number, role, .. } = *flight;
        let is_abandoned = matches!(flight.parting, Some(Parting::Failed | Parting::Cancelled));
        self.change_node(id.node, |gate| {
            gate.leave();
            if stay.awaits_evidence && !is_abandoned {
                gate.hold(number, role);
            }
        });
        if let Some(group) = self.group(id.group) {
            group.lines.note_overdue(id.node);
        }
    }

    /// Nobody waits for the try's answer any more.
    pub(super) fn disown(&mut self, flight: &mut Flight, parting: Parting) {
        flight.parting = Some(parting);
        if parting == Parting::Answered {
            return self.excuse(flight);
        }
        if parting == Parting::Cancelled && flight.on_path.is_none() {
            self.give_up_place(flight);
        }
        if flight.at_node.is_none() {
            self.change_node(flight.id.node, |gate| gate.release(flight.number));
        }
    }

    /// Stops counting a try among the copies for silent nodes.
    fn excuse(&mut self, flight: &mut Flight) {
        let was_speculative = std::mem::take(&mut flight.is_speculative);
        *self.copies.get_mut(flight.id.node.service()) -= usize::from(was_speculative);
    }

    fn give_up_place(&mut self, flight: &mut Flight) {
        let group = self.groups.get_mut(&flight.id.group);
        if let Some(group) = group.filter(|_| std::mem::take(&mut flight.has_place)) {
            group.places -= 1;
            self.woken.push(flight.id.group);
        }
    }

    /// The kernel has let go of a try. If it is overdue and unanswered, it counts at the gates until
    /// it is [released](Self::release) or replaced.
    pub(super) fn end(&mut self, key: Key, flight: &mut Flight, is_answered: bool) {
        let Flight { id, number, .. } = *flight;
        let service = id.node.service();
        self.kernel.get_mut(service).release(service.kernel_limit(), &mut self.woken);
        self.excuse(flight);
        let leave = |is_fresh: bool| {
            move |gate: &mut Gate| {
                if is_fresh {
                    gate.leave();
                }
                if is_answered {
                    gate.answered(number);
                }
            }
        };
        if flight.loads_node {
            self.change_node(id.node, leave(flight.at_node.is_some()));
        }
        let Some(group) = self.groups.get_mut(&id.group) else { return };
        group.sending.take_if(|sending| *sending == key);
        group.places -= usize::from(std::mem::take(&mut flight.has_place));
        leave(flight.on_path.is_some())(&mut group.path(service).gate);
        if is_answered {
            group.lines.note_answer(id.node);
        }
        self.woken.push(id.group);
    }

    pub(super) fn release(&mut self, id: Id, number: Number) {
        self.change_path(id, |gate| gate.release(number));
        self.change_node(id.node, |gate| gate.release(number));
    }

    pub(super) fn wake(&mut self, stuck: Stuck) {
        match stuck {
            Stuck::Window(group) => self.woken.push(group),
            Stuck::Node(node) => self.change_node(node, |_| {}),
        }
    }

    fn change_path(&mut self, id: Id, change: impl FnOnce(&mut Gate)) {
        // A group that has closed meanwhile is gone.
        if let Some(group) = self.groups.get_mut(&id.group) {
            change(&mut group.path(id.node.service()).gate);
            self.woken.push(id.group);
        }
    }

    /// Lets the lines that waited for the node try again.
    fn change_node(&mut self, node: Node, change: impl FnOnce(&mut Gate)) {
        let Some(load) = self.nodes.get_mut(&node) else { return };
        change(&mut load.gate);
        while let Some(id) = load.blocked.pop_first() {
            if let Some(group) = self.groups.get_mut(&id) {
                group.lines.line_up(node);
                self.woken.push(id);
            }
        }
        if load.gate.load() == 0 {
            self.nodes.remove(&node);
        }
    }
}

fn has_kernel_room(
    kernel: &mut ByService<KernelAgent>,
    group: &Group,
    id: GroupId,
    service: Service,
) -> bool {
    let limit = service.kernel_limit_for(group.window, group.longest_timeout);
    kernel.get_mut(service).has_room(limit, id, group.window == Window::Single)
}

fn take_ready(group: &mut Group, id: GroupId, service: Service) -> Option<Turn> {
    while let Some((serial, (resend, node))) = group.ready.get_mut(service).pop_first() {
        if group.needs_no_room(service, resend) {
            return Some(Turn::Again(Id { group: id, serial, node }, resend));
        }
        // The path has answered meanwhile, and the place has gone to another.
        group.lines.add_resend(node, resend, serial);
    }
    None
}

fn take_from_a_line(
    group: &mut Group,
    id: GroupId,
    service: Service,
    nodes: &mut Map<Node, Load>,
    now: Instant,
) -> Option<Turn> {
    let (may_start, path) = (group.may_start(), group.path(service));
    let (room, extras) = (path.gate.room(path.congestion.size(), now)?, path.gate.extras());
    let witness = path.witness.as_ref().filter(|_| room == Room::Extra).cloned();
    let next = group.lines.next(service).and_then(|node| group.lines.get(node))?;
    // Lines with resends go first.
    if !may_start && next.first_resend().is_none() {
        return None;
    }
    // An extra try is to show whether the path delivers, so it should go to a node that is alive.
    // The witness's node may have just died too, and so it takes only every other turn.
    if let Some((witness, transmit)) = witness {
        if extras % 2 == 0
            && witness.node.service() == service
            && !nodes.contains_key(&witness.node)
        {
            return Some(Turn::Witness(witness, transmit));
        }
    }
    loop {
        let node = match room {
            Room::Extra if may_start => group.lines.elsewhere(service, extras / 2)?,
            _ => group.lines.next(service)?,
        };
        let (line, idle) = (group.lines.get(node)?, Load::default());
        let load = nodes.get(&node).unwrap_or(&idle);
        if let Some((resend, serial)) = load.admit(line, node.limit(), may_start, now) {
            group.lines.remove(node, resend, serial);
            let id = Id { group: id, serial, node };
            return Some(resend.map_or(Turn::First(id), |resend| Turn::Again(id, resend)));
        }
        if !may_start && line.first_resend().is_none() {
            return None;
        }
        nodes.get_mut(&node)?.blocked.insert(id);
        group.lines.step_aside(node);
    }
}
