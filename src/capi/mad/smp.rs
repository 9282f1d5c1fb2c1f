//! Subnet management
//!
//! An SMP goes by LID if the destination has one and no route, and else by directed route; the
//! port needs `IB_SMI_CLASS` or `IB_SMI_DIRECT_CLASS`. The buffer has `IB_SMP_DATA_SIZE` bytes,
//! which are sent and then replaced by the reply's. Each request returns its buffer, or NULL.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;

use super::{call_into, local, report_status, required};
use crate::capi::abi::{Attribute, IB_SMP_DATA_SIZE, PortId};
use crate::capi::pointers;
use crate::mad::port::Port;
use crate::mad::{method, smp};

/// # Safety
/// The arguments are as the exports describe them.
unsafe fn request(
    method: c_int,
    buffer: *mut c_void,
    portid: *mut PortId,
    attr: Attribute,
    timeout: c_uint,
    rstatus: *mut c_int,
    srcport: *const Port,
) -> *mut u8 {
    // SAFETY: as the caller promises.
    call_into(buffer, || unsafe {
        let (port, dest) =
            (required(srcport.as_ref(), "srcport")?, required(portid.as_mut(), "portid")?);
        let data = pointers::bytes_mut(buffer, IB_SMP_DATA_SIZE).unwrap_or_default();
        report_status(smp::call(port, dest, method, attr, timeout, data), rstatus)
    })
}

/// Gets the attribute `attrid` with the modifier `mod`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_query_via(
    buf: *mut c_void,
    id: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    srcport: *const Port,
) -> *mut u8 {
    // SAFETY: the C contract.
    unsafe { smp_query_status_via(buf, id, attrid, r#mod, timeout, ptr::null_mut(), srcport) }
}

/// Sets the attribute `attrid` with the modifier `mod`. The reply holds its new value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_set_via(
    buf: *mut c_void,
    id: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    srcport: *const Port,
) -> *mut u8 {
    // SAFETY: the C contract.
    unsafe { smp_set_status_via(buf, id, attrid, r#mod, timeout, ptr::null_mut(), srcport) }
}

/// As `smp_query_via`. It also writes the MAD status, or 0 if no reply came, to `rstatus` unless
/// that is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_query_status_via(
    rcvbuf: *mut c_void,
    portid: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    rstatus: *mut c_int,
    srcport: *const Port,
) -> *mut u8 {
    let attr = Attribute { id: attrid, r#mod };
    // SAFETY: the C contract.
    unsafe { request(method::GET, rcvbuf, portid, attr, timeout, rstatus, srcport) }
}

/// As `smp_set_via`, with `rstatus` as in `smp_query_status_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_set_status_via(
    data: *mut c_void,
    portid: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    rstatus: *mut c_int,
    srcport: *const Port,
) -> *mut u8 {
    let attr = Attribute { id: attrid, r#mod };
    // SAFETY: the C contract.
    unsafe { request(method::SET, data, portid, attr, timeout, rstatus, srcport) }
}

/// Sets the M_Key of the port's SMPs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_mkey_set(srcport: *mut Port, mkey: u64) {
    // SAFETY: the C contract.
    local((), || required(unsafe { srcport.as_ref() }, "srcport").map(|port| port.set_mkey(mkey)));
}

/// Returns the M_Key of the port's SMPs, which starts as 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_mkey_get(srcport: *const Port) -> u64 {
    // SAFETY: the C contract.
    local(0, || required(unsafe { srcport.as_ref() }, "srcport").map(Port::mkey))
}
