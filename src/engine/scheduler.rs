//! Whose turn it is.
//!
//! A group keeps its waiting requests in a line for each node, and the lines take turns. A line
//! whose node is at its limit steps aside until the node answers, so no step looks at more than a
//! few lines.

use super::group::Group;
use super::id::{ByGroup, GroupId, Id, Node};
use super::limits::{ByService, Service, Window};
use super::pacing::KernelAgent;
use super::request::Target;
use super::table::Table;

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

impl Load {
    fn is_full(&self, node: Node) -> bool {
        self.in_flight >= node.service.node_limit(node.target) && !self.is_silent
    }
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
    groups: ByGroup<Group>,
    nodes: Table<Node, Load>,
    kernel: ByService<KernelAgent>,
    /// The groups that may be able to go on.
    pub(super) woken: Vec<GroupId>,
}

impl Scheduler {
    pub(super) fn open(&mut self, id: GroupId, window: Window) {
        self.groups.insert(id, Group::new(window));
    }

    /// The group's tries in flight still count for their nodes and the kernel.
    pub(super) fn close(&mut self, id: GroupId) {
        self.groups.remove(id);
        for service in Service::ALL {
            self.kernel.get_mut(service).withdraw(service.kernel_limit(), id, &mut self.woken);
        }
    }

    pub(super) fn submit(&mut self, group_id: GroupId, node: Node) -> Option<Id> {
        Some(Id { group: group_id, serial: self.groups.get_mut(group_id)?.submit(node) })
    }

    /// Cancels a request that has not had its turn.
    pub(super) fn withdraw(&mut self, id: Id) {
        if let Some(group) = self.groups.get_mut(id.group) {
            group.withdrawn.insert(id.serial);
        }
    }

    pub(super) fn next_turn(&mut self, group_id: GroupId) -> Option<Permit> {
        let group = self.groups.get_mut(group_id)?;
        let permit = |serial, node| Permit {
            id: Id { group: group_id, serial },
            node,
            holds_window: true,
            flight: None,
        };
        if group.window.is_serial() {
            return group.advance_serially().map(|serial| permit(serial, None));
        }
        let mut service = group.last_service;
        for _ in Service::ALL {
            service = service.next();
            let kernel = self.kernel.get_mut(service);
            while !group.turns.get(service).is_empty()
                && group.has_room(service)
                && kernel.has_room(service.kernel_limit(), group_id, false)
            {
                let node = group.turns.get_mut(service).pop_front()?;
                if let Some(load) = self.nodes.get_mut(node).filter(|load| load.is_full(node)) {
                    load.blocked.push(group_id);
                } else if let Some(serial) = group.advance(node) {
                    self.nodes.get_or_insert_with(node, Load::default).under_way += 1;
                    return Some(permit(serial, Some(node)));
                }
            }
        }
        None
    }

    /// Starts a try, if the kernel has room. A retry is not expected to be answered soon.
    pub(super) fn start_try(&mut self, permit: &mut Permit, class: u8, is_retry: bool) -> bool {
        let (service, group_id) = (Service::of(class), permit.id.group);
        let group = self.groups.get_mut(group_id);
        let is_single = group.as_ref().is_some_and(|group| group.window == Window::Single);
        let kernel = self.kernel.get_mut(service);
        if !kernel.has_room(service.kernel_limit(), group_id, is_single) {
            return false;
        }
        kernel.acquire(group_id);
        let is_recent = !is_retry && !is_single;
        if let Some(group) = group.filter(|_| is_recent) {
            *group.recent.of(service) += 1;
        }
        let mut flight = Flight { service, is_recent, loads_node: false, answers: 0 };
        if let Some((node, load)) = permit.node.and_then(|n| Some((n, self.nodes.get_mut(n)?))) {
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
        if let Some(group) = self.groups.get_mut(permit.id.group) {
            *group.recent.of(flight.service) -= 1;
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
        let group = self.groups.get_mut(permit.id.group);
        if let Some(group) = group.filter(|_| std::mem::take(&mut permit.holds_window)) {
            group.under_way -= 1;
            self.woken.push(permit.id.group);
        }
    }

    pub(super) fn finish(&mut self, mut permit: Permit) {
        debug_assert!(permit.flight.is_none(), "a try is still in flight");
        self.leave_window(&mut permit);
        if let Some((node, load)) = permit.node.and_then(|n| Some((n, self.nodes.get_mut(n)?))) {
            load.under_way -= 1;
            if load.under_way == 0 {
                debug_assert!(load.blocked.is_empty(), "a line waits for an idle node");
                self.nodes.remove(node);
            }
        }
    }

    /// Lightens a node's load, and lets the lines that waited for it try again.
    fn unload(&mut self, node: Node, change: impl FnOnce(&mut Load)) {
        let load = self.nodes.get_mut(node);
        debug_assert!(load.is_some(), "a try is in flight to a node without a load");
        let Some(load) = load else { return };
        change(load);
        for id in load.blocked.drain(..) {
            // A group that has closed meanwhile is gone.
            if let Some(group) = self.groups.get_mut(id) {
                group.line_up(node);
                self.woken.push(id);
            }
        }
    }
}
