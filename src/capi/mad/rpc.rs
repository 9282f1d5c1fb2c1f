//! Requests in any class
//!
//! The calls for each class are built on these two. `dataoffs` and `datasz` in `rpc` must lie
//! within the MAD's 256 bytes.

use std::ffi::{c_int, c_void};

use super::packets::parts;
use super::{call_into, required};
use crate::capi::abi::{
    IB_MAD_RPC_VERSION_MASK, IB_MAD_RPC_VERSION1, IB_MAD_SIZE, PortId, RmppHeader, Rpc, RpcV1,
};
use crate::capi::log::Pointer;
use crate::capi::pointers;
use crate::mad::port::Port;
use crate::mad::rpc::{self, Call};
use crate::mad::{Error, Failure};

/// Builds a call, and only then borrows the reply's buffer, which may be the payload's.
///
/// # Safety
/// The arguments are as `mad_rpc` and `mad_rpc_rmpp` describe them.
unsafe fn run(
    srcport: *const Port,
    rpc: *mut Rpc,
    dport: *mut PortId,
    (rmpp, payload): (*const RmppHeader, *const c_void),
    reply: *mut c_void,
    finish: impl FnOnce(Call<'_>, &mut [u8]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    // SAFETY: as the caller promises; `parts` refuses a NULL `rpc`.
    let attempt = || unsafe {
        let parts = parts(rpc, rmpp, payload, IB_MAD_SIZE)?;
        let size = if reply.is_null() { 0 } else { (*rpc).span(IB_MAD_SIZE)?.len() };
        let (port, dest) =
            (required(srcport.as_ref(), "srcport")?, required(dport.as_mut(), "dport")?);
        let call = Call::new(port, &mut *rpc, dest, parts)?;
        finish(call, pointers::bytes_mut(reply, size).unwrap_or_default())
    };
    let outcome = attempt();
    // SAFETY: as the caller promises; the version says which structure it is.
    unsafe {
        if rpc
            .as_ref()
            .is_some_and(|rpc| rpc.mgtclass & IB_MAD_RPC_VERSION_MASK == IB_MAD_RPC_VERSION1)
        {
            (*rpc.cast::<RpcV1>()).error = match &outcome {
                Ok(()) | Err(Failure { error: Error::Status(_), .. }) => 0,
                Err(failure) => failure.error.errno() as c_int,
            };
        }
    }
    outcome
}

/// Sends the request `rpc` to `dport`, with `datasz` bytes of `payload` or zeros for NULL, and
/// copies `datasz` bytes of the reply to `rcvdata`, which may be `payload`. `rpc->rstatus` becomes
/// the reply's status.
///
/// It follows redirects and updates `dport`, so that later requests go there directly. It returns
/// `rcvdata`, or NULL on failure. If `rcvdata` is NULL, errno 0 means success.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc(
    srcport: *const Port,
    rpc: *mut Rpc,
    dport: *mut PortId,
    payload: *mut c_void,
    rcvdata: *mut c_void,
) -> *mut c_void {
    let sent = (std::ptr::null(), payload.cast_const());
    // SAFETY: the C contract.
    call_into(rcvdata, || unsafe {
        run(srcport, rpc, dport, sent, rcvdata, |call, data| call.run(data))
    })
}

/// As `mad_rpc`, for the classes that have an RMPP header. The reply replaces `data` and, unless
/// it is NULL, `rmpp`. `rpc->recsz` becomes the reply's attribute offset.
///
/// It follows no redirect and leaves `rpc->rstatus` alone. A reply that ends early is padded with
/// zeros. One longer than a MAD is dropped and gives ENOSPC: `sa_get_table` fetches those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_rmpp(
    srcport: *const Port,
    rpc: *mut Rpc,
    dport: *mut PortId,
    rmpp: *mut RmppHeader,
    data: *mut c_void,
) -> *mut c_void {
    rpc::trace_rmpp(Pointer::of(rmpp), Pointer::of(data));
    let sent = (rmpp.cast_const(), data.cast_const());
    // SAFETY: the C contract.
    call_into(data, || unsafe {
        run(srcport, rpc, dport, sent, data, |call, data| call.run_rmpp(rmpp.as_mut(), data))
    })
}
