//! What a group has to send, in a line for each node. The lines take turns.
//!
//! A line whose node is at its limit steps aside until that changes, so no step looks at more than
//! a few lines.

use std::collections::{BTreeMap, BTreeSet};

use super::flight::Number;
use super::id::Node;
use super::limits::{ByService, Service};
use super::map::Map;
use super::request::Question;

/// A node is not given up before it has left this many tries in a row unanswered.
const GIVE_UP_AFTER: u32 = 5;

/// What is kept of a request until its turn comes.
#[derive(Clone, Copy)]
pub(super) struct Waiting {
    pub(super) question: Question,
    pub(super) may_be_early: bool,
}

/// Why a request that has had its turn is to be sent. The most urgent sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Resend {
    /// This try has timed out. Where it still counts, the next takes its place.
    After(Number),
    /// It has been redirected or refused, or is the next of a serial group.
    Anew,
    Copy,
}

/// Lines with resends go first. Probes follow: so few may be in flight that they would be left over
/// for the end.
#[derive(Clone, Copy)]
enum Rank {
    Resends,
    Probes,
    Others,
}

/// A place in the order of turns: a rank above a running number, so that one comparison sorts by both.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket(u64);

impl Ticket {
    const RANK_SHIFT: u32 = 62;

    fn new(rank: Rank, number: u64) -> Self {
        Self((rank as u64) << Self::RANK_SHIFT | number)
    }

    fn has_rank(self, rank: Rank) -> bool {
        self.0 >> Self::RANK_SHIFT == rank as u64
    }
}

#[derive(Default)]
pub(super) struct Line {
    /// With its serial number. Most hosts have no other request, and so need no map.
    first: Option<(u64, Waiting)>,
    behind: BTreeMap<u64, Waiting>,
    resends: BTreeSet<(Resend, u64)>,
    /// `None` while it stands aside.
    ticket: Option<Ticket>,
    /// How many tries have become overdue since the node last answered.
    unanswered: u32,
    /// What has timed out since then. Requests below the serial number were waiting at the time.
    given_up: BTreeMap<Question, u64>,
}

impl Line {
    pub(super) fn first_waiting(&self) -> Option<(u64, Waiting)> {
        self.first
    }

    /// Tells whether the request was waiting.
    fn remove_waiting(&mut self, serial: u64) -> bool {
        if self.first.is_some_and(|(first, _)| first == serial) {
            self.first = self.behind.pop_first();
            return true;
        }
        self.behind.remove(&serial).is_some()
    }

    pub(super) fn first_resend(&self) -> Option<(Resend, u64)> {
        self.resends.first().copied()
    }

    pub(super) fn retry_after(&self, number: Number) -> Option<(Resend, u64)> {
        let retry = Resend::After(number);
        self.resends.range((retry, 0)..=(retry, u64::MAX)).next().copied()
    }

    pub(super) fn first_copy(&self) -> Option<(Resend, u64)> {
        self.resends.range((Resend::Copy, 0)..).next().copied()
    }

    /// The first request, if it asks what the node has been given up for.
    fn first_hopeless(&self) -> Option<u64> {
        let (serial, waiting) = self.first_waiting()?;
        (serial < *self.given_up.get(&waiting.question)?).then_some(serial)
    }
}

#[derive(Default)]
pub(super) struct Lines {
    /// None is empty.
    by_node: Map<Node, Box<Line>>,
    turns: ByService<BTreeMap<Ticket, Node>>,
    tickets: u64,
    /// The lines that begin with a hopeless request. They stand aside.
    hopeless: BTreeSet<Node>,
}

impl Lines {
    pub(super) fn is_empty(&self) -> bool {
        self.by_node.is_empty()
    }

    pub(super) fn get(&self, node: Node) -> Option<&Line> {
        self.by_node.get(&node).map(|line| &**line)
    }

    pub(super) fn add(&mut self, node: Node, serial: u64, waiting: Waiting) {
        let line = self.by_node.entry(node).or_default();
        if line.first.is_some() {
            line.behind.insert(serial, waiting);
        } else {
            line.first = Some((serial, waiting));
            self.line_up(node);
        }
    }

