//! The job of one request.

use super::job::{Job, Step};
use crate::engine::{Completion, Request, RequestEvent, Tag};

/// Sees what happens to a request before it ends. The port is not locked, so it may print.
pub(crate) trait Observer {
    /// Called once, before the request is submitted.
    fn begin(&self, _request: &Request) {}

    /// Takes a retry, a redirect or a discarded answer.
    fn observe(&mut self, _event: RequestEvent) {}
}

impl Observer for () {}

pub(crate) struct Exchange<O = ()> {
    unsubmitted: Option<Request>,
    observer: O,
    completion: Option<Box<Completion>>,
}

impl<O: Observer> Exchange<O> {
    pub(crate) fn new(request: Request, observer: O) -> Self {
        Self { unsubmitted: Some(request), observer, completion: None }
    }
}

impl<O: Observer> Job for Exchange<O> {
    type Output = Box<Completion>;

    fn poll(&mut self) -> Step<Self::Output> {
        // The job still owns the request here, so a thread that is cancelled in a trace leaks nothing.
        if let Some(request) = &self.unsubmitted {
            self.observer.begin(request);
        }
        match self.unsubmitted.take() {
            Some(request) => Step::Ask(0, request),
            None => self.completion.take().map_or(Step::Wait, Step::Done),
        }
    }

    fn handle(&mut self, _tag: Tag, event: RequestEvent) {
        match event {
            RequestEvent::Done(completion) => self.completion = Some(completion),
            event => self.observer.observe(event),
        }
    }
}
