//! Subnet administration
//!
//! The port needs `IB_SA_CLASS`, and the destination is the subnet manager, as
//! `ib_resolve_smlid_via` finds it. Every buffer has `IB_SA_DATA_SIZE` bytes, whatever the record.

use std::ffi::{c_int, c_uint, c_void};

use super::{call, call_for_code, call_into, required};
use crate::capi::abi::{Gid, IB_SA_DATA_SIZE, PortId, SaCall};
use crate::capi::pointers;
use crate::mad::port::Port;
use crate::mad::sa;

/// Sends the request `sa` with the record in `rcvbuf`, and replaces that with the reply's data.
/// `sa->recsz` becomes the size of a record, in units of 8 bytes.
///
/// Returns `rcvbuf`, or NULL. A table that does not fit gives ENOSPC: `sa_get_table` fetches those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sa_rpc_call(
    srcport: *const Port,
    rcvbuf: *mut c_void,
    portid: *mut PortId,
    sa: *mut SaCall,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the C contract.
    call_into(rcvbuf, || unsafe {
        let (port, sm) =
            (required(srcport.as_ref(), "srcport")?, required(portid.as_mut(), "portid")?);
        let data = pointers::bytes_mut(rcvbuf, IB_SA_DATA_SIZE).unwrap_or_default();
        sa::call(port, sm, required(sa.as_mut(), "sa")?, timeout, data)
    })
}

/// Reads the PathRecord between two GIDs into `buf`. Returns the destination's LID, or prints a
/// warning and returns -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_path_query_via(
    srcport: *const Port,
    srcgid: *mut u8,
    destgid: *mut u8,
    sm_id: *mut PortId,
    buf: *mut c_void,
) -> c_int {
    // SAFETY: the C contract; the GIDs, which may lie in the other arguments, are copied first.
    call(-1, || unsafe {
        let source: Gid = *required(pointers::array(srcgid), "srcgid")?;
        let destination: Gid = *required(pointers::array(destgid), "destgid")?;
        let (port, sm) =
            (required(srcport.as_ref(), "srcport")?, required(sm_id.as_mut(), "sm_id")?);
        sa::path(port, sm, &source, &destination, required(pointers::array_mut(buf), "buf")?)
    })
}

/// Reads the NodeRecord of the port GUID `guid` into `buf`. Returns 0, or prints a warning and
/// returns -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_node_query_via(
    srcport: *const Port,
    guid: u64,
    sm_id: *mut PortId,
    buf: *mut c_void,
) -> c_int {
    // SAFETY: the C contract.
    call_for_code(|| unsafe {
        let (port, sm) =
            (required(srcport.as_ref(), "srcport")?, required(sm_id.as_mut(), "sm_id")?);
        sa::node(port, sm, guid, required(pointers::array_mut(buf), "buf")?)
    })
}
