//! Subnet management
//!
//! An SMP goes by LID if the destination has a LID and no route, and otherwise by directed route.
//! The port needs `IB_SMI_CLASS` for the first, and `IB_SMI_DIRECT_CLASS` for the second.
//!
//! The buffer has `IB_SMP_DATA_SIZE` bytes, which are sent and then replaced by the reply's. With a
//! NULL buffer, zeros are sent, also in a Set, and an errno of 0 means success.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::error::{CallError, required};
use super::handle::{self, OpenPort};
use super::ports::with_port;
use super::report::{call_into, with_status};
use super::single::Call;
use super::warnings::debug;
use crate::capi::abi::{IB_SMP_DATA_SIZE, MadPort, PortId, Rpc};
use crate::capi::pointers::Buffer;
use crate::wire::{class, method};

/// Sends a Get or a Set with the port's M_Key, in the class that reaches `dest`.
pub(super) fn call(
    port: &OpenPort,
    dest: &mut PortId,
    mut rpc: Rpc,
    data: Buffer<'_>,
) -> Result<(), CallError> {
    let is_get = rpc.method == method::GET.into();
    let function = if is_get { "smp_query_status_via" } else { "smp_set_status_via" };
    debug!(function, "attr {:#x} mod {:#x} route {dest}", rpc.attr.id, rpc.attr.r#mod);
    (rpc.mgtclass, rpc.mkey) = (dest.aim_at_sma().into(), port.m_key.load(Relaxed));
    Call::in_place(port, &mut rpc, dest, data).run()
}

/// # Safety
/// The arguments are as `smp_query_status_via` describes them.
unsafe fn request(
    rpc: Rpc,
    buffer: *mut c_void,
    portid: *mut PortId,
    rstatus: *mut c_int,
    srcport: *const MadPort,
) -> *mut u8 {
    // SAFETY: `srcport` is NULL or open, `portid` and `rstatus` are NULL or valid, and `buffer` is
    // NULL or has `IB_SMP_DATA_SIZE` bytes.
    call_into(buffer, || unsafe {
        handle::using(srcport, "srcport", |port| {
            let (dest, data) =
                (required(portid.as_mut(), "portid")?, Buffer::new(buffer, IB_SMP_DATA_SIZE));
            with_status(call(port, dest, rpc, data), rstatus)
        })
    })
}

/// Gets the attribute `attrid` with the modifier `mod` from the node `id`.
///
/// Returns `buf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_query_via(
    buf: *mut c_void,
    id: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    srcport: *const MadPort,
) -> *mut u8 {
    // SAFETY: the arguments are those of `smp_query_status_via`, whose `rstatus` may be NULL.
    unsafe { smp_query_status_via(buf, id, attrid, r#mod, timeout, ptr::null_mut(), srcport) }
}

/// Sets the attribute `attrid` with the modifier `mod` at the node `id`. The reply holds the value
/// that the node then has.
///
/// Returns `buf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_set_via(
    buf: *mut c_void,
    id: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    srcport: *const MadPort,
) -> *mut u8 {
    // SAFETY: the arguments are those of `smp_set_status_via`, whose `rstatus` may be NULL.
    unsafe { smp_set_status_via(buf, id, attrid, r#mod, timeout, ptr::null_mut(), srcport) }
}

/// Does the same as `smp_query_via`. Unless `rstatus` is NULL, it also writes the MAD status there,
/// or 0 if no reply came.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_query_status_via(
    rcvbuf: *mut c_void,
    portid: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    rstatus: *mut c_int,
    srcport: *const MadPort,
) -> *mut u8 {
    let get = Rpc::new(class::SMP, method::GET.into(), attrid, r#mod, timeout);
    // SAFETY: the pointers are NULL or valid, and the buffer has `IB_SMP_DATA_SIZE` bytes.
    unsafe { request(get, rcvbuf, portid, rstatus, srcport) }
}

/// Does the same as `smp_set_via`, and fills `rstatus` as `smp_query_status_via` does.
///
/// Returns `data`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_set_status_via(
    data: *mut c_void,
    portid: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    rstatus: *mut c_int,
    srcport: *const MadPort,
) -> *mut u8 {
    let set = Rpc::new(class::SMP, method::SET.into(), attrid, r#mod, timeout);
    // SAFETY: the pointers are NULL or valid, and the buffer has `IB_SMP_DATA_SIZE` bytes.
    unsafe { request(set, data, portid, rstatus, srcport) }
}

/// Sets the M_Key that the port's SMPs carry. It starts as 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_mkey_set(srcport: *mut MadPort, mkey: u64) {
    // SAFETY: `srcport` is NULL or open.
    unsafe { with_port(srcport, (), |port| port.m_key.store(mkey, Relaxed)) }
}

/// Gives the M_Key that the port's SMPs carry.
///
/// Returns the key, or 0 on failure.
///
/// # Errors
/// - EINVAL: `srcport` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_mkey_get(srcport: *const MadPort) -> u64 {
    // SAFETY: `srcport` is NULL or open.
    unsafe { with_port(srcport, 0, |port| port.m_key.load(Relaxed)) }
}
