//! The job that waits for one unsolicited message: another node's request, or the answer to a MAD
//! that the program has sent by itself. It takes the message from the port's inbox.

use std::time::{Duration, Instant};

use super::inbox::Interest;
use super::job::{Job, Step};
use crate::engine::{Received, RequestFailure};
use crate::sys::Errno;

pub(crate) struct Receive {
    interest: Interest,
    timeout: Option<Duration>,
    has_listened: bool,
    heard: Option<Result<Box<Received>, RequestFailure>>,
}

impl Receive {
    /// If a blocking call runs this job, a signal ends it with EINTR. That is how servers are stopped.
    pub(crate) fn new(interest: Interest, timeout: Option<Duration>) -> Self {
        Self { interest, timeout, has_listened: false, heard: None }
    }
}

impl Job for Receive {
    type Output = Result<Box<Received>, RequestFailure>;

    fn poll(&mut self) -> Step<Self::Output> {
        if !std::mem::replace(&mut self.has_listened, true) {
            let until = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
            return Step::Listen { interest: self.interest, until };
        }
        let is_poll = self.timeout == Some(Duration::ZERO);
        let silence =
            RequestFailure::Receive(if is_poll { Errno::EAGAIN } else { Errno::ETIMEDOUT });
        Step::Done(self.heard.take().unwrap_or(Err(silence)))
    }

    fn hear(&mut self, message: Result<Box<Received>, RequestFailure>) {
        self.heard = Some(message);
    }
}
