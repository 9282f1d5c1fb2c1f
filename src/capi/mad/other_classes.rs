//! Congestion control, baseboard and vendor classes
//!
//! The destination needs a LID, and the port needs the class.

use std::ffi::{c_int, c_uint, c_void};

use super::encode::Parts;
use super::error::{CallError, Mistake, required, required_buffer};
use super::handle::{self, OpenPort};
use super::report::{call_into, with_status};
use super::server;
use super::single::Call;
use super::warnings::{debug, warning};
use crate::capi::abi::CC_ATTRI_ID::IB_CC_ATTR_CONGESTION_LOG;
use crate::capi::abi::{
    BmCall, IB_BM_BKEY_AND_DATA_SZ, IB_BM_BKEY_OFFS, IB_BM_DATA_OFFS, IB_BM_DATA_SZ,
    IB_CC_LOG_DATA_OFFS, IB_MAD_RPC_VERSION1, IB_MAD_SIZE, MadPort, PortId, Rpc, RpcAttribute,
    VendorCall,
};
use crate::capi::log::Pointer;
use crate::capi::pointers::Buffer;
use crate::wire::{class, method};

/// A baseboard or vendor request, which awaits a reply only for some methods.
struct Outgoing {
    rpc: Rpc,
    is_answered: bool,
}

impl Outgoing {
    fn new(mut rpc: Rpc) -> Self {
        let method = u8::try_from(rpc.method);
        let is_answered = matches!(method, Ok(method::GET | method::SET | method::TRAP));
        if !is_answered {
            rpc.timeout = 0;
        }
        Self { rpc, is_answered }
    }

