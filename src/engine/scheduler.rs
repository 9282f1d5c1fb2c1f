//! Whose turn it is.
//!
//! A group keeps its waiting requests in a line for each node, and the lines take turns. A line
//! whose node is at its limit steps aside until the node answers, so no step looks at more than a
//! few lines.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::id::{GroupId, Id, Node};
use super::limits::{ByService, DEFAULT_GMP_WINDOW, DEFAULT_SMP_WINDOW, Service, Window};
use super::pacing::KernelAgent;
use super::request::Target;

/// The one line of a serial group. It has no limit, and its service is not looked at.
const SERIAL_LINE: Node = Node { target: Target::Unknown, service: Service::General };

struct Group {
    window: Window,
    submitted: u64,
    /// The serial numbers that wait for each node. Every line is in `turns`, or in its node's
    /// `blocked`.
    lines: BTreeMap<Node, VecDeque<u64>>,
    turns: ByService<VecDeque<Node>>,
    /// Requests that were cancelled in their line, and are skipped when their turn comes.
    withdrawn: BTreeSet<u64>,
    /// Requests that have had their turn and are not over.
    under_way: usize,
    /// Tries that may still be answered soon.
    recent: ByService<usize>,
    /// The service whose lines are looked at first.
    first_service: usize,
}

impl Group {
    fn has_room(&self, service: Service) -> bool {
        let recent = |counts: &dyn Fn(&Service) -> bool| -> usize {
            Service::ALL.into_iter().filter(counts).map(|each| self.recent.get(each)).sum()
        };
        match self.window {
            Window::Single => self.under_way == 0,
            Window::Given(size) => self.under_way < size,
            Window::Default(size) => recent(&|_| true) < size,
            Window::ByClass if service.is_smp() => recent(&|s| s.is_smp()) < DEFAULT_SMP_WINDOW,
            Window::ByClass => recent(&|s| !s.is_smp()) < DEFAULT_GMP_WINDOW,
        }
    }

    /// Takes the first request of a line, and sends the line to the back.
    fn advance(&mut self, node: Node) -> Option<u64> {
        let Entry::Occupied(mut line) = self.lines.entry(node) else { return None };
        let mut serials = std::iter::from_fn(|| line.get_mut().pop_front());
        let serial = serials.find(|serial| !self.withdrawn.remove(serial));
        if line.get().is_empty() {
            line.remove();
        } else {
            self.line_up(node);
        }
        serial
    }

    /// Probes go first. So few may be in flight that they would be left over for the end.
    fn line_up(&mut self, node: Node) {
        let turns = self.turns.get_mut(node.service);
        if node.target == Target::Unknown { turns.push_front(node) } else { turns.push_back(node) }
    }
}

/// What the port's groups together ask of one node. It exists while a request is under way.
#[derive(Default)]
struct Load {
    under_way: usize,
    in_flight: usize,
    answers: u64,
    /// Whether the node answered nothing during a whole try. Its queue is then empty, and its
    /// requests should fail together.
    is_silent: bool,
    blocked: Vec<GroupId>,
}

/// What a request holds of the limits, from its turn to its end.
pub(super) struct Permit {
    pub(super) id: Id,
    /// `None` in a serial group.
    node: Option<Node>,
    holds_window: bool,
    flight: Option<Flight>,
}

/// What one try holds.
struct Flight {
    service: Service,
    is_recent: bool,
    loads_node: bool,
    /// How many answers the node had given when the try was sent.
    answers: u64,
}

impl Permit {
    /// Whether the scheduler wants to hear when the try is no longer likely to be answered soon.
    pub(super) fn is_recent(&self) -> bool {
        self.flight.as_ref().is_some_and(|flight| flight.is_recent)
    }
}

/// How a try ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Answered,
    TimedOut,
    Failed,
}

#[derive(Default)]
pub(super) struct Scheduler {
    groups: BTreeMap<GroupId, Box<Group>>,
    nodes: BTreeMap<Node, Load>,
    kernel: ByService<KernelAgent>,
    /// The groups that may be able to go on.
    pub(super) woken: Vec<GroupId>,
}

impl Scheduler {
    pub(super) fn open(&mut self, id: GroupId, window: Window) {
        let group = Group {
            window,
            submitted: 0,
            lines: BTreeMap::new(),
            turns: ByService::default(),
            withdrawn: BTreeSet::new(),
            under_way: 0,
            recent: ByService::default(),
            first_service: 0,
        };
        self.groups.insert(id, Box::new(group));
    }

    /// The group's tries in flight still count for their nodes and the kernel.
    pub(super) fn close(&mut self, id: GroupId) {
        self.groups.remove(&id);
        for service in Service::ALL {
            self.kernel.get_mut(service).withdraw(service.kernel_limit(), id, &mut self.woken);
        }
    }

    pub(super) fn submit(&mut self, group_id: GroupId, node: Node) -> Option<Id> {
        let group = self.groups.get_mut(&group_id)?;
        let node = if group.window.is_serial() { SERIAL_LINE } else { node };
        let serial = group.submitted;
        group.submitted += 1;
        let line = group.lines.entry(node).or_insert_with(|| {
            group.turns.get_mut(node.service).push_back(node);
            VecDeque::new()
        });
        line.push_back(serial);
        Some(Id { group: group_id, serial })
    }

