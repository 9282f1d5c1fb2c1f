//! The job of one request.

use std::convert::Infallible;

use super::job::{Job, Step, Tag};
use crate::engine::{Completion, Event, Request};

/// A request, in whatever small form suits its owner while it waits for its turn.
pub(crate) trait ToRequest {
    /// Why it is no valid request.
    type Error;

    fn request(&self) -> Result<Request, Self::Error>;

    /// Called once, before the request is put in line.
    fn begin(&self) {}

    /// Sees the retries and redirects on the way.
    fn observe(&mut self, _step: Event) {}
}

impl ToRequest for Request {
    type Error = Infallible;

    fn request(&self) -> Result<Request, Infallible> {
        Ok(self.clone())
    }
}

pub(crate) struct Exchange<Q: ToRequest> {
    source: Q,
    has_asked: bool,
    outcome: Option<Result<Box<Completion>, Box<Q::Error>>>,
}

impl<Q: ToRequest> Exchange<Q> {
    pub(crate) fn new(source: Q) -> Self {
        Self { source, has_asked: false, outcome: None }
    }
}

impl<Q: ToRequest> Job for Exchange<Q> {
    type Output = Result<Box<Completion>, Q::Error>;

    fn poll(&mut self) -> Step<Self::Output> {
        match self.outcome.take() {
            Some(outcome) => Step::Done(outcome.map_err(|error| *error)),
            None if std::mem::replace(&mut self.has_asked, true) => Step::Wait,
            None => {
                self.source.begin();
                Step::Ask(0)
            }
        }
    }

    fn request(&mut self, _tag: Tag) -> Option<Request> {
        self.source.request().map_err(|error| self.outcome = Some(Err(Box::new(error)))).ok()
    }

    fn handle(&mut self, _tag: Tag, event: Event) {
        match event {
            Event::Done(completion) => self.outcome = Some(Ok(completion)),
            step => self.source.observe(step),
        }
    }
}
