//! The messages that no request awaits, kept until a listener takes them.
//!
//! Each listener has a mailbox of its own, so a server that reads nothing loses only its own
//! requests.

use std::collections::{BTreeMap, VecDeque};

use crate::engine::Received;
use crate::host::Agent;
use crate::wire::packet::MAD_SIZE;
use crate::wire::{class, method};

/// Which messages a listener wants. A message goes to the first kind that covers it and has an open
/// mailbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Interest {
    /// The SA's reports of traps.
    Reports,
    /// The requests that a server has registered for. Bit N of `methods` stands for method N.
    Requests { class: u8, class_version: u8, oui: Option<u32>, methods: u128 },
    /// The answers to MADs that the program has sent past the engine.
    Answers,
    /// Whatever no other listener wants, which is what `mad_receive_via` returns. This mailbox is
    /// always open, since a C program can register agents without telling us.
    Everything,
}

impl Interest {
    pub(crate) fn of_server(agent: &Agent) -> Self {
        let &Agent { class, class_version, oui, methods, .. } = agent;
        let oui = class::is_vendor_range2(class).then_some(oui);
        Self::Requests { class, class_version, oui, methods }
    }

    fn covers(self, message: &Received) -> bool {
        let (mad, is_request) = (&message.mad, !message.is_answer());
        match self {
            Self::Reports => {
                is_request && (mad.class(), mad.method()) == (class::SA, method::REPORT)
            }
            Self::Requests { class, class_version, oui, methods } => {
                let bit = 1_u128.checked_shl(mad.method().into()).unwrap_or(0);
                let is_of_class =
                    (mad.class(), mad.class_version(), mad.oui()) == (class, class_version, oui);
                is_request && is_of_class && methods & bit != 0
            }
            Self::Answers => !is_request,
            // A C program's buffer has room for one MAD.
            Self::Everything => message.length() <= MAD_SIZE,
        }
    }

    /// How many messages the mailbox holds. Traps come in bursts, as when a switch loses power.
    pub(super) const fn capacity(self) -> usize {
        if matches!(self, Self::Reports) { 1024 } else { 256 }
    }
}

/// In a full mailbox, a new message displaces the oldest one of a lower priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    TimeoutNotice,
    Reply,
    Request,
}

impl Precedence {
    fn of(message: &Received) -> Self {
        match message.is_answer() {
            true if message.is_notice() => Self::TimeoutNotice,
            true => Self::Reply,
            false => Self::Request,
        }
    }
}

#[derive(Default)]
struct Mailbox {
    messages: VecDeque<Box<Received>>,
    has_overflowed: bool,
}

impl Mailbox {
    fn push(&mut self, message: Box<Received>, capacity: usize) {
        if self.messages.len() == capacity {
            self.has_overflowed = true;
            match self.messages.iter().map(|kept| Precedence::of(kept)).zip(0..).min() {
                Some((lowest, oldest)) if lowest < Precedence::of(&message) => {
                    self.messages.remove(oldest);
                }
                _ => return,
            }
        }
        self.messages.push_back(message);
    }
}

/// A port's open mailboxes.
pub(super) struct Inbox {
    mailboxes: BTreeMap<Interest, Mailbox>,
    /// Whether the program sends or receives by itself. Until it does, nobody wants an answer.
    pub(super) keeps_answers: bool,
}

impl Inbox {
    pub(super) fn new() -> Self {
        Self {
            mailboxes: [(Interest::Everything, Mailbox::default())].into(),
            keeps_answers: false,
        }
    }

    /// Starts to keep these messages apart. It returns false if their mailbox was already open.
    pub(super) fn open(&mut self, interest: Interest) -> bool {
        let is_new = !self.mailboxes.contains_key(&interest);
        self.mailboxes.entry(interest).or_default();
        is_new
    }

    /// Drops a mailbox with the messages that are still in it.
    pub(super) fn close(&mut self, interest: Interest) {
        self.mailboxes.remove(&interest);
    }

    pub(super) fn keep(&mut self, message: Box<Received>) {
        if message.is_answer() && !self.keeps_answers {
            return;
        }
        let addressee = self.mailboxes.iter_mut().find(|(interest, _)| interest.covers(&message));
        if let Some((interest, mailbox)) = addressee {
            mailbox.push(message, interest.capacity());
        }
    }

    /// Whether a message is a report for which there is no subscription.
    pub(super) fn is_stray_report(&self, message: &Received) -> bool {
        Interest::Reports.covers(message) && !self.mailboxes.contains_key(&Interest::Reports)
    }

    pub(super) fn has_message(&self, interest: Interest) -> bool {
        self.mailboxes.get(&interest).is_some_and(|mailbox| !mailbox.messages.is_empty())
    }

    /// Takes the oldest message out of a mailbox.
    pub(super) fn take(&mut self, interest: Interest) -> Option<Box<Received>> {
        self.keeps_answers |= interest == Interest::Everything;
        self.mailboxes.get_mut(&interest)?.messages.pop_front()
    }

    /// Tells once that a mailbox has dropped messages, after the listener has taken those it kept.
    pub(super) fn take_overflow(&mut self, interest: Interest) -> bool {
        self.mailboxes.get_mut(&interest).is_some_and(|mailbox| {
            mailbox.messages.is_empty() && std::mem::take(&mut mailbox.has_overflowed)
        })
    }
}
