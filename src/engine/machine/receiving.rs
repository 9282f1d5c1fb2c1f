//! The messages that the device delivers, and the timers that run when none comes.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use super::Engine;
use crate::engine::received::Received;
use crate::engine::sent::{SentTry, Stage};
use crate::engine::tids::Key;
use crate::wire::method;

impl Engine {
    fn answers_a_try(&self, message: &Received) -> bool {
        let Some(SentTry { id, .. }) = self.tries.get(&Key::of(&message.mad)) else { return false };
        // A Send is answered by a Send, which would otherwise count as a request.
        let asked = || Some(self.groups.get(&id.group)?.requests.get(id)?.request.mad.method());
        message.is_answer()
            || (message.mad.method() == method::SEND && asked() == Some(method::SEND))
    }

    /// Whether a message is the program's own business, and no answer to a request of ours.
    pub(crate) fn is_unsolicited(&self, message: &Received) -> bool {
        let is_late_answer = message.is_answer() && self.tids.is_spent(Key::of(&message.mad));
        !(is_late_answer || self.answers_a_try(message))
    }

    /// Takes a message from the device, and gives it back if it is unsolicited.
    pub(crate) fn handle_packet(
        &mut self,
        message: Box<Received>,
        now: Instant,
    ) -> Option<Box<Received>> {
        let key = Key::of(&message.mad);
        if !self.answers_a_try(&message) {
            return self.is_unsolicited(&message).then_some(message);
        } else if message.is_notice() {
            self.on_timeout(key, Some(message), now);
            return None;
        }
        // For ten seconds after an RMPP transfer, the kernel swallows another with its TID.
        let (sent, is_rmpp) = (self.remove_try(key)?, message.mad.is_rmpp());
        let group = self.groups.get_mut(&sent.id.group);
        if group.is_some_and(|group| group.on_reply(&sent, message, &mut self.subnet, now))
            || is_rmpp
        {
            self.tids.retire(key);
        }
        None
    }

    /// When [`handle_timeout`](Self::handle_timeout) has work.
    pub(crate) fn poll_timeout(&self) -> Option<Instant> {
        self.timers.peek().map(|&Reverse((due, _))| due)
    }

    /// Runs the timers up to `now`. Every message that had come by then must have been handled.
    #[cold]
    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        while let Some(&Reverse((_, key))) =
            self.timers.peek().filter(|Reverse((due, _))| *due <= now)
        {
            self.next_stage(key, now);
            self.timers.extend(self.timer_of(key).map(|due| Reverse((due, key))));
            self.drop_stale_timers();
        }
    }

    fn timer_of(&self, key: Key) -> Option<Instant> {
        self.tries.get(&key)?.timer()
    }

    pub(super) fn drop_stale_timers(&mut self) {
        while self.timers.peek().is_some_and(|&Reverse((due, key))| self.timer_of(key) != Some(due))
        {
            self.timers.pop();
        }
    }

    fn next_stage(&mut self, key: Key, now: Instant) {
        let Some(sent) = self.tries.get_mut(&key) else { return };
        let group = self.groups.get_mut(&sent.id.group);
        self.woken.extend(group.is_some().then_some(sent.id.group));
        match (sent.stage, group) {
            (Stage::Fresh, group) => {
                sent.stage = Stage::Overdue;
                if let Some(group) = group {
                    group.on_overdue(sent, &mut self.subnet, now);
                }
                let node = sent.busy_node.take();
                self.release_node(node);
            }
            (Stage::Overdue, Some(group)) => group.on_late(sent, now),
            (Stage::Overdue, None) => sent.wait_for_notice(Duration::ZERO),
            (Stage::Late(_), _) => self.on_timeout(key, None, now),
        }
    }

    #[cold]
    fn on_timeout(&mut self, key: Key, notice: Option<Box<Received>>, now: Instant) {
        let Some(sent) = self.remove_try(key) else { return };
        self.tids.retire(key);
        if let Some(group) = self.groups.get_mut(&sent.id.group) {
            group.on_timeout(&sent, notice, &mut self.subnet, now);
        }
    }
}
