//! A group's waiting requests, in a line for each node, and its window.

use std::collections::{BTreeSet, VecDeque};

use super::id::Node;
use super::limits::{ByService, DEFAULT_GMP_WINDOW, DEFAULT_SMP_WINDOW, Service, Window};
use super::request::Target;
use super::table::Table;

/// A group's tries that may still be answered soon.
#[derive(Default)]
pub(super) struct Recent {
    smps: usize,
    others: usize,
}

impl Recent {
    pub(super) fn of(&mut self, service: Service) -> &mut usize {
        if service.is_smp() { &mut self.smps } else { &mut self.others }
    }
}

pub(super) struct Group {
    pub(super) window: Window,
    submitted: u64,
    /// A serial group needs no lines: its requests have their turns in this order.
    next_serial: u64,
    /// The serial numbers that wait for each node. Every line is in `turns`, or in its node's
    /// `blocked`.
    lines: Table<Node, VecDeque<u64>>,
    pub(super) turns: ByService<VecDeque<Node>>,
    /// Requests that were cancelled in their line, and are skipped when their turn comes.
    pub(super) withdrawn: BTreeSet<u64>,
    /// Requests that have had their turn and are not over.
    pub(super) under_way: usize,
    pub(super) recent: Recent,
    /// Services take turns too.
    pub(super) last_service: Service,
}

impl Group {
    pub(super) fn new(window: Window) -> Self {
        Self {
            window,
            submitted: 0,
            next_serial: 0,
            lines: Table::default(),
            turns: ByService::default(),
            withdrawn: BTreeSet::new(),
            under_way: 0,
            recent: Recent::default(),
            last_service: Service::General,
        }
    }

    /// Puts a request in line, and returns its serial number.
    pub(super) fn submit(&mut self, node: Node) -> u64 {
        let serial = self.submitted;
        self.submitted += 1;
        if !self.window.is_serial() {
            let line = self.lines.get_or_insert_with(node, VecDeque::new);
            line.push_back(serial);
            if line.len() == 1 {
                self.line_up(node);
            }
        }
        serial
    }

    pub(super) fn has_room(&self, service: Service) -> bool {
        let Recent { smps, others } = self.recent;
        match self.window {
            Window::Single => self.under_way == 0,
            Window::Given(size) => self.under_way < size,
            Window::Default(size) => smps + others < size,
            Window::ByClass if service.is_smp() => smps < DEFAULT_SMP_WINDOW,
            Window::ByClass => others < DEFAULT_GMP_WINDOW,
        }
    }

    /// Takes the first request of a line, and sends the line to the back.
    pub(super) fn advance(&mut self, node: Node) -> Option<u64> {
        let line = self.lines.get_mut(node)?;
        let mut serials = std::iter::from_fn(|| line.pop_front());
        let serial = serials.find(|serial| !self.withdrawn.remove(serial));
        if line.is_empty() {
            self.lines.remove(node);
        } else {
            self.line_up(node);
        }
        if serial.is_some() {
            (self.under_way, self.last_service) = (self.under_way + 1, node.service);
        }
        serial
    }

    /// Takes the next request of a serial group, once the one before is over.
    pub(super) fn advance_serially(&mut self) -> Option<u64> {
        while self.under_way == 0 && self.next_serial < self.submitted {
            let serial = self.next_serial;
            self.next_serial += 1;
            if !self.withdrawn.remove(&serial) {
                self.under_way = 1;
                return Some(serial);
            }
        }
        None
    }

    /// Probes go first. So few may be in flight that they would be left over for the end.
    pub(super) fn line_up(&mut self, node: Node) {
        let turns = self.turns.get_mut(node.service);
        if node.target == Target::Unknown { turns.push_front(node) } else { turns.push_back(node) }
    }
}
