//! Batches of requests
//!
//! A batch asks many nodes at once, whatever the order of its array, and begins with the LIDs that
//! have the most requests. Each node has one request at a time, and the SA has 16. Requests to one
//! node are first sent in the order of the array, and with a `window` of 1 all are. Each request has
//! the port's tries, as `madrpc_set_retries` describes them, and its clock starts when it is sent. A
//! `timeout_ms` of 0 means the port's timeout.
//!
//! No more than `window` requests are in flight at once. A `window` of 0 means the default, in which
//! an overdue request stops counting once a later one has been answered, so dead nodes hold up others
//! only briefly. For SMPs, either window shrinks while packets get lost, and grows back.
//!
//! A node that has never answered gets the tries of one request. Then the requests that wait for the
//! same attribute of that node fail with it, unsent. A node that has answered before is given one
//! more timeout for each request that waits, up to 30. So is the whole subnet while nothing answers.
//! If that time runs out, all remaining requests fail, and `mad_last_error` names the silent path.
//!
//! A batch returns when every request has its outcome in its `error` and `status`. It prints
//! nothing. The `error` of a request is 0 or one of the errors of `mad_rpc`.
//!
//! A request to a LID that names no port fails with EINVAL, and is not sent. Such LIDs are the
//! multicast ones, and 0 and 65535, which a port shows until the subnet manager gives it a LID. For
//! an SMP query, a LID of 0 still means that the directed route starts at the local port.

use std::ffi::{c_int, c_uint};
use std::ptr::NonNull;

use super::entry::{Entry, Kind};
use super::error::{Mistake, Parameter, required};
use super::handle;
use super::report::call;
use crate::capi::abi::{MadCall, MadPort, MadQuery};
use crate::client::Batch;
use crate::engine::limits::{DEFAULT_GMP_WINDOW, DEFAULT_SMP_WINDOW};
use crate::engine::{Completion, Window};
use crate::wire::class;

/// The entries of a program's array. An empty one may be NULL.
///
/// # Safety
/// `start` is NULL or has `count` entries.
pub(super) unsafe fn entries<T>(
    start: *mut T,
    count: usize,
    name: Parameter,
) -> Result<impl Iterator<Item = NonNull<T>> + Clone, Mistake> {
    c_int::try_from(count).map_err(|_| Mistake::OutOfRange("count"))?;
    let start = required(NonNull::new(start).or((count == 0).then(NonNull::dangling)), name)?;
    // SAFETY: the index lies within the array.
    Ok((0..count).map(move |index| unsafe { start.add(index) }))
}

pub(super) fn window_or(window: c_uint, default: impl FnOnce() -> Window) -> Window {
    if window == 0 { default() } else { Window::Given(window as usize) }
}

/// # Safety
/// `port` is NULL or open, and the entries are as `mad_ext.h` describes them.
unsafe fn run(
    port: *const MadPort,
    entries: Result<impl Iterator<Item = Kind>, Mistake>,
    window: Window,
    timeout_ms: c_uint,
) -> c_int {
    let work = |port: &handle::OpenPort| {
        let (entries, timing) = (entries?, port.timing(timeout_ms as c_int)?);
        // SAFETY: the entries are valid until the batch returns, which drops the job.
        let entries = entries.map(|kind| unsafe { Entry::new(kind, port, timing) }).collect();
        let mut failed = 0;
        let conclude = |_, entry: &Entry, outcome: Result<&Completion, Mistake>| {
            failed += c_int::from(entry.conclude(outcome, port));
        };
        port.run(window, Batch::new(entries, window, conclude));
        Ok(failed)
    };
    // SAFETY: `port` is NULL or open.
    call(-1, || unsafe { handle::using(port, "port", work) })
}

/// Gets an attribute for each of `count` queries, by LID or directed route as `smp_query_via` does,
/// with the port's M_Key and a payload of zeros. The default window is `MAD_DEF_SMP_WINDOW`.
/// Switches may drop what a much larger one sends.
///
/// Returns how many requests failed, or -1 if the call itself is wrong.
///
/// # Errors
/// - EINVAL: `port` or the array is NULL, or `count` is above `INT_MAX`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_query_batch(
    port: *const MadPort,
    queries: *mut MadQuery,
    count: usize,
    window: c_uint,
    timeout_ms: c_uint,
) -> c_int {
    let window = window_or(window, || Window::Default(DEFAULT_SMP_WINDOW));
    // SAFETY: `port` is NULL or open, and `queries` is NULL or has `count` valid entries.
    unsafe {
        let queries = entries(queries, count, "queries").map(|each| each.map(Kind::Smp));
        run(port, queries, window, timeout_ms)
    }
}

/// Reads a performance attribute for each of `count` queries, as `pma_query_via` does with a zeroed
/// buffer. The default window is `MAD_DEF_GMP_WINDOW`.
///
/// Returns how many requests failed, or -1 if the call itself is wrong.
///
/// # Errors
/// The errors are those of `smp_query_batch`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pma_query_batch(
    port: *const MadPort,
    queries: *mut MadQuery,
    count: usize,
    window: c_uint,
    timeout_ms: c_uint,
) -> c_int {
    let window = window_or(window, || Window::Default(DEFAULT_GMP_WINDOW));
    // SAFETY: `port` is NULL or open, and `queries` is NULL or has `count` valid entries.
    unsafe {
        let queries = entries(queries, count, "queries").map(|each| each.map(Kind::Pma));
        run(port, queries, window, timeout_ms)
    }
}

/// Makes `count` calls of any class and method, as `mad_rpc` does, so a destination outside the SMP
/// classes needs its `qp` and `qkey`. A timeout in a call's `rpc` overrides `timeout_ms`. Its `trid`
/// is ignored, and every request gets a fresh one. The default window is `MAD_DEF_SMP_WINDOW` if any
/// call is an SMP, and otherwise `MAD_DEF_GMP_WINDOW`.
///
/// Returns how many requests failed, or -1 if the call itself is wrong.
///
/// # Errors
/// The errors are those of `smp_query_batch`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_batch(
    port: *const MadPort,
    calls: *mut MadCall,
    count: usize,
    window: c_uint,
    timeout_ms: c_uint,
) -> c_int {
    // SAFETY: `calls` is NULL or has `count` entries.
    let calls = unsafe { entries(calls, count, "calls") };
    let is_smp = |call: NonNull<MadCall>| {
        // SAFETY: the entry is valid, and its `rpc` is NULL or valid.
        unsafe { (*call.as_ptr()).rpc.as_ref() }.is_some_and(|rpc| class::is_smp(rpc.class()))
    };
    let window = window_or(window, || {
        let has_smp = calls.clone().is_ok_and(|mut calls| calls.any(is_smp));
        Window::Default(if has_smp { DEFAULT_SMP_WINDOW } else { DEFAULT_GMP_WINDOW })
    });
    // SAFETY: `port` is NULL or open, and the entries are valid.
    unsafe { run(port, calls.map(|each| each.map(Kind::Call)), window, timeout_ms) }
}
