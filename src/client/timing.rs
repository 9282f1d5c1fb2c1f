//! How long a request is waited for.

use crate::engine::{Request, Schedule};
use crate::wire::packet::Mad;
use crate::wire::umad::Address;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    /// For each try.
    pub timeout_ms: u32,
    pub tries: u32,
    /// Whether the program or its user chose the number of tries, which are then a timeout apart.
    pub are_tries_chosen: bool,
}

impl Timing {
    pub(crate) const DEFAULT: Self = Self { timeout_ms: 1000, tries: 3, are_tries_chosen: false };

    /// One of many requests, which wait for a silent agent together.
    pub(crate) fn request(self, mad: Mad, address: Address) -> Request {
        self.scheduled(Schedule::Job, Request::new(mad, address, self.timeout_ms, self.tries))
    }

    /// A request that its caller waits for before it makes the next.
    pub(crate) fn single(self, request: Request) -> Request {
        self.scheduled(Schedule::Single, request)
    }

    fn scheduled(self, schedule: Schedule, request: Request) -> Request {
        Request {
            schedule: if self.are_tries_chosen { Schedule::Chosen } else { schedule },
            ..request
        }
    }
}
