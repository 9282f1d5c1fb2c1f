//! libibmad: InfiniBand management requests, fields and formatters
//!
//! libibmad asks InfiniBand nodes for their attributes and counters, changes them, and reads and
//! prints their fields. A program opens a port with `mad_rpc_open_port`, names a destination with
//! an `ib_portid_t`, calls `smp_query_via`, `pma_query_via` or one of their kin, and takes the
//! reply apart with `mad_decode_field`. infiniband/mad_ext.h adds batches, whole SA tables and
//! `mad_last_error`.
//!
//! # Conventions
//!
//! A function that fails returns NULL or -1 and sets errno; `mad_last_error` gives the cause as a
//! sentence. A NULL pointer gives EINVAL, except where NULL has a stated meaning. Buffers stay the
//! caller's, and need no alignment.
//!
//! A timeout is in milliseconds for each try, and 0 means the port's. A request that gets no reply
//! is sent again until its tries are used up. Signals neither fail it nor move its deadline. A
//! request that succeeds leaves errno 0. One that fails stores no reply, and sets errno to:
//!
//! - ETIMEDOUT: no reply came.
//! - EIO: the reply has an error status, or the device is gone.
//! - EINVAL: an argument is wrong, or the port has not registered the class.
//! - EPROTO: the reply is too short.
//! - ENOSPC: the reply is longer than one MAD.
//! - ELOOP: the redirects do not end.
//!
//! # Threads
//!
//! Every function is thread-safe. Any number of threads may share a port: their requests overlap,
//! and each gets its own reply. They may not share a buffer or an `ib_portid_t`, which calls
//! update, nor start a call on a port that is being closed. `madrpc_init` and `madrpc_save_mad`
//! belong before any threads start. After a fork, one process at a time may use an inherited port.
//!
//! # Environment
//!
//! - `LIBIBMAD_RETRIES=N` sets the number of tries where the program does not. The default is 3.
//! - `LIBIBMAD_EXPLAIN=1` prints the cause of every failure, and 0 of none. By default, a failure
//!   that prints a warning to a terminal adds its cause once.
//! - `LIBIBMAD_LEGACY_NAMES=1` gives the fields of PortCounters the labels of 2010 and before.
//! - `LIBIBMAD_DEBUG_LEVEL=N` sets `ibdebug` when a port is opened.

pub mod addresses;
pub mod batch;
pub mod dump;
pub mod dumpers;
pub mod field_table;
pub mod fields;
pub mod global_port;
pub mod label;
pub mod last_error;
pub mod legacy;
pub mod other_classes;
pub mod packets;
pub mod pma;
pub mod ports;
pub mod resolve;
pub mod rpc;
pub mod sa;
pub mod sa_table;
pub mod server;
pub mod smp;

use std::ffi::c_int;

use crate::mad::{Error, Failure, explain};
use crate::sys::Errno;

/// Reports the failure of a function that does no I/O.
#[cold]
#[inline(never)]
fn refuse(error: Error) {
    explain::record(&error.into());
}

/// Runs a function that does no I/O, and gives `failed` if it fails.
#[inline(always)]
fn local<T>(failed: T, function: impl FnOnce() -> Result<T, Error>) -> T {
    function().unwrap_or_else(|error| {
        refuse(error);
        failed
    })
}

/// Runs a function that uses a port, and gives `failed` if it fails. Success clears `errno`,
/// which is how callers of `mad_rpc` without a buffer recognise it.
#[inline]
fn call<T>(failed: T, function: impl FnOnce() -> Result<T, Failure>) -> T {
    match function() {
        Ok(result) => {
            explain::forget_warnings();
            Errno::clear();
            result
        }
        Err(failure) => {
            explain::record(&failure);
            failed
        }
    }
}

/// As [`call`], for a function that returns 0 or -1.
fn call_for_code(function: impl FnOnce() -> Result<(), Failure>) -> c_int {
    call(-1, || function().map(|()| 0))
}

/// As [`call`], for a function that returns its buffer or NULL.
#[inline]
fn call_into<T, U>(buffer: *mut T, function: impl FnOnce() -> Result<(), Failure>) -> *mut U {
    call(std::ptr::null_mut(), || function().map(|()| buffer.cast()))
}

/// A pointer that may not be NULL.
#[inline(always)]
fn required<T>(pointer: Option<T>, name: &'static str) -> Result<T, Error> {
    pointer.ok_or(Error::Null(name))
}

/// Writes a request's MAD status to `place`, unless that is NULL.
///
/// # Safety
/// `place` is NULL or valid.
unsafe fn report_status(outcome: Result<(), Failure>, place: *mut c_int) -> Result<(), Failure> {
    // SAFETY: as the caller promises.
    if let Some(place) = unsafe { place.as_mut() } {
        *place = outcome.as_ref().err().map_or(0, |failure| failure.error.mad_status().into());
    }
    outcome
}