    /// Sends `data`, and has `call` replace it if a reply is due.
    fn send(
        mut self,
        port: &OpenPort,
        dest: &mut PortId,
        data: Buffer<'_>,
        call: impl FnOnce(Call<'_>) -> Result<(), CallError>,
    ) -> Result<(), CallError> {
        dest.aim_at_gsi();
        if self.is_answered {
            call(Call::in_place(port, &mut self.rpc, dest, data))
        } else {
            server::send(port, &mut self.rpc, dest, Parts::payload(data), Pointer::NULL)
        }
    }
}

/// The part of the trace that both classes have.
impl std::fmt::Display for Outgoing {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Rpc { method, attr: RpcAttribute { id, r#mod: modifier }, datasz, dataoffs, .. } =
            self.rpc;
        write!(
            out,
            "method {method:#x} attr {id:#x} mod {modifier:#x} datasz {datasz} off {dataoffs} "
        )?;
        write!(out, "res_ex {}", u8::from(self.is_answered))
    }
}

/// # Safety
/// The pointers are as `cc_config_status_via` describes them.
unsafe fn congestion_control(
    mut rpc: Rpc,
    cc_key: u64,
    [payload, reply]: [*mut c_void; 2],
    portid: *mut PortId,
    srcport: *const MadPort,
) -> Result<(), CallError> {
    let Rpc { method, attr, .. } = rpc;
    let function =
        if method == method::GET.into() { "cc_query_status_via" } else { "cc_config_status_via" };
    // The log has a larger data area than the other attributes.
    if attr.id == IB_CC_ATTR_CONGESTION_LOG as c_uint {
        rpc = rpc.with_span(IB_CC_LOG_DATA_OFFS..IB_MAD_SIZE);
    }
    // SAFETY: `srcport` is NULL or open, `portid` is NULL or valid, and both buffers are NULL or as
    // large as the attribute's data area.
    unsafe {
        let parts = Parts { cc_key, ..Parts::payload(rpc.buffer(payload)?) };
        let reply = rpc.buffer(reply)?;
        handle::using(srcport, "srcport", |port| {
            let dest = required(portid.as_mut(), "portid")?;
            debug!(function, "attr {:#x} mod {:#x} route {dest}", attr.id, attr.r#mod);
            dest.aim_at_gsi();
            Call { port, rpc: &mut rpc, dest, parts, reply }.run()
        })
    }
}

/// Gets the congestion control attribute `attrid` with the modifier `mod` and the key `cckey`.
///
/// `rcvbuf` has `IB_CC_DATA_SZ` bytes, or `IB_CC_LOG_DATA_SZ` for the log, which are sent and then
/// replaced. Unless `rstatus` is NULL, it gets the MAD status, or 0 if no reply came.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cc_query_status_via(
    rcvbuf: *mut c_void,
    portid: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    rstatus: *mut c_int,
    srcport: *const MadPort,
    cckey: u64,
) -> *mut c_void {
    let get = Rpc::new(class::CONGESTION, method::GET.into(), attrid, r#mod, timeout);
    // SAFETY: the pointers are NULL or valid, and `rcvbuf` has the attribute's data area.
    call_into(rcvbuf, || unsafe {
        with_status(congestion_control(get, cckey, [rcvbuf; 2], portid, srcport), rstatus)
    })
}

/// Does the same as `cc_query_status_via`, but sets the attribute to `payload`, which has the size of
/// `rcvbuf` and may be the same buffer.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cc_config_status_via(
    payload: *mut c_void,
    rcvbuf: *mut c_void,
    portid: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    rstatus: *mut c_int,
    srcport: *const MadPort,
    cckey: u64,
) -> *mut c_void {
    let set = Rpc::new(class::CONGESTION, method::SET.into(), attrid, r#mod, timeout);
    // SAFETY: the pointers are NULL or valid, and both buffers have the attribute's data area.
    call_into(rcvbuf, || unsafe {
        with_status(congestion_control(set, cckey, [payload, rcvbuf], portid, srcport), rstatus)
    })
}

/// The payload of this class starts with the B_Key, which the program passes apart from its data.
fn baseboard(
    port: &OpenPort,
    dest: &mut PortId,
    call: &BmCall,
    data: Buffer<'_>,
) -> Result<(), CallError> {
    const NAME: &str = "bm_call_via";
    const DATA_START: usize = IB_BM_DATA_OFFS - IB_BM_BKEY_OFFS;
    debug!(NAME, "route {dest} data {}", Pointer::of_buffer(data));
    if dest.lid <= 0 {
        warning!(NAME, "only lid routes are supported");
        return Err(Mistake::NeedsLid.into());
    }
    let rpc =
        Rpc::new(class::BASEBOARD, call.method as c_int, call.attrid, call.r#mod, call.timeout);
    let message = Outgoing::new(rpc.with_span(IB_BM_BKEY_OFFS..IB_MAD_SIZE));
    debug!(NAME, "{message} bkey {:#018x}", call.bkey);

    let (mut payload, is_answered) = ([0; IB_BM_BKEY_AND_DATA_SZ], message.is_answered);
    payload[..8].copy_from_slice(&call.bkey.to_be_bytes());
    data.read(&mut payload[DATA_START..]);
    message.send(port, dest, Buffer::of(&mut payload), |call| call.run())?;
    if is_answered {
        data.write(&payload[DATA_START..]);
    }
    Ok(())
}

/// Sends a baseboard management request with the `IB_BM_DATA_SZ` bytes of `data`. For a Get, a Set or
/// a Trap it waits for the reply, and replaces the bytes with the reply's.
///
/// Returns `data`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bm_call_via(
    data: *mut c_void,
    portid: *mut PortId,
    call: *mut BmCall,
    srcport: *mut MadPort,
) -> *mut u8 {
    // SAFETY: `srcport` is NULL or open, `portid` and `call` are NULL or valid, and `data` is NULL or
    // has `IB_BM_DATA_SZ` bytes.
    call_into(data, || unsafe {
        handle::using(srcport, "srcport", |port| {
            let dest = required(portid.as_mut(), "portid")?;
            let data = required_buffer(data, IB_BM_DATA_SZ, "data")?;
            baseboard(port, dest, required(call.as_ref(), "call")?, data)
        })
    })
}

/// Sends a vendor request with `data`, which has `IB_VENDOR_RANGE1_DATA_SIZE` or
/// `IB_VENDOR_RANGE2_DATA_SIZE` bytes. For a Get, a Set or a Trap it waits for the reply, and replaces
/// the bytes with the reply's.
///
/// Returns `data`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_vendor_call_via(
    data: *mut c_void,
    portid: *mut PortId,
    call: *mut VendorCall,
    srcport: *mut MadPort,
) -> *mut u8 {
    const NAME: &str = "ib_vendor_call_via";
    let work = |port: &OpenPort| {
        // SAFETY: `portid` and `call` are NULL or valid.
        let (dest, call) = unsafe { (portid.as_mut(), call.as_ref()) };
        let (dest, call) = (required(dest, "portid")?, required(call, "call")?);
        debug!(NAME, "route {dest} data {}", Pointer::of(data));
        if dest.lid <= 0 {
            return Err(Mistake::NeedsLid.into());
        }
        let class = call.mgmt_class.try_into().ok().filter(|&class| class::is_vendor(class));
        let class = class.ok_or(Mistake::NoVendorClass(call.mgmt_class))?;
        let rpc = Rpc::new(class, call.method as c_int, call.attrid, call.r#mod, call.timeout);
        let message = Outgoing::new(Rpc { oui: call.oui, ..rpc });
        debug!(NAME, "class {:#x} {message}", rpc.mgtclass | IB_MAD_RPC_VERSION1);
        // SAFETY: `data` is NULL or has the size that goes with the class.
        message.send(port, dest, unsafe { rpc.buffer(data) }?, |call| call.run_rmpp(None))
    };
    // SAFETY: `srcport` is NULL or open.
    call_into(data, || unsafe { handle::using(srcport, "srcport", work) })
}
