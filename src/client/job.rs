//! What a [`Driver`](super::Driver) runs: a state machine that asks for requests and takes their
//! outcomes.

use std::time::Instant;

use super::inbox::Interest;
use crate::engine::{Received, Request, RequestEvent, RequestFailure, Tag};

/// What a job wants next.
pub(crate) enum Step<T> {
    /// Submits a request. Its tag differs from those of the job's other requests that have not ended,
    /// unless it is to replace one whose target was unknown.
    Ask(Tag, Request),
    /// It has done a piece of work, and has more.
    Continue,
    /// It waits for one of its requests.
    Wait,
    /// It also waits for a message that no request awaits, or until the time has come.
    Listen { interest: Interest, until: Option<Instant> },
    /// It has something for the program, and goes on.
    Tell(T),
    /// It has ended. Any requests that it still has are cancelled.
    Done(T),
}

/// What a job has waited for.
pub(super) enum Input {
    Event(Tag, RequestEvent),
    /// The message that it has listened for, or why none came.
    Message(Result<Box<Received>, RequestFailure>),
    /// The time until which it has listened has come.
    Alarm,
}

impl Input {
    pub(super) fn ended_request(&self) -> Option<Tag> {
        if let Self::Event(tag, RequestEvent::Done(_)) = self { Some(*tag) } else { None }
    }

    pub(super) fn give_to(self, job: &mut impl Job) {
        match self {
            Self::Event(tag, event) => job.handle(tag, event),
            Self::Message(message) => job.hear(message),
            Self::Alarm => {}
        }
    }
}

/// A call, a reading of counters, a discovery or the like.
///
/// An event loop may be running it, so no method may work for more than a moment. A long piece of
/// work is cut up with [`Step::Continue`].
pub(crate) trait Job {
    type Output;

    /// Called at the start, and again after every step but a wait, and after every input.
    fn poll(&mut self) -> Step<Self::Output>;

    /// Takes what has happened to a request. Other threads go on meanwhile, so this may print.
    fn handle(&mut self, _tag: Tag, _event: RequestEvent) {}

    /// Takes the message that it has listened for, or why none came.
    fn hear(&mut self, _message: Result<Box<Received>, RequestFailure>) {}

    /// Whether a blocking call refills the window before the job gets an answer, and between the steps
    /// of a long piece of work. That does not suit a job whose next request must follow its answer at
    /// once, as a reset follows the reading of its port.
    fn keeps_window_full() -> bool
    where
        Self: Sized,
    {
        false
    }

    /// The same job with another output, so that jobs of several kinds fit one driver.
    fn map<T, F: FnMut(Self::Output) -> T>(self, convert: F) -> Mapped<Self, F>
    where
        Self: Sized,
    {
        Mapped { job: self, convert }
    }
}

pub(crate) struct Mapped<J, F> {
    job: J,
    convert: F,
}

impl<J: Job, T, F: FnMut(J::Output) -> T> Job for Mapped<J, F> {
    type Output = T;

    fn poll(&mut self) -> Step<T> {
        match self.job.poll() {
            Step::Ask(tag, request) => Step::Ask(tag, request),
            Step::Continue => Step::Continue,
            Step::Wait => Step::Wait,
            Step::Listen { interest, until } => Step::Listen { interest, until },
            Step::Tell(output) => Step::Tell((self.convert)(output)),
            Step::Done(output) => Step::Done((self.convert)(output)),
        }
    }

    fn handle(&mut self, tag: Tag, event: RequestEvent) {
        self.job.handle(tag, event);
    }

    fn hear(&mut self, message: Result<Box<Received>, RequestFailure>) {
        self.job.hear(message);
    }

    fn keeps_window_full() -> bool {
        J::keeps_window_full()
    }
}

impl<J: Job + ?Sized> Job for Box<J> {
    type Output = J::Output;

    fn poll(&mut self) -> Step<J::Output> {
        J::poll(self)
    }

    fn handle(&mut self, tag: Tag, event: RequestEvent) {
        J::handle(self, tag, event);
    }

    fn hear(&mut self, message: Result<Box<Received>, RequestFailure>) {
        J::hear(self, message);
    }
}
