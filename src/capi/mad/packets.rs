//! Building packets
//!
//! These functions write a MAD's header fields and payload, and leave its other bytes alone, so
//! start from zeros. A `trid` of 0 in `rpc` is replaced by a new one.
//!
//! They write `datasz` bytes at `dataoffs` even if those end past `IB_MAD_SIZE`, as they do in a
//! message that the kernel is to segment. The buffer must have room for whichever ends later.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr::{self, NonNull};

use super::encode::{self, Parts, new_tid, warn_of_bad_route};
use super::error::{Mistake, required};
use super::report::local;
use super::umad_calls;
use crate::capi::abi::{DrPath, IB_MAD_SIZE, PortId, RmppHeader, Rpc};
use crate::capi::libibumad;
use crate::capi::pointers::Buffer;
use crate::wire::class;
use crate::wire::field::*;
use crate::wire::umad::FULL_SIZE;

fn span_of(first: Field, last: Field) -> Range<usize> {
    first.range().start..last.range().end
}

/// Copies the fields that `write_header` sets. The program's other bytes may be unset, or missing.
fn copy_header(own: &[u8; IB_MAD_SIZE], buffer: Buffer<'_>, rpc: &Rpc) {
    buffer.write_part(own, span_of(IB_MAD_BASEVER_F, IB_MAD_STATUS_F));
    buffer.write_part(own, span_of(IB_MAD_TRID_F, IB_MAD_ATTRID_F));
    buffer.write_part(own, span_of(IB_MAD_ATTRMOD_F, IB_MAD_MKEY_F));
    match rpc.class() {
        class::SA => buffer.write_part(own, IB_SA_COMPMASK_F.range()),
        class::DIRECTED_SMP => {
            buffer.write_part(own, span_of(IB_DRSMP_HOPPTR_F, IB_DRSMP_HOPCNT_F));
            buffer.write_part(own, span_of(IB_DRSMP_DRSLID_F, IB_DRSMP_DRDLID_F));
            match IB_DRSMP_DIRECTION_F.read(own) {
                0 => buffer.write_part(own, IB_DRSMP_PATH_F.range()),
                _ => buffer.write_part(own, IB_DRSMP_RPATH_F.range()),
            }
        }
        _ => {}
    }
}

/// Writes a MAD at `mad`. Servers pass data that already lies there.
///
/// # Safety
/// `rpc` and `rmpp` are NULL or valid, `data` is NULL or has `datasz` bytes, and `mad` has the room
/// that this page describes.
unsafe fn write(
    mad: NonNull<u8>,
    rpc: *mut Rpc,
    path: Option<&DrPath>,
    rmpp: *const RmppHeader,
    data: *const c_void,
) -> Result<(), Mistake> {
    // SAFETY: `rpc` and `rmpp` are NULL or valid.
    let (mut header, parts) = unsafe { Parts::read(rpc, rmpp, ptr::null()) }?;
    let span = if data.is_null() { None } else { Some(header.span(c_int::MAX as usize)?) };
    header.fill_tid();
    // SAFETY: the buffer has room for a MAD.
    let buffer = unsafe { Buffer::new(mad.as_ptr().cast(), IB_MAD_SIZE) };
    let mut own = [0; IB_MAD_SIZE];
    encode::write_header(&mut own, &header, path, parts.cc_key).map_err(warn_of_bad_route)?;
    copy_header(&own, buffer, &header);
    if let Some(span) = span {
        // SAFETY: `data` has `datasz` bytes, and the buffer has room for them.
        unsafe { ptr::copy(data.cast(), mad.add(span.start).as_ptr(), span.len()) };
    }
    encode::write_class_header(&mut own, &header, parts.rmpp);
    if class::is_vendor_range2(header.class()) {
        buffer.write_part(&own, IB_VEND2_OUI_F.range());
    }
    if parts.rmpp.is_some() && !class::is_smp(header.class()) {
        buffer.write_part(&own, span_of(IB_SA_RMPP_VERS_F, IB_SA_RMPP_D2_F));
    }
    // SAFETY: `read` has refused a NULL `rpc`.
    unsafe { (*rpc).trid = header.trid };
    Ok(())
}

/// Makes a transaction id.
///
/// Returns an id of at most 32 bits. It is never 0, and differs in every thread and call until it
/// wraps around.
#[unsafe(no_mangle)]
pub extern "C" fn mad_trid() -> u64 {
    new_tid().into()
}

/// Writes the MAD that `rpc` describes to `buf`, with `datasz` bytes of `data` unless that is NULL.
/// Only `IB_SMI_DIRECT_CLASS` needs `drpath`.
///
/// Returns `buf + IB_MAD_SIZE`, or NULL on failure.
///
/// # Errors
/// - EINVAL: a pointer is NULL, `dataoffs` or `datasz` is negative, or the hop count is not 0 to 63.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_encode(
    buf: *mut c_void,
    rpc: *mut Rpc,
    drpath: *mut DrPath,
    data: *mut c_void,
) -> *mut c_void {
    local(ptr::null_mut(), || {
        let mad = required(NonNull::new(buf), "buf")?.cast();
        // SAFETY: `rpc` and `drpath` are NULL or valid, `data` is NULL or has `datasz` bytes, and
        // `buf` has room for the MAD and its data.
        unsafe { write(mad, rpc, drpath.as_ref(), ptr::null(), data) }?;
        Ok(buf.wrapping_byte_add(IB_MAD_SIZE))
    })
}

/// Does the same as `mad_encode` in the umad buffer `umad`, and addresses that to `dport`. It adds an
/// RMPP header unless `rmpp` is NULL.
///
/// Returns `IB_MAD_SIZE`, or -1 on failure.
///
/// # Errors
/// The errors are those of `mad_encode`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_build_pkt(
    umad: *mut c_void,
    rpc: *mut Rpc,
    dport: *mut PortId,
    rmpp: *mut RmppHeader,
    data: *mut c_void,
) -> c_int {
    local(-1, || {
        let start = required(NonNull::new(umad), "umad")?.cast::<u8>();
        // SAFETY: `rpc`, `dport` and `rmpp` are NULL or valid, and `write` refuses a NULL `rpc`.
        // `data` is NULL or has `datasz` bytes, and `umad` has room for a header, the MAD and its data.
        unsafe {
            let dest = required(dport.as_ref(), "dport")?;
            write(start.add(libibumad::header_size()), rpc, Some(&dest.drpath), rmpp, data)?;
            umad_calls::set_address(Buffer::new(umad, FULL_SIZE), &dest.address((*rpc).class()));
        }
        Ok(IB_MAD_SIZE as c_int)
    })
}
