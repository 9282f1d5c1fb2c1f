//! Building packets
//!
//! These write a MAD's header fields and payload, and leave its other bytes alone, so start from
//! zeros. The buffer has `IB_MAD_SIZE` bytes for the MAD, or `dataoffs + datasz` if that is more,
//! as for a message that the kernel is to segment. A `trid` of 0 in `rpc` is replaced by a new one.

use std::ffi::{c_int, c_void};
use std::ptr;

use super::{local, required};
use crate::capi::abi::{DrPath, IB_MAD_SIZE, PortId, RmppHeader, Rpc, RpcCc};
use crate::capi::pointers;
use crate::mad::Error;
use crate::mad::packet::{self, Parts, warn_of_bad_route};
use crate::sys::libibumad;
use crate::wire::class;

/// What a program passes beside `rpc`, whose data must lie within `limit` bytes.
///
/// # Safety
/// `rpc` is NULL or valid, and an `ib_rpc_cc_t` in that class. `rmpp` is NULL or valid. `payload`
/// is NULL or has `datasz` bytes.
#[inline]
pub(super) unsafe fn parts<'a>(
    rpc: *const Rpc,
    rmpp: *const RmppHeader,
    payload: *const c_void,
    limit: usize,
) -> Result<Parts<'a>, Error> {
    // SAFETY: as the caller promises.
    unsafe {
        let header = required(rpc.as_ref(), "rpc")?;
        let size = if payload.is_null() { 0 } else { header.span(limit)?.len() };
        let has_key = header.class() == class::CONGESTION;
        Ok(Parts {
            payload: pointers::bytes(payload, size).unwrap_or_default(),
            cc_key: if has_key { (*rpc.cast::<RpcCc>()).cckey } else { 0 },
            rmpp: rmpp.as_ref().copied(),
        })
    }
}

/// Lets `write` fill the buffer at `start`, which has `header_size` bytes before its MAD.
///
/// # Safety
/// As for [`parts`], and `start` is NULL or as large as the module's comment says.
#[inline(always)]
unsafe fn fill(
    start: *mut c_void,
    header_size: usize,
    rpc: *mut Rpc,
    rmpp: *const RmppHeader,
    data: *const c_void,
    write: impl FnOnce(&mut [u8], &mut Rpc, Parts<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let start = required(ptr::NonNull::new(start.cast::<u8>()), "for the packet")?.as_ptr();
    // SAFETY: as the caller promises; `parts` refuses NULL.
    let (mut parts, rpc) = unsafe { (parts(rpc, rmpp, data, c_int::MAX as usize)?, &mut *rpc) };
    let (offset, length) =
        (if data.is_null() { 0 } else { rpc.dataoffs as usize }, parts.payload.len());
    let size = header_size + IB_MAD_SIZE.max(offset + length);
    // Servers pass data that already lies in the buffer.
    if pointers::overlaps(start, size, parts.payload) {
        // SAFETY: as the caller promises; `size` covers the target.
        unsafe { ptr::copy(data.cast(), start.add(header_size + offset), length) };
        parts.payload = &[];
    }
    // SAFETY: as the caller promises; nothing else that is in use lies in it.
    let buffer = unsafe { std::slice::from_raw_parts_mut(start, size) };
    write(buffer, rpc, parts).map_err(warn_of_bad_route)
}

/// Returns a new transaction id: 32 bits, never 0, and different in every thread and call until
/// it wraps around.
#[unsafe(no_mangle)]
pub extern "C" fn mad_trid() -> u64 {
    packet::new_tid().into()
}

/// Writes the MAD that `rpc` describes to `buf`, with `datasz` bytes of `data` unless that is NULL.
/// `drpath` is needed for `IB_SMI_DIRECT_CLASS` only. Returns `buf + IB_MAD_SIZE`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_encode(
    buf: *mut c_void,
    rpc: *mut Rpc,
    drpath: *mut DrPath,
    data: *mut c_void,
) -> *mut c_void {
    // SAFETY: the C contract.
    local(ptr::null_mut(), || unsafe {
        fill(buf, 0, rpc, ptr::null(), data, |mad, rpc, parts| {
            packet::encode(mad, rpc, drpath.as_ref(), parts)
        })?;
        Ok(buf.wrapping_byte_add(IB_MAD_SIZE))
    })
}

/// As `mad_encode`, into the umad buffer `umad`, which it addresses to `dport`. It adds an RMPP
/// header unless `rmpp` is NULL. Returns `IB_MAD_SIZE`, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_build_pkt(
    umad: *mut c_void,
    rpc: *mut Rpc,
    dport: *mut PortId,
    rmpp: *mut RmppHeader,
    data: *mut c_void,
) -> c_int {
    // SAFETY: the C contract.
    local(-1, || unsafe {
        let (dest, header_size) = (required(dport.as_ref(), "dport")?, libibumad::header_size());
        fill(umad, header_size, rpc, rmpp, data, |buffer, rpc, parts| {
            packet::build(buffer, header_size, rpc, dest, parts)
        })?;
        Ok(IB_MAD_SIZE as c_int)
    })
}
