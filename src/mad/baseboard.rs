//! Baseboard management.

use std::ffi::c_int;

use super::packet::Parts;
use super::port::Port;
use super::warnings::{debug, warning};
use super::{Error, Failure, method, rpc, server};
use crate::capi::abi::{
    Attribute, BmCall, IB_BM_BKEY_AND_DATA_SZ, IB_BM_BKEY_OFFS, IB_BM_DATA_OFFS, IB_BM_DATA_SZ,
    IB_MAD_SIZE, PortId, Rpc,
};
use crate::capi::log::Pointer;
use crate::wire::class;

/// Where the data starts in a payload that starts with the B_Key.
const DATA_START: usize = IB_BM_DATA_OFFS - IB_BM_BKEY_OFFS;

/// `data` is sent, and replaced if the method has a reply.
pub fn call(
    port: &Port,
    dest: &mut PortId,
    call: &BmCall,
    data: &mut [u8; IB_BM_DATA_SZ],
) -> Result<(), Failure> {
    const NAME: &str = "bm_call_via";
    debug!(NAME, "route {dest} data {}", Pointer::of(data));
    if dest.lid <= 0 {
        warning!(NAME, "only lid routes are supported");
        return Err(Error::NeedsLid.into());
    }
    let &BmCall { method, attrid: id, r#mod, timeout, bkey } = call;
    let is_answered = method::is_answered(method as c_int);
    debug!(
        NAME,
        "method {method:#x} attr {id:#x} mod {:#x} datasz {IB_BM_BKEY_AND_DATA_SZ} \
         off {IB_BM_BKEY_OFFS} res_ex {} bkey {bkey:#018x}",
        r#mod,
        u8::from(is_answered)
    );
    dest.aim_at_gsi();
    let (attr, span) = (Attribute { id, r#mod }, IB_BM_BKEY_OFFS..IB_MAD_SIZE);
    let timeout = if is_answered { timeout } else { 0 };
    let mut rpc = Rpc::new(class::BASEBOARD, method as c_int, attr, span, timeout);
    let mut payload = [0; IB_BM_BKEY_AND_DATA_SZ];
    payload[..8].copy_from_slice(&bkey.to_be_bytes());
    payload[DATA_START..].copy_from_slice(data);
    if !is_answered {
        return server::send(port, &mut rpc, dest, Parts::payload(&payload), Pointer::NULL);
    }
    rpc::in_place(port, &mut rpc, dest, &mut payload)?;
    data.copy_from_slice(&payload[DATA_START..]);
    Ok(())
}