    /// Cancels a request that has not had its turn.
    pub(super) fn withdraw(&mut self, id: Id) {
        if let Some(group) = self.groups.get_mut(&id.group) {
            group.withdrawn.insert(id.serial);
        }
    }

    pub(super) fn next_turn(&mut self, group_id: GroupId) -> Option<Permit> {
        let group = self.groups.get_mut(&group_id)?;
        let services = Service::ALL.into_iter().enumerate().cycle().skip(group.first_service);
        for (index, service) in services.take(Service::ALL.len()) {
            let kernel = self.kernel.get_mut(service);
            while !group.turns.get(service).is_empty()
                && group.has_room(service)
                && kernel.has_room(service.kernel_limit(), group_id, false)
            {
                let line = group.turns.get_mut(service).pop_front()?;
                let node = (!group.window.is_serial()).then_some(line);
                let load = node.and_then(|node| self.nodes.get_mut(&node));
                let limit = service.node_limit(line.target);
                if let Some(load) = load.filter(|load| load.in_flight >= limit && !load.is_silent) {
                    load.blocked.push(group_id);
                } else if let Some(serial) = group.advance(line) {
                    (group.under_way, group.first_service) = (group.under_way + 1, index + 1);
                    if let Some(node) = node {
                        self.nodes.entry(node).or_default().under_way += 1;
                    }
                    let id = Id { group: group_id, serial };
                    return Some(Permit { id, node, holds_window: true, flight: None });
                }
            }
        }
        None
    }

    /// Starts a try, if the kernel has room. A retry is not expected to be answered soon.
    pub(super) fn start_try(&mut self, permit: &mut Permit, class: u8, is_retry: bool) -> bool {
        let (service, group_id) = (Service::of(class), permit.id.group);
        let group = self.groups.get_mut(&group_id);
        let is_single = group.as_ref().is_some_and(|group| group.window == Window::Single);
        let kernel = self.kernel.get_mut(service);
        if !kernel.has_room(service.kernel_limit(), group_id, is_single) {
            return false;
        }
        kernel.acquire(group_id);
        let is_recent = !is_retry && !is_single;
        if let Some(group) = group.filter(|_| is_recent) {
            *group.recent.get_mut(service) += 1;
        }
        let mut flight = Flight { service, is_recent, loads_node: false, answers: 0 };
        if let Some((node, load)) = permit.node.and_then(|n| Some((n, self.nodes.get_mut(&n)?))) {
            flight.loads_node = is_recent || node.target != Target::Unknown;
            flight.answers = load.answers;
            load.in_flight += usize::from(flight.loads_node);
        }
        permit.flight = Some(flight);
        true
    }

    /// The try is no longer likely to be answered soon. A slow node still has it in its queue, but
    /// a silent cable must not hold up the other probes.
    pub(super) fn age(&mut self, permit: &mut Permit) {
        let Some(flight) = permit.flight.as_mut().filter(|flight| flight.is_recent) else { return };
        flight.is_recent = false;
        if let Some(group) = self.groups.get_mut(&permit.id.group) {
            *group.recent.get_mut(flight.service) -= 1;
            self.woken.push(permit.id.group);
        }
        if let Some(node) = permit.node.filter(|node| node.target == Target::Unknown) {
            flight.loads_node = false;
            self.unload(node, |load| load.in_flight -= 1);
        }
    }

    pub(super) fn end_try(&mut self, permit: &mut Permit, ending: Ending) {
        self.age(permit);
        let Some(Flight { service, loads_node, answers, .. }) = permit.flight.take() else {
            return;
        };
        self.kernel.get_mut(service).release(service.kernel_limit(), &mut self.woken);
        if let Some(node) = permit.node.filter(|_| loads_node) {
            self.unload(node, |load| {
                load.in_flight -= 1;
                match ending {
                    Ending::Answered => (load.answers, load.is_silent) = (load.answers + 1, false),
                    Ending::TimedOut => load.is_silent |= load.answers == answers,
                    Ending::Failed => {}
                }
            });
        }
    }

    /// Gives the request's place in its window to the next.
    pub(super) fn leave_window(&mut self, permit: &mut Permit) {
        let group = self.groups.get_mut(&permit.id.group);
        if let Some(group) = group.filter(|_| std::mem::take(&mut permit.holds_window)) {
            group.under_way -= 1;
            self.woken.push(permit.id.group);
        }
    }

    pub(super) fn finish(&mut self, mut permit: Permit) {
        debug_assert!(permit.flight.is_none(), "a try is still in flight");
        self.leave_window(&mut permit);
        if let Some(Entry::Occupied(mut load)) = permit.node.map(|node| self.nodes.entry(node)) {
            load.get_mut().under_way -= 1;
            if load.get().under_way == 0 {
                debug_assert!(load.get().blocked.is_empty(), "a line waits for an idle node");
                load.remove();
            }
        }
    }

    /// Lightens a node's load, and lets the lines that waited for it try again.
    fn unload(&mut self, node: Node, change: impl FnOnce(&mut Load)) {
        let load = self.nodes.get_mut(&node);
        debug_assert!(load.is_some(), "a try is in flight to a node without a load");
        let Some(load) = load else { return };
        change(load);
        for id in load.blocked.drain(..) {
            // A group that has closed meanwhile is gone.
            if let Some(group) = self.groups.get_mut(&id) {
                group.line_up(node);
                self.woken.push(id);
            }
        }
    }
}
