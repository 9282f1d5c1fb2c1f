//! A typed Get or Set, in the form in which it waits for its turn.

use crate::client::Question;
use crate::client::error::Error;
use crate::client::fault::{Cause, Fault, PortName};
use crate::client::timing::Timing;
use crate::engine::{Failure, Request};
use crate::sys::Errno;
use crate::wire::Mad;
use crate::wire::umad::Address;

pub(super) struct Query<T> {
    pub(super) mad: Mad,
    pub(super) address: Address,
    pub(super) timing: Timing,
    pub(super) _token: T,
}

impl<T> Question for Query<T> {
    type Error = Error;

    fn request(&self) -> Result<Request, Error> {
        Ok(self.timing.request(self.mad.clone(), self.address))
    }
}

/// A request's fault as the error of the port `name`.
pub(super) fn error_on(name: PortName, mut fault: Fault) -> Error {
    // The port has asked for every class, so the kernel must have refused this one.
    if let Cause::Request(Failure::NotRegistered(class)) = fault.cause {
        fault.cause = Cause::Register { class, errno: Errno::EPROTONOSUPPORT };
    }
    Error::new(fault.on(name))
}
