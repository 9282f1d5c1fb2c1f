//! The job that waits for a message that no request awaits.

use std::time::{Duration, Instant};

use super::job::{Job, Step};
use crate::engine::{Failure, Received};
use crate::sys::Errno;

/// Which messages a listener wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Interest {
    /// Requests, and the answers to what the program has sent by itself.
    Everything,
    /// Those answers alone.
    Answers,
    /// The requests of a class. Bit N of `methods` stands for method N.
    Requests { class: u8, methods: u128, oui: Option<u32> },
    /// The SA's reports, which the port keeps for its subscription and not in the inbox.
    Reports,
}

impl Interest {
    pub(super) fn covers(self, message: &Received) -> bool {
        match self {
            Self::Everything => true,
            Self::Reports => false,
            Self::Answers => message.is_answer(),
            Self::Requests { class, methods, oui } => {
                let bit = 1_u128.checked_shl(message.mad.method().into()).unwrap_or(0);
                let is_of_class = (message.mad.class(), message.mad.oui()) == (class, oui);
                !message.is_answer() && is_of_class && methods & bit != 0
            }
        }
    }
}

pub(crate) struct Receive {
    interest: Interest,
    timeout: Option<Duration>,
    has_listened: bool,
    heard: Option<Result<Received, Failure>>,
}

impl Receive {
    /// A signal ends a blocking wait for it, which is how servers are stopped.
    pub(crate) fn new(interest: Interest, timeout: Option<Duration>) -> Self {
        Self { interest, timeout, has_listened: false, heard: None }
    }
}

impl Job for Receive {
    type Output = Result<Received, Failure>;

    fn poll(&mut self) -> Step<Self::Output> {
        if !std::mem::replace(&mut self.has_listened, true) {
            let until = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
            return Step::Listen { interest: self.interest, until };
        }
        let is_poll = self.timeout == Some(Duration::ZERO);
        let silence = Failure::Receive(if is_poll { Errno::EAGAIN } else { Errno::ETIMEDOUT });
        Step::Done(self.heard.take().unwrap_or(Err(silence)))
    }

    fn hear(&mut self, message: Result<Received, Failure>) {
        self.heard = Some(message);
    }
}
