//! The performance calls of 2008
//!
//! Each of these functions is `pma_query_via` or `performance_reset_via` for one attribute, and needs
//! a buffer of the same size. Its plain form uses the global port. Its `_via` form uses `srcport`, or
//! the global port if that is NULL.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;

use super::handle::global;
use super::pma::{performance_reset_via, pma_query_via};
use crate::capi::abi::GSI_ATTR_ID::*;
use crate::capi::abi::{MAD_ATTR_ID, MadPort, PortId};

const CLASS_PORT_INFO: c_uint = MAD_ATTR_ID::CLASS_PORT_INFO as c_uint;
const SAMPLES_CONTROL: c_uint = IB_GSI_PORT_SAMPLES_CONTROL as c_uint;
const SAMPLES_RESULT: c_uint = IB_GSI_PORT_SAMPLES_RESULT as c_uint;
const COUNTERS: c_uint = IB_GSI_PORT_COUNTERS as c_uint;
const EXTENDED: c_uint = IB_GSI_PORT_COUNTERS_EXT as c_uint;

fn or_global(port: *const MadPort) -> *const MadPort {
    if port.is_null() { global() } else { port }
}

/// Reads ClassPortInfo through the global port.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn perf_classportinfo_query(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { perf_classportinfo_query_via(rcvbuf, dest, port, timeout, ptr::null()) }
}

/// Reads ClassPortInfo.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn perf_classportinfo_query_via(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
    srcport: *const MadPort,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { pma_query_via(rcvbuf, dest, port, timeout, CLASS_PORT_INFO, or_global(srcport)) }
}

/// Reads PortSamplesControl through the global port.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_samples_control_query(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { port_samples_control_query_via(rcvbuf, dest, port, timeout, ptr::null()) }
}

/// Reads PortSamplesControl.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_samples_control_query_via(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
    srcport: *const MadPort,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { pma_query_via(rcvbuf, dest, port, timeout, SAMPLES_CONTROL, or_global(srcport)) }
}

/// Reads PortSamplesResult through the global port.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_samples_result_query(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { port_samples_result_query_via(rcvbuf, dest, port, timeout, ptr::null()) }
}

/// Reads PortSamplesResult.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_samples_result_query_via(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
    srcport: *const MadPort,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { pma_query_via(rcvbuf, dest, port, timeout, SAMPLES_RESULT, or_global(srcport)) }
}

/// Reads PortCounters through the global port.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_performance_query(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { port_performance_query_via(rcvbuf, dest, port, timeout, ptr::null()) }
}

/// Reads PortCounters.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_performance_query_via(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
    srcport: *const MadPort,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { pma_query_via(rcvbuf, dest, port, timeout, COUNTERS, or_global(srcport)) }
}

/// Reads PortCountersExtended through the global port.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_performance_ext_query(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { port_performance_ext_query_via(rcvbuf, dest, port, timeout, ptr::null()) }
}

/// Reads PortCountersExtended.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_performance_ext_query_via(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
    srcport: *const MadPort,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { pma_query_via(rcvbuf, dest, port, timeout, EXTENDED, or_global(srcport)) }
}

/// Resets PortCounters through the global port.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_performance_reset(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    mask: c_uint,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { port_performance_reset_via(rcvbuf, dest, port, mask, timeout, ptr::null()) }
}

/// Resets PortCounters.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_performance_reset_via(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    mask: c_uint,
    timeout: c_uint,
    srcport: *const MadPort,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe {
        performance_reset_via(rcvbuf, dest, port, mask, timeout, COUNTERS, or_global(srcport))
    }
}

/// Resets PortCountersExtended through the global port.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_performance_ext_reset(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    mask: c_uint,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe { port_performance_ext_reset_via(rcvbuf, dest, port, mask, timeout, ptr::null()) }
}

/// Resets PortCountersExtended.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn port_performance_ext_reset_via(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    mask: c_uint,
    timeout: c_uint,
    srcport: *const MadPort,
) -> *mut u8 {
    // SAFETY: the buffer and the destination are passed on to a function with the same promises.
    unsafe {
        performance_reset_via(rcvbuf, dest, port, mask, timeout, EXTENDED, or_global(srcport))
    }
}
