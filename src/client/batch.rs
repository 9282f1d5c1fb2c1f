//! The job of many requests that do not depend on each other.

use super::exchange::ToRequest;
use super::job::{Job, Step, Tag};
use crate::engine::{Completion, Event, Request};

/// `conclude` is given each entry's place, the entry and its outcome, as they end.
pub(crate) struct Batch<Q: ToRequest, F> {
    entries: Vec<Q>,
    conclude: F,
    asked: usize,
    ended: usize,
    /// These wait until the port is unlocked.
    refused: Vec<(usize, Q::Error)>,
}

impl<Q: ToRequest, F: FnMut(usize, &Q, Result<&Completion, Q::Error>)> Batch<Q, F> {
    pub(crate) fn new(entries: Vec<Q>, conclude: F) -> Self {
        Self { entries, conclude, asked: 0, ended: 0, refused: Vec::new() }
    }

    fn end(&mut self, index: usize, outcome: Result<&Completion, Q::Error>) {
        self.ended += 1;
        if let Some(entry) = self.entries.get(index) {
            (self.conclude)(index, entry, outcome);
        }
    }
}

impl<Q: ToRequest, F: FnMut(usize, &Q, Result<&Completion, Q::Error>)> Job for Batch<Q, F> {
    type Output = ();

    fn poll(&mut self) -> Step<()> {
        while let Some((index, error)) = self.refused.pop() {
            self.end(index, Err(error));
        }
        if self.asked < self.entries.len() {
            self.asked += 1;
            return Step::Ask(self.asked as Tag - 1);
        }
        if self.ended == self.entries.len() { Step::Done(()) } else { Step::Wait }
    }

    fn request(&mut self, tag: Tag) -> Option<Request> {
        let request = self.entries.get(tag as usize)?.request();
        request.map_err(|error| self.refused.push((tag as usize, error))).ok()
    }

    fn handle(&mut self, tag: Tag, event: Event) {
        if let Event::Done(completion) = event {
            self.end(tag as usize, Ok(&completion));
        }
    }
}
