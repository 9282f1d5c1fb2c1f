//! Congestion control.

use std::ffi::{c_int, c_uint};

use super::method;
use super::warnings::debug;
use crate::capi::abi::CC_ATTRI_ID::IB_CC_ATTR_CONGESTION_LOG;
use crate::capi::abi::{Attribute, IB_CC_DATA_OFFS, IB_CC_LOG_DATA_OFFS, IB_MAD_SIZE, PortId, Rpc};
use crate::wire::class;

/// Aims the destination. The log has a larger data area than the other attributes.
pub fn prepare(dest: &mut PortId, method: c_int, attr: Attribute, timeout: c_uint) -> Rpc {
    let function =
        if method == method::GET { "cc_query_status_via" } else { "cc_config_status_via" };
    debug!(function, "attr {:#x} mod {:#x} route {dest}", attr.id, attr.r#mod);
    dest.aim_at_gsi();
    let is_log = attr.id == IB_CC_ATTR_CONGESTION_LOG as c_uint;
    let offset = if is_log { IB_CC_LOG_DATA_OFFS } else { IB_CC_DATA_OFFS };
    Rpc::new(class::CONGESTION, method, attr, offset..IB_MAD_SIZE, timeout)
}
