//! The entries of batches and queues: `struct mad_query` and `struct mad_call`. They stay in the
//! program's memory, and a request is built from one when its turn comes.
//!
//! Several entries may point to the same destination or buffer, so no reference to either is kept.

use std::ffi::c_uint;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;

use super::encode::{self, Parts};
use super::error::{CallError, Mistake, required};
use super::handle::OpenPort;
use super::report::entry_codes;
use crate::capi::abi::{IB_PC_DATA_SZ, IB_SMP_DATA_SIZE, MadCall, MadQuery, PortId, Rpc};
use crate::capi::pointers::Buffer;
use crate::client::ToRequest;
use crate::client::fault::good_reply;
use crate::client::timing::Timing;
use crate::engine::{Completion, Request};
use crate::wire::class::{self, DATA_OFFSET};
use crate::wire::field::IB_PC_PORT_SELECT_F;
use crate::wire::method;
use crate::wire::packet::{MAD_SIZE, Mad};

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Smp(NonNull<MadQuery>),
    Pma(NonNull<MadQuery>),
    Call(NonNull<MadCall>),
}

/// An entry, and the port's settings when it was submitted.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    kind: Kind,
    timing: Timing,
    /// The M_Key for an SMP query, and the PM_Key for the others.
    key: u64,
}

impl Entry {
    /// # Safety
    /// Until it is concluded or dropped, the entry is valid, and its pointers are NULL or reach as
    /// far as `mad_ext.h` says.
    pub(super) unsafe fn new(kind: Kind, port: &OpenPort, timing: Timing) -> Self {
        let key = if let Kind::Smp(_) = kind { &port.m_key } else { &port.pm_key };
        Self { kind, timing, key: key.load(Relaxed) }
    }

    /// Writes the outcome to the entry, and tells whether it has failed.
    pub(super) fn conclude(&self, outcome: Result<&Completion, Mistake>, port: &OpenPort) -> bool {
        let outcome = outcome.map_err(CallError::from).and_then(|done| self.store(done, port));
        let codes = entry_codes(outcome.as_ref().err());
        // SAFETY: `new` was promised a valid entry.
        unsafe {
            match self.kind {
                Kind::Smp(query) | Kind::Pma(query) => {
                    ((*query.as_ptr()).error, (*query.as_ptr()).status) = codes;
                }
                Kind::Call(call) => ((*call.as_ptr()).error, (*call.as_ptr()).status) = codes,
            }
        }
        outcome.is_err()
    }

    fn store(&self, completion: &Completion, port: &OpenPort) -> Result<(), CallError> {
        // SAFETY: `new` was promised a valid entry, whose `rpc` is valid too and whose `data` has
        // the size that goes with its kind.
        let (dest, buffer, offset) = unsafe {
            match self.kind {
                Kind::Smp(query) => {
                    let MadQuery { dest, data, .. } = *query.as_ptr();
                    (dest, Buffer::new(data, IB_SMP_DATA_SIZE), DATA_OFFSET)
                }
                Kind::Pma(query) => {
                    let MadQuery { dest, data, .. } = *query.as_ptr();
                    (dest, Buffer::new(data, IB_PC_DATA_SZ), DATA_OFFSET)
                }
                Kind::Call(call) => {
                    let MadCall { rpc, dest, data, .. } = *call.as_ptr();
                    let rpc = required(rpc.as_ref(), "rpc")?;
                    (dest, rpc.buffer(data)?, rpc.span(MAD_SIZE)?.start)
                }
            }
        };
        if completion.was_redirected {
            // SAFETY: `new` was promised that `dest` is NULL or valid.
            required(unsafe { dest.as_mut() }, "dest")?.redirect(&completion.request.address);
        }
        let reply = good_reply(completion).map_err(|fault| port.error(fault))?;
        buffer.write(reply.mad.0.split_at(offset).1);
        Ok(())
    }

    /// A query's attribute, its modifier and a copy of its destination.
    ///
    /// # Safety
    /// The query's inputs are set, and its `dest` is NULL or valid.
    unsafe fn read(query: NonNull<MadQuery>) -> Result<(u16, c_uint, PortId), Mistake> {
        // SAFETY: these members are set, and the outputs are not read.
        let (dest, data, attr, modifier) = unsafe {
            let MadQuery { dest, data, attr, modifier, .. } = *query.as_ptr();
            (dest, data, attr, modifier)
        };
        required(NonNull::new(data), "data")?;
        // SAFETY: `dest` is NULL or valid.
        let dest = *required(unsafe { dest.as_ref() }, "dest")?;
        Ok((attr.try_into().map_err(|_| Mistake::OutOfRange("attr"))?, modifier, dest))
    }
}

/// Builds a request as `mad_rpc` does, but refuses a LID that names no port.
fn encode_checked(
    rpc: &Rpc,
    dest: &PortId,
    parts: Parts<'_>,
    timing: Timing,
) -> Result<Request, Mistake> {
    let request = encode::request(rpc, dest, parts, timing)?;
    dest.check_lids(rpc.class()).map(|()| request)
}

impl ToRequest for Entry {
    type Error = Mistake;

    /// A TID in the program's `rpc` is not used: the engine gives every request a fresh one.
    fn request(&self) -> Result<Request, Mistake> {
        match self.kind {
            Kind::Smp(query) => {
                // SAFETY: `new` was promised a valid entry.
                let (attribute, modifier, mut dest) = unsafe { Self::read(query) }?;
                let rpc =
                    Rpc::new(dest.aim_at_sma(), method::GET.into(), attribute.into(), modifier, 0);
                encode_checked(&Rpc { mkey: self.key, ..rpc }, &dest, Parts::NONE, self.timing)
            }
            Kind::Pma(query) => {
                // SAFETY: `new` was promised a valid entry.
                let (attribute, number, dest) = unsafe { Self::read(query) }?;
                u8::try_from(number).map_err(|_| Mistake::PortNumber(number))?;
                let mut mad = Mad::request(class::PERFORMANCE, method::GET, attribute);
                IB_PC_PORT_SELECT_F.write(mad.data_mut(), number.into());
                Ok(self.timing.request(mad.with_key(self.key), dest.pma_address()?))
            }
            Kind::Call(call) => {
                // SAFETY: `new` was promised a valid entry, with pointers as `mad_rpc` takes them.
                let ((rpc, parts), dest) = unsafe {
                    let MadCall { rpc, dest, payload, .. } = *call.as_ptr();
                    (Parts::read(rpc, ptr::null(), payload)?, dest.as_ref())
                };
                rpc.span(MAD_SIZE)?;
                let timeout_ms =
                    if rpc.timeout == 0 { self.timing.timeout_ms } else { rpc.timeout as u32 };
                let timing = Timing { timeout_ms, ..self.timing };
                encode_checked(&rpc.with_pm_key(self.key), required(dest, "dest")?, parts, timing)
            }
        }
    }
}
