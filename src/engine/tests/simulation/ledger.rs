//! What has gone into the engine and come out of it, as its callers see that.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::engine::{GroupId, Id, Key, Received, Request, Service, Target, Window};

pub(super) type Node = (Target, Service);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stage {
    Waiting,
    Started,
    Ended,
    Cancelled,
}

pub(super) struct Entry {
    pub(super) id: Id,
    pub(super) group: usize,
    /// As it was submitted.
    pub(super) request: Request,
    pub(super) stage: Stage,
    pub(super) first_sent: Option<Instant>,
    pub(super) last_sent: Option<Instant>,
    /// Whether its next try follows a lost one.
    pub(super) is_retrying: bool,
    pub(super) refusals: usize,
    /// The time after its first try in which its driver did not run, or the kernel had no room.
    pub(super) held_up: Duration,
    /// Whether its driver knows that it has a try to send.
    pub(super) is_unsent: bool,
    pub(super) replies: Vec<Vec<u8>>,
}

impl Entry {
    pub(super) fn new(id: Id, group: usize, request: Request) -> Self {
        let (first_sent, last_sent, is_retrying, refusals, held_up, is_unsent, replies) =
            Default::default();
        let stage = Stage::Waiting;
        Self {
            id,
            group,
            request,
            stage,
            first_sent,
            last_sent,
            is_retrying,
            refusals,
            held_up,
            is_unsent,
            replies,
        }
    }

    pub(super) fn node(&self) -> Node {
        (self.request.target, Service::of(self.request.mad.class()))
    }

    pub(super) fn timeout(&self) -> Duration {
        Duration::from_millis(self.request.timeout_ms.into())
    }

    /// How long the kernel's late notices are waited for.
    pub(super) fn grace(&self) -> Duration {
        self.timeout() / 8 + Duration::from_millis(20)
    }

    pub(super) fn is_pending(&self) -> bool {
        matches!(self.stage, Stage::Waiting | Stage::Started)
    }
}

pub(super) struct Group {
    pub(super) id: GroupId,
    pub(super) window: Window,
    /// The index of each of its entries, by serial number.
    pub(super) entries: Vec<usize>,
    pub(super) pending: usize,
    pub(super) is_closed: bool,
    /// Whether the engine has named it since its driver last ran.
    pub(super) is_woken: bool,
    pub(super) paused_until: Instant,
}

impl Group {
    pub(super) fn is_serial(&self) -> bool {
        matches!(self.window, Window::Single | Window::Given(1))
    }
}

/// A try whose answer has not been read, and whose timeout has not passed.
pub(super) struct Flight {
    pub(super) index: usize,
    pub(super) key: Key,
    pub(super) sent: Instant,
    pub(super) due: Instant,
    pub(super) is_retry: bool,
    /// How many replies its node had given before it.
    answers: usize,
}

#[derive(Default)]
pub(super) struct NodeRecord {
    answers: usize,
    /// Whether it has answered nothing from the start of a lost try until now.
    pub(super) is_silent: bool,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) entries: Vec<Entry>,
    pub(super) groups: Vec<Group>,
    pub(super) flights: Vec<Flight>,
    pub(super) nodes: BTreeMap<Node, NodeRecord>,
}

impl Ledger {
    /// The node whose limit the entry counts for. Serial groups are outside those limits.
    pub(super) fn limited_node(&self, index: usize) -> Option<Node> {
        let entry = &self.entries[index];
        (!self.groups[entry.group].is_serial()).then(|| entry.node())
    }

    pub(super) fn note_send(&mut self, index: usize, key: Key, now: Instant) {
        let entry = &mut self.entries[index];
        entry.first_sent.get_or_insert(now);
        (entry.last_sent, entry.is_unsent) = (Some(now), false);
        let answers = self.nodes.entry(entry.node()).or_default().answers;
        let (due, is_retry) = (now + entry.timeout(), entry.is_retrying);
        self.flights.push(Flight { index, key, sent: now, due, is_retry, answers });
    }

    pub(super) fn note_answer(&mut self, message: &Received) {
        if !message.is_notice() {
            self.entries[message.mad.modifier() as usize].replies.push(message.bytes().to_vec());
        }
        let key = Key::of(&message.mad);
        if let Some(place) = self.flights.iter().position(|flight| flight.key == key) {
            self.land(place, !message.is_notice());
        }
    }

    pub(super) fn note_time(&mut self, now: Instant) {
        while let Some(place) = self.flights.iter().position(|flight| flight.due <= now) {
            self.land(place, false);
        }
    }

    fn land(&mut self, place: usize, is_answered: bool) {
        let flight = self.flights.swap_remove(place);
        let Some(node) = self.limited_node(flight.index) else { return };
        let record = self.nodes.get_mut(&node).unwrap();
        record.answers += usize::from(is_answered);
        record.is_silent = !is_answered && (record.is_silent || record.answers == flight.answers);
    }
}
