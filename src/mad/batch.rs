//! Many requests in flight at once. Batches print no warnings and no traces.

use std::ffi::{c_int, c_uint};

use super::engine::{self, Calls, Message, Request};
use super::packet::Parts;
use super::port::Port;
use super::{Error, Failure, explain, method, pma, smp};
use crate::capi::abi::{Attribute, IB_PC_DATA_SZ, PortId};

/// An entry of the program's array.
pub trait Job {
    fn request(&self, port: &Port, timeout_ms: c_uint) -> Result<Request, Error>;

    /// Takes the data of a reply that has no error status.
    fn store(&mut self, mad: &[u8]);

    fn redirect(&mut self, dest: &PortId);

    fn conclude(&mut self, error: c_int, status: c_uint);
}

struct Batch<'a, J> {
    port: &'a Port,
    jobs: &'a mut [J],
    timeout_ms: c_uint,
    started: usize,
    failed: usize,
}

#[cold]
fn fail(job: &mut impl Job, failure: &Failure) {
    explain::record(failure);
    job.conclude(failure.error.errno() as c_int, failure.error.mad_status().into());
}

impl<J: Job> Calls for Batch<'_, J> {
    fn next(&mut self) -> Option<(usize, Request)> {
        loop {
            let (index, job) = (self.started, self.jobs.get_mut(self.started)?);
            self.started += 1;
            match job.request(self.port, self.timeout_ms) {
                Ok(request) => return Some((index, request)),
                Err(error) => fail(job, &error.into()),
            }
            self.failed += 1;
        }
    }

    fn finish(&mut self, index: usize, request: &Request, outcome: Result<&mut Message, Error>) {
        let Some(job) = self.jobs.get_mut(index) else { return };
        if request.was_redirected {
            job.redirect(&request.dest);
        }
        let error = match outcome {
            Ok(reply) if reply.status() == 0 => {
                job.store(reply.mad());
                return job.conclude(0, 0);
            }
            Ok(reply) => Error::Status(reply.status()),
            Err(error) => error,
        };
        fail(job, &self.port.failure_of(request, error));
        self.failed += 1;
    }
}

/// Runs the jobs with at most `window` in flight, and returns how many failed.
pub fn run(
    port: &Port,
    jobs: &mut [impl Job],
    window: usize,
    timeout_ms: c_uint,
) -> Result<usize, Error> {
    let (mut places, size) = (Vec::new(), window.min(jobs.len()));
    places.try_reserve_exact(size).map_err(|_| Error::OutOfMemory)?;
    places.resize_with(size, || None);
    let mut batch = Batch { port, jobs, timeout_ms, started: 0, failed: 0 };
    engine::run(port.switchboard(), &port.device(), &mut places, &mut batch);
    Ok(batch.failed)
}

/// One Get of a batch. It changes a copy of its destination, which others may share.
pub struct Query {
    pub dest: PortId,
    pub attribute: c_uint,
    pub modifier: c_uint,
    pub timeout_ms: c_uint,
}

impl Query {
    fn checked_attribute(&self) -> Result<c_uint, Error> {
        u16::try_from(self.attribute).map(c_uint::from).map_err(|_| Error::OutOfRange("attr"))
    }

    pub fn smp(mut self, port: &Port) -> Result<Request, Error> {
        let attr = Attribute { id: self.checked_attribute()?, r#mod: self.modifier };
        let mut rpc = smp::prepare(port, &mut self.dest, method::GET, attr, self.timeout_ms);
        port.request(&mut rpc, &self.dest, Parts::default())
    }

    pub fn pma(mut self, port: &Port) -> Result<Request, Error> {
        let number =
            u8::try_from(self.modifier).map_err(|_| Error::OutOfRange("the port number"))?;
        // RoCE has no LIDs.
        if self.dest.lid <= 0 && self.dest.grh_present == 0 {
            return Err(Error::NeedsLid);
        }
        let attribute = self.checked_attribute()?;
        let mut rpc = pma::prepare(&mut self.dest, method::GET, attribute, self.timeout_ms);
        let mut payload = [0; IB_PC_DATA_SZ];
        pma::select_port(&mut payload, number.into());
        port.request(&mut rpc, &self.dest, Parts::payload(&payload))
    }
}
