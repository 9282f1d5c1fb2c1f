//! Subnet management packets.

use std::ffi::{c_int, c_uint};
use std::ops::Range;

use super::address::PERMISSIVE_LID;
use super::port::Port;
use super::warnings::debug;
use super::{Failure, method, rpc};
use crate::capi::abi::{Attribute, IB_SMP_DATA_OFFS, IB_SMP_DATA_SIZE, PortId, Rpc};
use crate::wire::class;

pub const DATA: Range<usize> = IB_SMP_DATA_OFFS..IB_SMP_DATA_OFFS + IB_SMP_DATA_SIZE;

/// Chooses the class from the destination, and aims that at QP0.
pub fn prepare(
    port: &Port,
    dest: &mut PortId,
    method: c_int,
    attr: Attribute,
    timeout: c_uint,
) -> Rpc {
    let has_route = [dest.drpath.drslid, dest.drpath.drdlid].contains(&PERMISSIVE_LID);
    let class = if dest.lid <= 0 || has_route { class::DIRECTED_SMP } else { class::SMP };
    (dest.sl, dest.qp) = (0, 0);
    Rpc { mkey: port.mkey(), ..Rpc::new(class, method, attr, DATA, timeout) }
}

/// A Get or a Set. `data` is sent and replaced, and may be empty.
pub fn call(
    port: &Port,
    dest: &mut PortId,
    method: c_int,
    attr: Attribute,
    timeout: c_uint,
    data: &mut [u8],
) -> Result<(), Failure> {
    let function =
        if method == method::GET { "smp_query_status_via" } else { "smp_set_status_via" };
    debug!(function, "attr {:#x} mod {:#x} route {dest}", attr.id, attr.r#mod);
    rpc::in_place(port, &mut prepare(port, dest, method, attr, timeout), dest, data)
}
