//! What a [`Driver`](super::Driver) runs: a state machine that asks for requests and takes their
//! outcomes.

use std::time::Instant;

use super::inbox::Interest;
use crate::engine::{Received, Request, RequestEvent, RequestFailure};

/// A job's own name for one of its requests.
pub(crate) type Tag = u64;

/// What a job wants next.
pub(crate) enum Step<T> {
    /// Submits a request. If one to an unknown target has the same tag and has not ended, the new
    /// request replaces it.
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

    /// Takes the message that it has listened for, or why none came. The port is locked.
    fn hear(&mut self, _message: Result<Received, RequestFailure>) {}

    /// Whether the room that an answer has made in the window is filled before the job gets that
    /// answer. The window then stays full while the job works. It does not suit a job whose next
    /// request must follow its answer at once, as a reset follows the reading of its port.
    fn refills_first() -> bool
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

    fn hear(&mut self, message: Result<Received, RequestFailure>) {
        self.job.hear(message);
    }

    fn refills_first() -> bool {
        J::refills_first()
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

    fn hear(&mut self, message: Result<Received, RequestFailure>) {
        J::hear(self, message);
    }
}
