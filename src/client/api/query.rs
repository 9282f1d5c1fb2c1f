//! A typed Get or Set, in the form in which it waits for its turn.

use crate::client::error::Error;
use crate::client::fault::{Cause, Fault, PortName};
use crate::client::queue::Job;
use crate::client::timing::Timing;
use crate::engine::{Failure, Request};
use crate::sys::Errno;
use crate::wire::field::Field::IB_PC_PORT_SELECT_F;
use crate::wire::packet::{Header, Mad};
use crate::wire::{Destination, class, method};

pub(super) struct Query<T> {
    pub(super) destination: Destination,
    pub(super) class: u8,
    pub(super) attribute: u16,
    pub(super) modifier: u32,
    /// The new value, if this is a Set.
    pub(super) value: Option<Box<[u8]>>,
    pub(super) m_key: u64,
    pub(super) local_lid: u16,
    pub(super) timing: Timing,
    pub(super) token: T,
}

impl<T> Job for Query<T> {
    type Error = Error;

    fn request(&self) -> Result<Request, Error> {
        let Self { class, attribute, modifier, .. } = *self;
        let method = if self.value.is_some() { method::SET } else { method::GET };
        let header = Header { class, method, attribute, ..Header::default() };
        let value = self.value.as_deref().unwrap_or_default();
        if class::is_smp(class) {
            let header = Header { modifier, key: self.m_key, ..header };
            let (mut mad, address) = self.destination.smp(header, self.local_lid);
            mad.set_data(value);
            return Ok(self.timing.request(mad, address));
        }
        let address = self.destination.general_services().ok_or(Error::new(Cause::NeedsLid))?;
        let port = u8::try_from(modifier).map_err(|_| {
            let text = format!("there is no port {modifier}: ports go up to 255");
            std::io::Error::new(std::io::ErrorKind::InvalidInput, text)
        })?;
        let mut mad = Mad::new(&header);
        mad.set_data(value);
        IB_PC_PORT_SELECT_F.set(mad.data_mut(), port.into());
        Ok(self.timing.request(mad, address))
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
