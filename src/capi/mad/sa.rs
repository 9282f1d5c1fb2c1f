//! Subnet administration
//!
//! The port needs `IB_SA_CLASS`, and the destination is the subnet manager, as
//! `ib_resolve_smlid_via` finds it. Every buffer has `IB_SA_DATA_SIZE` bytes, whatever the record.

use std::ffi::{c_int, c_uint, c_void};

use super::error::{CallError, Mistake, required, required_buffer};
use super::handle::{self, OpenPort};
use super::report::{call, call_for_code, call_into};
use super::single::Call;
use super::warnings::{debug, warning};
use crate::capi::abi::{IB_SA_DATA_SIZE, MadPort, PortId, Rpc, SaCall};
use crate::capi::pointers::{self, Buffer};
use crate::wire::attribute::Layout;
use crate::wire::attribute::{NodeRecord, PathRecord};
use crate::wire::{Gid, Guid, class, method};

const PATH_BY_GIDS: u64 = 1 << 2 | 1 << 3;
const NODE_BY_PORT_GUID: u64 = 1 << 8;

fn request(
    port: &OpenPort,
    sm: &mut PortId,
    call: &mut SaCall,
    timeout: c_uint,
    data: Buffer<'_>,
) -> Result<(), CallError> {
    const NAME: &str = "sa_rpc_call";
    debug!(NAME, "attr {:#x} mod {:#x} route {sm}", call.attrid, call.r#mod);
    if sm.lid <= 0 {
        warning!(NAME, "only lid routes are supported");
        return Err(Mistake::NeedsLid.into());
    }
    sm.aim_at_gsi();
    let rpc = Rpc::new(class::SA, call.method as c_int, call.attrid, call.r#mod, timeout);
    let mut rpc = Rpc { mask: call.mask, trid: call.trid, ..rpc };
    let outcome = Call::in_place(port, &mut rpc, sm, data).run_rmpp(None);
    call.recsz = rpc.recsz;
    outcome
}

/// Gets the record that matches `pattern`. The rest of `data` is sent as it is.
fn get<R: Layout>(
    port: &OpenPort,
    sm: &mut PortId,
    (pattern, mask): (R, u64),
    data: Buffer<'_>,
) -> Result<R, CallError> {
    data.write(pattern.bytes());
    let mut get =
        SaCall { attrid: R::ID.into(), mask, method: method::GET.into(), ..SaCall::default() };
    request(port, sm, &mut get, 0, data)?;
    let mut reply = [0; IB_SA_DATA_SIZE];
    data.read(&mut reply);
    Ok(R::read(&reply))
}

pub(super) fn path(
    port: &OpenPort,
    sm: &mut PortId,
    [source, destination]: [Gid; 2],
    data: Buffer<'_>,
) -> Result<PathRecord, CallError> {
    let mut pattern = PathRecord::default();
    pattern.set_source_gid(source);
    pattern.set_destination_gid(destination);
    get(port, sm, (pattern, PATH_BY_GIDS), data)
        .inspect_err(|_| warning!("ib_path_query_via", "sa call path_query failed"))
}

/// Sends the request `sa` with the record in `rcvbuf`, and replaces that with the reply's data.
/// `sa->recsz` becomes the size of a record, in units of 8 bytes. It takes any reply of one MAD that
/// holds a whole record. Fetch longer tables with `sa_get_table`.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sa_rpc_call(
    srcport: *const MadPort,
    rcvbuf: *mut c_void,
    portid: *mut PortId,
    sa: *mut SaCall,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: `srcport` is NULL or open, `portid` and `sa` are NULL or valid, and `rcvbuf` is NULL or
    // has `IB_SA_DATA_SIZE` bytes.
    call_into(rcvbuf, || unsafe {
        handle::using(srcport, "srcport", |port| {
            let (sm, sa) = (required(portid.as_mut(), "portid")?, required(sa.as_mut(), "sa")?);
            request(port, sm, sa, timeout, Buffer::new(rcvbuf, IB_SA_DATA_SIZE))
        })
    })
}

/// Reads the PathRecord between two GIDs into `buf`.
///
/// Returns the destination's LID. On failure it prints a warning and returns -1.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_path_query_via(
    srcport: *const MadPort,
    srcgid: *mut u8,
    destgid: *mut u8,
    sm_id: *mut PortId,
    buf: *mut c_void,
) -> c_int {
    // SAFETY: each GID is NULL or has 16 bytes, and is copied first since it may lie in another
    // argument. `srcport` is NULL or open, `sm_id` NULL or valid, and `buf` NULL or a whole record.
    call(-1, || unsafe {
        let source = Gid(*required(pointers::array(srcgid), "srcgid")?);
        let destination = Gid(*required(pointers::array(destgid), "destgid")?);
        handle::using(srcport, "srcport", |port| {
            let sm = required(sm_id.as_mut(), "sm_id")?;
            let data = required_buffer(buf, IB_SA_DATA_SIZE, "buf")?;
            Ok(path(port, sm, [source, destination], data)?.destination_lid().into())
        })
    })
}

/// Reads the NodeRecord of the port GUID `guid` into `buf`.
///
/// Returns 0. On failure it prints a warning and returns -1.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_node_query_via(
    srcport: *const MadPort,
    guid: u64,
    sm_id: *mut PortId,
    buf: *mut c_void,
) -> c_int {
    let mut pattern = NodeRecord::default();
    pattern.set_port_guid(Guid(guid));
    // SAFETY: `srcport` is NULL or open, `sm_id` is NULL or valid, and `buf` is NULL or has
    // `IB_SA_DATA_SIZE` bytes.
    call_for_code(|| unsafe {
        handle::using(srcport, "srcport", |port| {
            let sm = required(sm_id.as_mut(), "sm_id")?;
            let data = required_buffer(buf, IB_SA_DATA_SIZE, "buf")?;
            get(port, sm, (pattern, NODE_BY_PORT_GUID), data)
                .map(drop)
                .inspect_err(|_| warning!("ib_node_query_via", "sa call node_query failed"))
        })
    })
}
