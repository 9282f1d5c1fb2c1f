//! MADs that pass the engine by: those that a program sends and receives by itself.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::caller::Caller;
use super::connection::Connection;
use super::device::Device;
use crate::engine::{Failure, Received, Transmit, Window};
use crate::sys::Errno;

pub struct Server<D: Device>(Caller<D>);

impl<D: Device> Server<D> {
    pub fn new(connection: Arc<Connection<D>>) -> Self {
        Self(Caller::new(connection, Window::Single, true))
    }

    /// Sends a MAD once. Its reply, or the notice of its timeout, is for [`receive`](Self::receive).
    pub fn send(&self, transmit: &Transmit) -> Result<(), Failure> {
        self.0.connection.expect_answer(&transmit.mad);
        self.while_open(|| self.0.connection.devices().send(transmit))
    }

    /// Sends a driver's header and a MAD of this class, as they are.
    pub fn send_buffer(
        &self,
        class: u8,
        buffer: &mut [u8],
        timeout_ms: u32,
    ) -> Result<(), Failure> {
        self.while_open(|| self.0.connection.devices().send_buffer(class, buffer, timeout_ms))
    }

    fn while_open(&self, send: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
        self.0.inside(|state| {
            let is_closed = state.is_closed;
            drop(state);
            let outcome = if is_closed { Err(Failure::Closed) } else { send() };
            (self.0.connection.lock(), outcome)
        })
    }

    /// Waits for a message that no request awaits. A signal ends the wait, which is how servers
    /// are stopped.
    pub fn receive(&self, timeout: Option<Duration>) -> Result<Received, Failure> {
        let limit = timeout.map(|timeout| Instant::now() + timeout);
        self.0.inside(|mut state| {
            let mut outcome = Ok(());
            loop {
                if state.is_closed {
                    return (state, Err(Failure::Closed));
                }
                if let Some(message) = state.engine.poll_unsolicited() {
                    return (state, Ok(message));
                }
                if let Err(errno) = outcome {
                    return (state, Err(Failure::Receive(errno)));
                }
                let now = Instant::now();
                (state, outcome) = self.0.wait(state, now, limit);
                if limit.is_some_and(|limit| limit <= now) {
                    let is_poll = timeout == Some(Duration::ZERO);
                    outcome =
                        outcome.and(Err(if is_poll { Errno::EAGAIN } else { Errno::ETIMEDOUT }));
                }
            }
        })
    }
}
