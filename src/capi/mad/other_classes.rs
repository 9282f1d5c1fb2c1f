//! Congestion control, baseboard and vendor classes
//!
//! The destination needs a LID, and the port the class. Each call returns its buffer, or NULL.

use std::ffi::{c_int, c_uint, c_void};

use super::{call_into, report_status, required};
use crate::capi::abi::{Attribute, BmCall, PortId, VendorCall};
use crate::capi::pointers;
use crate::mad::packet::Parts;
use crate::mad::port::Port;
use crate::mad::rpc::Call;
use crate::mad::{Failure, baseboard, congestion, method, vendor};

struct CongestionCall {
    method: c_int,
    attr: Attribute,
    timeout: c_uint,
    cc_key: u64,
}

impl CongestionCall {
    /// # Safety
    /// The arguments are as `cc_config_status_via` describes them.
    unsafe fn run(
        self,
        payload: *const c_void,
        reply: *mut c_void,
        portid: *mut PortId,
        srcport: *const Port,
    ) -> Result<(), Failure> {
        // SAFETY: as the caller promises; the payload is copied before the reply is borrowed.
        unsafe {
            let (port, dest) =
                (required(srcport.as_ref(), "srcport")?, required(portid.as_mut(), "portid")?);
            let mut rpc = congestion::prepare(dest, self.method, self.attr, self.timeout);
            let size = rpc.datasz as usize;
            let payload = pointers::bytes(payload, size).unwrap_or_default();
            let call = Call::new(
                port,
                &mut rpc,
                dest,
                Parts { payload, cc_key: self.cc_key, rmpp: None },
            )?;
            call.run(pointers::bytes_mut(reply, size).unwrap_or_default())
        }
    }
}

/// Gets the congestion control attribute `attrid` with the modifier `mod` and the key `cckey`.
///
/// `rcvbuf` has `IB_CC_DATA_SZ` bytes, or `IB_CC_LOG_DATA_SZ` for the log, which are sent and then
/// replaced. The MAD status, or 0 if no reply came, goes to `rstatus` unless that is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cc_query_status_via(
    rcvbuf: *mut c_void,
    portid: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    rstatus: *mut c_int,
    srcport: *const Port,
    cckey: u64,
) -> *mut c_void {
    let attr = Attribute { id: attrid, r#mod };
    let get = CongestionCall { method: method::GET, attr, timeout, cc_key: cckey };
    // SAFETY: the C contract.
    call_into(rcvbuf, || unsafe {
        report_status(get.run(rcvbuf, rcvbuf, portid, srcport), rstatus)
    })
}

/// As `cc_query_status_via`, but sets the attribute to `payload`, which has the size of `rcvbuf`
/// and may be the same buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cc_config_status_via(
    payload: *mut c_void,
    rcvbuf: *mut c_void,
    portid: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
    rstatus: *mut c_int,
    srcport: *const Port,
    cckey: u64,
) -> *mut c_void {
    let attr = Attribute { id: attrid, r#mod };
    let set = CongestionCall { method: method::SET, attr, timeout, cc_key: cckey };
    // SAFETY: the C contract.
    call_into(rcvbuf, || unsafe {
        report_status(set.run(payload, rcvbuf, portid, srcport), rstatus)
    })
}

/// Sends a baseboard management request with the `IB_BM_DATA_SZ` bytes of `data`. For a Get, Set
/// or Trap it waits, and replaces them with the reply's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bm_call_via(
    data: *mut c_void,
    portid: *mut PortId,
    call: *mut BmCall,
    srcport: *mut Port,
) -> *mut u8 {
    // SAFETY: the C contract.
    call_into(data, || unsafe {
        let (port, dest) =
            (required(srcport.as_ref(), "srcport")?, required(portid.as_mut(), "portid")?);
        let data = required(pointers::array_mut(data), "data")?;
        baseboard::call(port, dest, required(call.as_ref(), "call")?, data)
    })
}

/// Sends a vendor request with `data`, which has `IB_VENDOR_RANGE1_DATA_SIZE` or
/// `IB_VENDOR_RANGE2_DATA_SIZE` bytes. For a Get, Set or Trap it waits, and replaces them with the
/// reply's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_vendor_call_via(
    data: *mut c_void,
    portid: *mut PortId,
    call: *mut VendorCall,
    srcport: *mut Port,
) -> *mut u8 {
    // SAFETY: the C contract.
    call_into(data, || unsafe {
        let (port, dest) =
            (required(srcport.as_ref(), "srcport")?, required(portid.as_mut(), "portid")?);
        let call = required(call.as_ref(), "call")?;
        let size = vendor::data_span(call).map_or(0, |span| span.len());
        vendor::call(port, dest, call, pointers::bytes_mut(data, size).unwrap_or_default())
    })
}
