//! Finding addresses
//!
//! Each function returns 0, or -1. The port needs `IB_SMI_DIRECT_CLASS` to ask the local port, and
//! `IB_SA_CLASS` to look up a GUID or GID. `sm_id` is the subnet manager's address: if it has no
//! valid LID it is looked up and filled in, and NULL has it looked up each time. The `timeout`
//! parameters are ignored in favour of the port's.

// The headers show the parameters' names.
#![allow(unused_variables)]

use std::ffi::{c_char, c_int};

use super::{call_for_code, required};
use crate::capi::abi::{DestKind, Gid, PortId};
use crate::capi::pointers;
use crate::mad::port::Port;
use crate::mad::{Error, resolve};

/// The destination and the subnet manager, which programs may keep in one structure.
///
/// # Safety
/// Each is NULL or valid.
unsafe fn both<'a>(
    portid: *mut PortId,
    sm_id: *mut PortId,
) -> Result<(&'a mut PortId, Option<&'a mut PortId>), Error> {
    // SAFETY: as the caller promises; the second is borrowed only if it is another.
    unsafe {
        Ok((
            required(portid.as_mut(), "portid")?,
            if sm_id == portid { None } else { sm_id.as_mut() },
        ))
    }
}

/// Writes the subnet manager's LID and service level to `sm_id`, and zeroes the rest. A port that
/// no manager has configured gives ENXIO.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_smlid_via(
    sm_id: *mut PortId,
    timeout: c_int,
    srcport: *const Port,
) -> c_int {
    // SAFETY: the C contract.
    let (port, sm) = unsafe { (srcport.as_ref(), sm_id.as_mut()) };
    call_for_code(|| resolve::subnet_manager(required(port, "srcport")?, required(sm, "sm_id")?))
}

/// Writes the LID, service level and GID of the port GUID `*guid` to `portid`. A subnet prefix in
/// `portid->gid` is kept, and so is its GUID if `guid` is NULL. Without a path, the LID becomes -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_guid_via(
    portid: *mut PortId,
    guid: *mut u64,
    sm_id: *mut PortId,
    timeout: c_int,
    srcport: *const Port,
) -> c_int {
    // SAFETY: the C contract.
    call_for_code(|| unsafe {
        let (guid, (dest, sm)) = (guid.as_ref().copied(), both(portid, sm_id)?);
        resolve::by_guid(required(srcport.as_ref(), "srcport")?, dest, guid, sm)
    })
}

/// Writes the LID of `gid` to `portid`. Without a path, the LID becomes -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_gid_via(
    portid: *mut PortId,
    gid: *mut u8,
    sm_id: *mut PortId,
    timeout: c_int,
    srcport: *const Port,
) -> c_int {
    // SAFETY: the C contract; the GID, which may lie in `portid`, is copied first.
    call_for_code(|| unsafe {
        let gid: Gid = *required(pointers::array(gid), "gid")?;
        let (dest, sm) = both(portid, sm_id)?;
        resolve::by_gid(required(srcport.as_ref(), "srcport")?, dest, gid, sm)
    })
}

/// Zeroes `portid`, and fills it from `addr_str`, which is of the kind `dest`: a LID or a GUID,
/// as C writes numbers; a route such as "0,1,5"; a LID and a route, such as "6,0,3"; or a GID, as
/// an IPv6 address.
///
/// Spaces around the text are ignored, and any other extra character gives EINVAL. For a LID or a
/// route, `srcport` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_portid_str_via(
    portid: *mut PortId,
    addr_str: *mut c_char,
    dest: DestKind,
    sm_id: *mut PortId,
    srcport: *const Port,
) -> c_int {
    // SAFETY: the C contract.
    call_for_code(|| unsafe {
        let (text, (portid, sm)) =
            (required(pointers::string(addr_str), "addr_str")?, both(portid, sm_id)?);
        resolve::by_text(srcport.as_ref(), portid, text, dest, sm)
    })
}

/// Writes the local port's LID, and the service level that reaches its manager, to `portid`; its
/// number to `portnum`; and its GID to `gid`. The last two may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_self_via(
    portid: *mut PortId,
    portnum: *mut c_int,
    gid: *mut Gid,
    srcport: *const Port,
) -> c_int {
    // SAFETY: the C contract; each result is written before the next is borrowed.
    call_for_code(|| unsafe {
        let portid = required(portid.as_mut(), "portid")?;
        let local = resolve::local_port(required(srcport.as_ref(), "srcport")?)?;
        (portid.lid, portid.sl) = (local.lid, local.sm_sl);
        if let Some(place) = portnum.as_mut() {
            *place = local.number;
        }
        if let Some(place) = gid.as_mut() {
            *place = local.gid;
        }
        Ok(())
    })
}
