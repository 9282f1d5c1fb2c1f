//! Management methods.

use std::ffi::c_int;

use crate::capi::abi::MAD_METHODS::*;

pub const GET: c_int = IB_MAD_METHOD_GET as c_int;
pub const SET: c_int = IB_MAD_METHOD_SET as c_int;
pub const SEND: c_int = IB_MAD_METHOD_SEND as c_int;
pub const TRAP: c_int = IB_MAD_METHOD_TRAP as c_int;
pub const TRAP_REPRESS: c_int = IB_MAD_METHOD_TRAP_REPRESS as c_int;
pub const GET_TABLE: c_int = IB_MAD_METHOD_GET_TABLE as c_int;
/// The bit that turns a method into its response.
pub const RESPONSE: c_int = IB_MAD_RESPONSE as c_int;

/// Whether the baseboard and vendor calls wait for a reply.
pub fn is_answered(method: c_int) -> bool {
    matches!(method, GET | SET | TRAP)
}
