//! The driver of one blocking call.

use std::sync::Arc;
use std::time::Instant;

use super::caller::Caller;
use super::connection::Connection;
use super::device::Device;
use crate::engine::{Completion, Event, Request, Window};

pub struct SingleCall<D: Device> {
    caller: Caller<D>,
    /// Until its turn comes.
    request: Option<Request>,
}

impl<D: Device> SingleCall<D> {
    pub fn new(connection: Arc<Connection<D>>, request: Request) -> Self {
        let caller = Caller::new(connection, Window::Single, false);
        caller.connection.lock().engine.submit(caller.group, &request);
        Self { caller, request: Some(request) }
    }

    /// Blocks until the request ends, and shows `observe` the steps on the way. Other callers go on
    /// meanwhile, so `observe` may block too.
    pub fn run(&mut self, mut observe: impl FnMut(Event)) -> Box<Completion> {
        loop {
            match self.next_event() {
                Event::Done(completion) => return completion,
                step => observe(step),
            }
        }
    }

    fn next_event(&mut self) -> Event {
        let Self { caller, request } = self;
        caller.inside(|mut state| {
            let mut clock = None;
            loop {
                if let Some((_, event)) = state.engine.poll_event(caller.group) {
                    return (state, event);
                }
                let now = clock.get_or_insert_with(Instant::now);
                let has_sent;
                (state, has_sent) = caller.transmit(state, now, |_| request.take());
                if !has_sent {
                    // A signal changes nothing, and a device's error ends the request.
                    (state, _) = caller.wait(state, *now, None);
                    clock = None;
                }
            }
        })
    }
}
