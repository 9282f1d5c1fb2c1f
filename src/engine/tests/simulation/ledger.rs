//! What has gone into the engine and come out of it, as its callers see that.

use std::time::{Duration, Instant};

use crate::engine::limits::Service;
use crate::engine::{GroupId, Id, Key, Received, Request, Schedule, Target, Window};
use crate::wire::{class, method};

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
    pub(super) refusals: usize,
    /// The time after its first try in which its driver did not run, or the kernel had no room.
    pub(super) held_up: Duration,
    /// Whether its driver knows that it has a try to send.
    pub(super) is_unsent: bool,
    pub(super) replies: Vec<Vec<u8>>,
    /// Whether a request of its group to its node may have timed out before its turn.
    pub(super) is_hopeless: bool,
}

impl Entry {
    pub(super) fn new(id: Id, group: usize, request: Request) -> Self {
        let (first_sent, refusals, held_up, is_unsent, replies, is_hopeless) = Default::default();
        let stage = Stage::Waiting;
        Self {
            id,
            group,
            request,
            stage,
            first_sent,
            refusals,
            held_up,
            is_unsent,
            replies,
            is_hopeless,
        }
    }

    /// How it is to be sent. Of the attributes here, all are standard.
    pub(super) fn schedule(&self) -> Schedule {
        let Request { mad, schedule, .. } = &self.request;
        let is_harmless = mad.method() == method::GET && mad.class() != class::SA;
        if is_harmless { *schedule } else { Schedule::Fixed }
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
    /// Whether it is the first of its request.
    pub(super) is_first: bool,
    /// Whether a later try has been answered: in its window, and by its node.
    pub(super) is_overtaken: bool,
    pub(super) is_overtaken_at_node: bool,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) entries: Vec<Entry>,
    pub(super) groups: Vec<Group>,
    /// In the order in which they were sent.
    pub(super) flights: Vec<Flight>,
}

impl Ledger {
    /// The node whose limit the entry counts for. Serial groups are outside those limits.
    pub(super) fn limited_node(&self, index: usize) -> Option<Node> {
        let entry = &self.entries[index];
        (!self.groups[entry.group].is_serial()).then(|| entry.node())
    }

    pub(super) fn share_a_window(&self, one: usize, other: usize) -> bool {
        let (one, other) = (&self.entries[one], &self.entries[other]);
        let is_same_kind = one.node().1.is_smp() == other.node().1.is_smp();
        one.group == other.group
            && (self.groups[one.group].window != Window::ByClass || is_same_kind)
    }

    /// The engine has asked for the entry's request.
    pub(super) fn note_turn(&mut self, index: usize, now: Instant) {
        let entry = &self.entries[index];
        let has_timed_out = |other: &Entry| {
            (other.group, other.node()) == (entry.group, entry.node())
                && other.first_sent.is_some_and(|first| first + other.timeout() <= now)
        };
        self.entries[index].is_hopeless = self.entries.iter().any(has_timed_out);
        self.entries[index].stage = Stage::Started;
    }

    pub(super) fn note_send(&mut self, index: usize, key: Key, now: Instant) {
        let entry = &mut self.entries[index];
        let is_first = entry.first_sent.is_none();
        entry.first_sent.get_or_insert(now);
        entry.is_unsent = false;
        let (due, is_overtaken, is_overtaken_at_node) = (now + entry.timeout(), false, false);
        self.flights.push(Flight {
            index,
            key,
            sent: now,
            due,
            is_first,
            is_overtaken,
            is_overtaken_at_node,
        });
    }

    pub(super) fn note_answer(&mut self, message: &Received) {
        let (key, index) = (Key::of(&message.mad), message.mad.modifier() as usize);
        let place = self.flights.iter().position(|flight| flight.key == key);
        if let Some(place) = place {
            self.flights.remove(place);
        }
        if message.is_notice() {
            return;
        }
        self.entries[index].replies.push(message.bytes().to_vec());
        // A reply that comes within the grace may be to any try.
        for earlier in 0..place.unwrap_or(self.flights.len()) {
            let other = self.flights[earlier].index;
            self.flights[earlier].is_overtaken |= self.share_a_window(index, other);
            self.flights[earlier].is_overtaken_at_node |=
                self.entries[index].node() == self.entries[other].node();
        }
    }

    pub(super) fn note_time(&mut self, now: Instant) {
        self.flights.retain(|flight| flight.due > now);
    }
}
