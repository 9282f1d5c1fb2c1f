//! Transaction ids, which pair a reply with its request.

use std::collections::VecDeque;

use crate::wire::packet::Mad;

/// The engine's own TIDs have this bit, and those of `mad_trid` lack it.
pub(crate) const OWN_TID_BIT: u32 = 1 << 31;
/// How many of its latest TIDs the engine recognises in a late answer.
const RECOGNISED: u32 = 1 << 18;
/// How many of the program's TIDs are kept out of use.
const RETIRED_LIMIT: usize = 1024;

/// The class, and the half of the TID that the kernel leaves alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    tid: u32,
    class: u8,
}

impl Key {
    pub(crate) fn of(mad: &Mad) -> Self {
        Self { tid: mad.tid() as u32, class: mad.class() }
    }
}

#[derive(Default)]
pub(super) struct Tids {
    next: u32,
    /// How many TIDs before `next` are known to be the engine's.
    issued: u32,
    /// The oldest is first.
    retired: VecDeque<Key>,
}

impl Tids {
    pub(super) fn new(seed: u32) -> Self {
        Self { next: seed | OWN_TID_BIT, ..Self::default() }
    }

    /// A counter never repeats itself soon, so the engine's own TIDs need no retiring.
    pub(super) fn fresh(&mut self) -> u32 {
        let tid = self.next;
        self.next = tid.wrapping_add(1) | OWN_TID_BIT;
        self.issued = (self.issued + 1).min(RECOGNISED);
        tid
    }

    fn is_own(&self, key: Key) -> bool {
        let age = self.next.wrapping_sub(key.tid) & !OWN_TID_BIT;
        key.tid & OWN_TID_BIT != 0 && (1..=self.issued).contains(&age)
    }

    /// Keeps a TID out of use, since an answer to it may still come or the kernel would swallow one.
    #[cold]
    pub(super) fn retire(&mut self, key: Key) {
        if !self.is_spent(key) {
            self.retired.push_back(key);
        }
        if self.retired.len() > RETIRED_LIMIT {
            self.retired.pop_front();
        }
    }

    /// Whether an answer with this key could belong to a request that is over.
    pub(super) fn is_spent(&self, key: Key) -> bool {
        self.is_own(key) || self.retired.contains(&key)
    }

    /// Leaves a TID to the program, which has sent it past the engine and wants its answer.
    pub(super) fn cede(&mut self, key: Key) {
        if self.is_own(key) {
            self.issued = 0;
        }
        self.retired.retain(|&retired| retired != key);
    }
}
