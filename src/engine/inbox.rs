//! The messages that no request awaits, kept for a program that receives by itself.

use std::collections::VecDeque;

use super::request::Received;
use crate::wire::packet::MAD_SIZE;

/// How many messages are kept.
pub(crate) const INBOX_LIMIT: usize = 256;

/// A message displaces one of less worth from a full inbox.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Notice,
    Reply,
    Request,
}

fn worth(message: &Received) -> Worth {
    match message.is_answer() {
        true if message.is_notice() => Worth::Notice,
        true => Worth::Reply,
        false => Worth::Request,
    }
}

#[derive(Default)]
pub(crate) struct Inbox {
    messages: VecDeque<(Worth, Received)>,
    /// Whether the program sends or receives by itself, and so may want answers as well.
    pub(crate) keeps_answers: bool,
    pub(crate) keeps_long_messages: bool,
}

impl Inbox {
    pub(super) fn keep(&mut self, message: Received) {
        let new = worth(&message);
        let fits = message.length() <= MAD_SIZE || self.keeps_long_messages;
        if !fits || (new != Worth::Request && !self.keeps_answers) {
            return;
        }
        if self.messages.len() == INBOX_LIMIT {
            let worths = self.messages.iter().map(|&(worth, _)| worth).zip(0..);
            match worths.min() {
                Some((least, oldest)) if least < new => drop(self.messages.remove(oldest)),
                _ => return,
            }
        }
        self.messages.push_back((new, message));
    }

    pub(crate) fn take_first(&mut self, is_wanted: impl Fn(&Received) -> bool) -> Option<Received> {
        let position = self.messages.iter().position(|(_, message)| is_wanted(message))?;
        self.messages.remove(position).map(|(_, message)| message)
    }

    pub(crate) fn has(&self, is_wanted: impl Fn(&Received) -> bool) -> bool {
        self.messages.iter().any(|(_, message)| is_wanted(message))
    }
}
