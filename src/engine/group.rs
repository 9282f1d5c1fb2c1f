//! A group's windows, and what it has to send.

use std::collections::BTreeMap;
use std::time::Duration;

use super::backlog::Backlog;
use super::congestion::Congestion;
use super::gate::Gate;
use super::id::{GroupId, Id, Node};
use super::limits::{ByService, Service, Window};
use super::lines::{Lines, Resend, Waiting};
use super::request::{Event, Request, Transmit};
use super::tids::Key;

/// The group's tries on their way through the subnet.
pub(super) struct Path {
    pub(super) gate: Gate,
    pub(super) congestion: Congestion,
    /// The last Get that may be repeated, and was answered in good time.
    pub(super) witness: Option<(Id, Transmit)>,
}

impl Path {
    fn new(size: usize) -> Self {
        Self { gate: Gate::default(), congestion: Congestion::new(size), witness: None }
    }
}

pub(super) struct Group {
    pub(super) window: Window,
    pub(super) submitted: u64,
    /// The requests that wait in a serial group, which needs no lines.
    pub(super) in_order: Backlog<()>,
    pub(super) lines: Lines,
    /// By serial number, the resends that need no room in the window.
    pub(super) ready: ByService<BTreeMap<u64, (Resend, Node)>>,
    /// Requests that have had their turn and are not over.
    pub(super) under_way: usize,
    /// The tries that count for a window that the caller gave.
    pub(super) places: usize,
    pub(super) longest_timeout: Duration,
    /// Services take turns too.
    pub(super) last_service: Service,
    /// The try that its driver is writing.
    pub(super) sending: Option<Key>,
    /// The events that its driver has not taken yet.
    pub(super) outbox: Backlog<Event>,
    /// For all classes, unless SMPs have their own.
    path: Path,
    smp_path: Option<Box<Path>>,
}

impl Group {
    pub(super) fn new(window: Window) -> Self {
        Self {
            window,
            submitted: 0,
            in_order: Backlog::new(),
            lines: Lines::default(),
            ready: ByService::default(),
            under_way: 0,
            places: 0,
            longest_timeout: Duration::ZERO,
            last_service: Service::General,
            sending: None,
            outbox: Backlog::new(),
            path: Path::new(window.size(Service::General)),
            smp_path: (window == Window::ByClass)
                .then(|| Box::new(Path::new(window.size(Service::DirectedSmp)))),
        }
    }

    pub(super) fn path(&mut self, service: Service) -> &mut Path {
        self.smp_path.as_deref_mut().filter(|_| service.is_smp()).unwrap_or(&mut self.path)
    }

    pub(super) fn submit(&mut self, group: GroupId, request: &Request) -> Id {
        let id = Id { group, serial: self.submitted, node: Node::of(request) };
        self.submitted += 1;
        self.longest_timeout = self.longest_timeout.max(request.timeout());
        if self.window.is_serial() {
            self.in_order.push(id, ());
        } else {
            let (question, may_be_early) = (request.question(), request.may_be_early());
            self.lines.add(id.node, id.serial, Waiting { question, may_be_early });
        }
        id
    }

    pub(super) fn has_anything_to_send(&self) -> bool {
        self.in_order.len() > 0
            || !self.lines.is_empty()
            || Service::ALL.iter().any(|&service| !self.ready.get(service).is_empty())
    }

    /// Takes out a request that has not had its turn.
    pub(super) fn withdraw(&mut self, id: Id) {
        self.in_order.forget(id);
        self.lines.remove(id.node, None, id.serial);
    }

    pub(super) fn add_resend(&mut self, id: Id, resend: Resend) {
        if self.needs_no_room(id.node.service(), resend) {
            self.ready.get_mut(id.node.service()).insert(id.serial, (resend, id.node));
        } else {
            self.lines.add_resend(id.node, resend, id.serial);
        }
    }

    pub(super) fn withdraw_resend(&mut self, id: Id, resend: Resend) {
        self.ready.get_mut(id.node.service()).remove(&id.serial);
        self.lines.remove(id.node, Some(resend), id.serial);
    }

    pub(super) fn needs_no_room(&mut self, service: Service, resend: Resend) -> bool {
        self.window.is_serial()
            || matches!(resend, Resend::After(number) if self.path(service).gate.holds(number))
    }

    /// Whether a window that the caller gave allows another try.
    pub(super) fn has_place(&self) -> bool {
        !matches!(self.window, Window::Given(size) if self.places >= size)
    }

    /// Whether it allows another request.
    pub(super) fn may_start(&self) -> bool {
        match self.window {
            Window::Single => self.under_way == 0,
            Window::Given(size) => self.under_way < size,
            Window::Default(_) | Window::ByClass => true,
        }
    }
}
