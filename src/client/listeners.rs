//! The jobs of a driver that wait for a message which no request awaits.

use std::time::Instant;

use super::connection::State;
use super::inbox::Interest;
use super::job::Input;
use crate::engine::{JobId, RequestFailure};
use crate::sys::Errno;

struct Listener {
    job: JobId,
    interest: Interest,
    until: Option<Instant>,
    /// Set once its time has come, or the device has failed.
    end: Option<Result<(), Errno>>,
}

impl Listener {
    fn input(&self, state: &mut State) -> Option<Input> {
        if state.is_closed {
            return Some(Input::Message(Err(RequestFailure::Closed)));
        }
        Some(match state.inbox.take(self.interest) {
            Some(message) => Input::Message(Ok(message)),
            None => match self.end? {
                Ok(()) => Input::Alarm,
                Err(errno) => Input::Message(Err(RequestFailure::Receive(errno))),
            },
        })
    }
}

/// A driver seldom has more than one.
#[derive(Default)]
pub(super) struct Listeners(Vec<Listener>);

impl Listeners {
    pub(super) fn add(&mut self, job: JobId, interest: Interest, until: Option<Instant>) {
        self.0.push(Listener { job, interest, until, end: None });
    }

    pub(super) fn remove(&mut self, job: JobId) {
        self.0.retain(|listener| listener.job != job);
    }

    /// The input of the first listener that has one.
    pub(super) fn poll(&self, state: &mut State) -> Option<(JobId, Input)> {
        self.0.iter().find_map(|listener| Some((listener.job, listener.input(state)?)))
    }

    /// Notes what came of a look at the device that began at `start`. A message that is too long
    /// concerns only the listener that has left it in the kernel.
    pub(super) fn end_waits(&mut self, reading: Result<(), Errno>, start: Instant) {
        for Listener { interest, until, end, .. } in &mut self.0 {
            match reading {
                Err(errno) if errno != Errno::ENOSPC || *interest == Interest::Everything => {
                    *end = Some(Err(errno));
                }
                _ if until.is_some_and(|until| until <= start) => _ = end.get_or_insert(Ok(())),
                _ => {}
            }
        }
    }

    pub(super) fn interests(&self) -> Vec<Interest> {
        self.0.iter().map(|listener| listener.interest).collect()
    }

    /// When the first listener stops waiting.
    pub(super) fn alarm(&self) -> Option<Instant> {
        self.0.iter().filter_map(|listener| listener.until).min()
    }
}
