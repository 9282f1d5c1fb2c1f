//! The job of many requests that do not depend on each other.

use super::job::{Job, Step};
use crate::engine::{Completion, Request, RequestEvent, Tag, Window};

/// What a request is built from, such as an entry of a C program's array.
pub(crate) trait ToRequest {
    /// Why it is no valid request.
    type Error;

    fn request(&self) -> Result<Request, Self::Error>;
}

/// `conclude` is given each entry's place, the entry and its outcome, as they end.
pub(crate) struct Batch<Q: ToRequest, F> {
    entries: Vec<Q>,
    conclude: F,
    asked: usize,
    ended: usize,
    /// In a window of one, an entry is read only once the one before has ended. Its payload may be
    /// that one's reply.
    is_serial: bool,
}

impl<Q: ToRequest, F: FnMut(usize, &Q, Result<&Completion, Q::Error>)> Batch<Q, F> {
    pub(crate) fn new(entries: Vec<Q>, window: Window, conclude: F) -> Self {
        Self { entries, conclude, asked: 0, ended: 0, is_serial: window.is_serial() }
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
        let index = self.asked;
        let Some(entry) =
            self.entries.get(index).filter(|_| !self.is_serial || self.ended == index)
        else {
            return if self.ended == self.entries.len() { Step::Done(()) } else { Step::Wait };
        };
        self.asked += 1;
        match entry.request() {
            Ok(request) => Step::Ask(index as Tag, request),
            Err(error) => {
                self.end(index, Err(error));
                Step::Continue
            }
        }
    }

    fn handle(&mut self, tag: Tag, event: RequestEvent) {
        if let RequestEvent::Done(completion) = event {
            self.end(tag as usize, Ok(&completion));
        }
    }
}
