//! Who awaits which reply on a port, and the messages that were read for someone else.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use super::message::{Key, Message};
use crate::capi::abi::IB_MAD_SIZE;
use crate::mad::method;

/// How many unclaimed messages wait for `mad_receive_via`.
pub const INBOX_LIMIT: usize = 256;
/// How many abandoned transactions are remembered.
const ABANDONED_LIMIT: usize = 64;

/// One call into the library that uses the port.
pub(super) type Caller = u32;

#[derive(Clone, Copy, Default)]
pub(super) struct Claim {
    pub(super) caller: Caller,
    /// The place in the caller's window.
    pub(super) slot: usize,
    /// A Send is answered by a Send, which otherwise counts as a request.
    pub(super) takes_send: bool,
}

/// Whose a message is.
pub(super) enum Owner {
    Claimant(Claim),
    /// It answers a transaction that was given up.
    Gone,
    Nobody,
}

pub(super) struct Ledger {
    /// Not a `HashMap`, which valgrind reports as possibly lost in every port that stays open.
    claims: BTreeMap<Key, Claim>,
    /// Given up while the kernel may still answer, and so unfit for reuse.
    abandoned: VecDeque<Key>,
    /// Answers that wait for their claimants. The claims bound it.
    mail: VecDeque<(Claim, Message)>,
    inbox: VecDeque<Message>,
    /// Whether the program sends and receives by itself, and so may want unclaimed answers.
    pub(super) keeps_answers: bool,
}

impl Default for Ledger {
    fn default() -> Self {
        // An emptied map keeps its first node, so that not even the first call allocates.
        let mut claims = BTreeMap::from([Default::default()]);
        claims.pop_first();
        Self {
            claims,
            abandoned: VecDeque::with_capacity(ABANDONED_LIMIT),
            mail: VecDeque::new(),
            inbox: VecDeque::new(),
            keeps_answers: false,
        }
    }
}

impl Ledger {
    /// Fails if an answer with this key could be another transaction's.
    pub(super) fn claim(&mut self, key: Key, claim: Claim) -> bool {
        match self.claims.entry(key) {
            Entry::Vacant(place) if !self.abandoned.contains(&key) => {
                place.insert(claim);
                true
            }
            _ => false,
        }
    }

    /// Fails if the answer has come meanwhile, and is in the mail.
    pub(super) fn abandon(&mut self, key: Key, caller: Caller) -> bool {
        if self.claims.get(&key).is_none_or(|claim| claim.caller != caller) {
            return false;
        }
        self.claims.remove(&key);
        if self.abandoned.len() == ABANDONED_LIMIT {
            self.abandoned.pop_front();
        }
        self.abandoned.push_back(key);
        true
    }

    /// Drops all that a caller has left behind.
    pub(super) fn forget(&mut self, caller: Caller) {
        let own = self.claims.iter().filter(|(_, claim)| claim.caller == caller);
        for key in own.map(|(key, _)| *key).collect::<Vec<_>>() {
            self.abandon(key, caller);
        }
        self.mail.retain(|(claim, _)| claim.caller != caller);
    }

    pub(super) fn owner(&self, message: &Message) -> Owner {
        let key = message.key();
        match self.claims.get(&key) {
            Some(claim) if message.is_answer() => Owner::Claimant(*claim),
            Some(claim) if claim.takes_send && message.method() == method::SEND => {
                Owner::Claimant(*claim)
            }
            _ if message.is_answer() && self.abandoned.contains(&key) => Owner::Gone,
            _ => Owner::Nobody,
        }
    }

    /// Finds the owner, and ends the claim that the message answers.
    pub(super) fn settle(&mut self, message: &Message) -> Owner {
        let (owner, key) = (self.owner(message), message.key());
        match owner {
            Owner::Claimant(_) => drop(self.claims.remove(&key)),
            Owner::Gone => self.abandoned.retain(|abandoned| *abandoned != key),
            Owner::Nobody => {}
        }
        owner
    }

    pub(super) fn post(&mut self, claim: Claim, message: Message) {
        self.mail.push_back((claim, message));
    }

    pub(super) fn collect(&mut self, caller: Caller) -> Option<(Claim, Message)> {
        self.mail.remove(self.mail.iter().position(|(claim, _)| claim.caller == caller)?)
    }

    /// Keeps an unclaimed message for `mad_receive_via`. When the inbox is full, an answer makes
    /// room for a request, and anything else new is dropped.
    pub(super) fn keep(&mut self, message: &Message) -> bool {
        if message.length() > IB_MAD_SIZE || (message.is_answer() && !self.keeps_answers) {
            return false;
        }
        if self.inbox.len() == INBOX_LIMIT && !message.is_answer() {
            if let Some(oldest_answer) = self.inbox.iter().position(Message::is_answer) {
                self.inbox.remove(oldest_answer);
            }
        }
        let has_room = self.inbox.len() < INBOX_LIMIT;
        if has_room {
            self.inbox.push_back(message.clone());
        }
        has_room
    }

    pub(super) fn take_kept(&mut self) -> Option<Message> {
        self.inbox.pop_front()
    }
}
