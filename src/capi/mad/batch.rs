//! Batches of requests
//!
//! A batch keeps up to `window` requests in flight, and starts the next as soon as one ends. Each
//! has the port's number of tries and its own deadline, so a dead node holds up only its place in
//! the window. A `timeout_ms` of 0 means the port's. Memory grows with the window, not the count.
//!
//! A batch returns when every request has its outcome. It returns how many failed, each with its
//! `error` set, or -1 with errno if the call itself is wrong. It prints nothing.

use std::ffi::{c_int, c_uint};
use std::ptr;

use super::packets::parts;
use super::{call, required};
use crate::capi::abi::{
    IB_MAD_SIZE, MAD_DEF_GMP_WINDOW, MAD_DEF_SMP_WINDOW, MadCall, MadQuery, PortId, Rpc,
};
use crate::capi::pointers;
use crate::mad::batch::{self, Job, Query};
use crate::mad::engine::Request;
use crate::mad::port::Port;
use crate::mad::{Error, pma, smp};
use crate::wire::class;

// Jobs may share a destination or a buffer, so each method borrows those only while it runs.

/// A `mad_query` whose pointers obey the C contract, for the PMA or else as an SMP.
#[repr(transparent)]
struct Get<const IS_PMA: bool>(MadQuery);

impl<const IS_PMA: bool> Job for Get<IS_PMA> {
    fn request(&self, port: &Port, timeout_ms: c_uint) -> Result<Request, Error> {
        let MadQuery { dest, data, attr: attribute, modifier, .. } = self.0;
        required(ptr::NonNull::new(data), "data")?;
        // SAFETY: the C contract.
        let dest = *required(unsafe { dest.as_ref() }, "dest")?;
        let query = Query { dest, attribute, modifier, timeout_ms };
        if IS_PMA { query.pma(port) } else { query.smp(port) }
    }

    fn store(&mut self, mad: &[u8]) {
        let data = mad.get(if IS_PMA { pma::DATA } else { smp::DATA }).unwrap_or_default();
        // SAFETY: the C contract.
        unsafe { pointers::store(self.0.data, data) };
    }

    fn redirect(&mut self, dest: &PortId) {
        // SAFETY: the C contract; `request` has refused NULL.
        unsafe { self.0.dest.write(*dest) };
    }

    fn conclude(&mut self, error: c_int, status: c_uint) {
        (self.0.error, self.0.status) = (error, status);
    }
}

/// A `mad_call` whose pointers obey the C contract.
#[repr(transparent)]
struct AnyCall(MadCall);

impl AnyCall {
    fn rpc(&self) -> Option<&Rpc> {
        // SAFETY: the C contract.
        unsafe { self.0.rpc.as_ref() }
    }
}

impl Job for AnyCall {
    fn request(&self, port: &Port, timeout_ms: c_uint) -> Result<Request, Error> {
        let mut rpc = *required(self.rpc(), "rpc")?;
        rpc.span(IB_MAD_SIZE)?;
        if rpc.timeout == 0 {
            rpc.timeout = timeout_ms as c_int;
        }
        // SAFETY: the C contract.
        let (dest, parts) = unsafe {
            (self.0.dest.as_ref(), parts(self.0.rpc, ptr::null(), self.0.payload, IB_MAD_SIZE)?)
        };
        port.request(&mut rpc, required(dest, "dest")?, parts)
    }

    fn store(&mut self, mad: &[u8]) {
        let data = self.rpc().map(|rpc| rpc.data(mad)).unwrap_or_default();
        // SAFETY: the C contract.
        unsafe { pointers::store(self.0.data, data) };
    }

    fn redirect(&mut self, dest: &PortId) {
        // SAFETY: the C contract; `request` has refused NULL.
        unsafe { self.0.dest.write(*dest) };
    }

    fn conclude(&mut self, error: c_int, status: c_uint) {
        (self.0.error, self.0.status) = (error, status);
    }
}

/// # Safety
/// `port` is NULL or open, and `jobs` is NULL or has `count` entries that obey the C contract.
unsafe fn run<J: Job>(
    port: *const Port,
    (jobs, count): (*mut J, usize),
    window: c_uint,
    default_window: impl FnOnce(&[J]) -> usize,
    timeout_ms: c_uint,
) -> c_int {
    call(-1, || {
        c_int::try_from(count).map_err(|_| Error::OutOfRange("count"))?;
        // SAFETY: as the caller promises.
        let (port, jobs) = unsafe { (port.as_ref(), pointers::items_mut(jobs, count)) };
        let (port, jobs) = (required(port, "port")?, required(jobs, "for the array")?);
        let window = if window == 0 { default_window(jobs) } else { window as usize };
        Ok(batch::run(port, jobs, window, timeout_ms)? as c_int)
    })
}

/// Gets an attribute for each of `count` queries, by LID or directed route as `smp_query_via` does,
/// with the port's M_Key and a payload of zeros. A `window` of 0 means `MAD_DEF_SMP_WINDOW`;
/// switches may drop what a larger one sends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_query_batch(
    port: *const Port,
    queries: *mut MadQuery,
    count: usize,
    window: c_uint,
    timeout_ms: c_uint,
) -> c_int {
    let jobs = (queries.cast::<Get<false>>(), count);
    // SAFETY: the C contract.
    unsafe { run(port, jobs, window, |_| MAD_DEF_SMP_WINDOW, timeout_ms) }
}

/// Reads a performance attribute for each of `count` queries, as `pma_query_via` does with a zeroed
/// buffer. A `window` of 0 means `MAD_DEF_GMP_WINDOW`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pma_query_batch(
    port: *const Port,
    queries: *mut MadQuery,
    count: usize,
    window: c_uint,
    timeout_ms: c_uint,
) -> c_int {
    let jobs = (queries.cast::<Get<true>>(), count);
    // SAFETY: the C contract.
    unsafe { run(port, jobs, window, |_| MAD_DEF_GMP_WINDOW, timeout_ms) }
}

/// Makes `count` calls of any class and method, as `mad_rpc` does: so a destination outside the SMP
/// classes needs its `qp` and `qkey`. A timeout in a call's `rpc` overrides `timeout_ms`. A
/// `window` of 0 means `MAD_DEF_SMP_WINDOW` if any call is an SMP, and else `MAD_DEF_GMP_WINDOW`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_batch(
    port: *const Port,
    calls: *mut MadCall,
    count: usize,
    window: c_uint,
    timeout_ms: c_uint,
) -> c_int {
    let default_window = |calls: &[AnyCall]| {
        let has_smp = calls.iter().filter_map(AnyCall::rpc).any(|rpc| class::is_smp(rpc.class()));
        if has_smp { MAD_DEF_SMP_WINDOW } else { MAD_DEF_GMP_WINDOW }
    };
    // SAFETY: the C contract.
    unsafe { run(port, (calls.cast(), count), window, default_window, timeout_ms) }
}
