//! The vendor classes.

use std::ffi::c_int;
use std::ops::Range;

use super::packet::Parts;
use super::port::Port;
use super::warnings::debug;
use super::{Error, Failure, method, rpc, server};
use crate::capi::abi::{
    Attribute, IB_MAD_RPC_VERSION1, IB_MAD_SIZE, IB_VENDOR_RANGE1_DATA_OFFS,
    IB_VENDOR_RANGE2_DATA_OFFS, PortId, Rpc, VendorCall,
};
use crate::capi::log::Pointer;
use crate::wire::class;

/// Where a vendor class has its data.
pub fn data_span(call: &VendorCall) -> Result<Range<usize>, Error> {
    match u8::try_from(call.mgmt_class) {
        Ok(class) if class::is_vendor_range1(class) => Ok(IB_VENDOR_RANGE1_DATA_OFFS..IB_MAD_SIZE),
        Ok(class) if class::is_vendor_range2(class) => Ok(IB_VENDOR_RANGE2_DATA_OFFS..IB_MAD_SIZE),
        _ => Err(Error::OutOfRange("mgmt_class, which must be a vendor class,")),
    }
}

/// `data` is sent, and replaced if the method has a reply. It may be empty.
pub fn call(
    port: &Port,
    dest: &mut PortId,
    call: &VendorCall,
    data: &mut [u8],
) -> Result<(), Failure> {
    const NAME: &str = "ib_vendor_call_via";
    debug!(NAME, "route {dest} data {}", Pointer::of_data(data));
    if dest.lid <= 0 {
        return Err(Error::NeedsLid.into());
    }
    let (span, method) = (data_span(call)?, call.method as c_int);
    let is_answered = method::is_answered(method);
    let attr = Attribute { id: call.attrid, r#mod: call.r#mod };
    let timeout = if is_answered { call.timeout } else { 0 };
    let mut rpc =
        Rpc { oui: call.oui, ..Rpc::new(call.mgmt_class as u8, method, attr, span, timeout) };
    debug!(
        NAME,
        "class {:#x} method {method:#x} attr {:#x} mod {:#x} datasz {} off {} res_ex {}",
        rpc.mgtclass | IB_MAD_RPC_VERSION1,
        attr.id,
        attr.r#mod,
        rpc.datasz,
        rpc.dataoffs,
        u8::from(is_answered)
    );
    dest.aim_at_gsi();
    if is_answered {
        rpc::in_place_rmpp(port, &mut rpc, dest, data)
    } else {
        server::send(port, &mut rpc, dest, Parts::payload(data), Pointer::NULL)
    }
}