    pub(super) fn add_resend(&mut self, node: Node, resend: Resend, serial: u64) {
        self.by_node.entry(node).or_default().resends.insert((resend, serial));
        self.line_up(node);
    }

    /// Takes out a request's first try or a resend, and sends its line to the back.
    pub(super) fn remove(&mut self, node: Node, resend: Option<Resend>, serial: u64) {
        let Some(line) = self.by_node.get_mut(&node) else { return };
        let was_there = match resend {
            Some(resend) => line.resends.remove(&(resend, serial)),
            None => line.remove_waiting(serial),
        };
        if !was_there {
            return;
        }
        if line.first_hopeless().is_some() {
            self.hopeless.insert(node);
        } else {
            self.hopeless.remove(&node);
        }
        let is_empty = line.first.is_none() && line.resends.is_empty();
        self.step_aside(node);
        if is_empty {
            self.by_node.remove(&node);
        } else {
            self.line_up(node);
        }
    }

    /// Gives a line a turn, unless it has one of its rank.
    pub(super) fn line_up(&mut self, node: Node) {
        let line = self.by_node.get_mut(&node).filter(|_| !self.hopeless.contains(&node));
        let Some(line) = line else { return };
        let rank = match line.resends.is_empty() {
            false => Rank::Resends,
            true if node.is_unknown() => Rank::Probes,
            true => Rank::Others,
        };
        if line.ticket.is_some_and(|ticket| ticket.has_rank(rank)) {
            return;
        }
        self.tickets += 1;
        let (turns, ticket) = (self.turns.get_mut(node.service()), Ticket::new(rank, self.tickets));
        if let Some(old) = line.ticket.replace(ticket) {
            turns.remove(&old);
        }
        turns.insert(ticket, node);
    }

    pub(super) fn step_aside(&mut self, node: Node) {
        if let Some(ticket) = self.by_node.get_mut(&node).and_then(|line| line.ticket.take()) {
            self.turns.get_mut(node.service()).remove(&ticket);
        }
    }

    pub(super) fn next(&self, service: Service) -> Option<Node> {
        self.turns.get(service).first_key_value().map(|(_, &node)| node)
    }

    /// A line far from the next, and from those of the attempts before. Nodes that are listed
    /// together tend to be dead together.
    pub(super) fn elsewhere(&self, service: Service, attempt: u32) -> Option<Node> {
        let turns = self.turns.get(service);
        let tickets = || turns.range(Ticket::new(Rank::Others, 0)..).map(|(ticket, _)| ticket.0);
        let Some((first, last)) = tickets().next().zip(tickets().next_back()) else {
            return self.next(service);
        };
        // From the end: 0, 1/2, 1/4, 3/4, 1/8 and so on.
        let back = (last - first).saturating_mul((attempt as u8).reverse_bits().into()) / 256;
        turns.range(Ticket(last - back)..).next().map(|(_, &node)| node)
    }

    pub(super) fn note_overdue(&mut self, node: Node) {
        if let Some(line) = self.by_node.get_mut(&node) {
            line.unanswered = line.unanswered.saturating_add(1);
        }
    }

    pub(super) fn note_answer(&mut self, node: Node) {
        if let Some(line) = self.by_node.get_mut(&node).filter(|line| line.unanswered > 0) {
            line.unanswered = 0;
            line.given_up.clear();
            if self.hopeless.remove(&node) {
                self.line_up(node);
            }
        }
    }

    /// A request has used up its tries on a silent node. Those that wait with the same question are
    /// hopeless. Others get their turn, since an agent may ignore one attribute only.
    pub(super) fn give_up(&mut self, node: Node, question: Question, submitted: u64) {
        let line = self.by_node.get_mut(&node).filter(|line| line.unanswered >= GIVE_UP_AFTER);
        let Some(line) = line else { return };
        line.given_up.insert(question, submitted);
        if line.first_hopeless().is_some() {
            self.hopeless.insert(node);
            self.step_aside(node);
        }
    }

    pub(super) fn take_hopeless(&mut self) -> Option<(Node, u64)> {
        let node = self.hopeless.pop_first()?;
        let serial = self.get(node)?.first_hopeless()?;
        self.remove(node, None, serial);
        Some((node, serial))
    }
}
