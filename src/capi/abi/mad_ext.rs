//! The structures of `mad_ext.h`.

use std::ffi::{c_int, c_uint, c_void};

use super::{PortId, Rpc};

/// The default window for SMPs. They travel on VL15, which has no flow control.
pub const MAD_DEF_SMP_WINDOW: usize = 4;
/// The default window for every other class.
pub const MAD_DEF_GMP_WINDOW: usize = 64;
/// The largest table that `sa_get_table` returns, in bytes.
pub const MAD_SA_TABLE_MAX: usize = 256 * 1024 * 1024;

/// One Get of a batch.
#[repr(C)]
pub struct MadQuery {
    /// Updated on a redirect. Queries may share one.
    pub dest: *mut PortId,
    /// Out: `IB_SMP_DATA_SIZE` or `IB_PC_DATA_SZ` bytes. Untouched on failure.
    pub data: *mut c_void,
    pub attr: c_uint,
    /// SMP: the attribute modifier. PMA: the port number.
    pub modifier: c_uint,
    /// Out: 0 or an errno value.
    pub error: c_int,
    /// Out: the MAD status, or 0 if no reply came.
    pub status: c_uint,
}

/// One call of a batch: the arguments of `mad_rpc`, and its outcome.
#[repr(C)]
pub struct MadCall {
    /// Only read, so calls may share one.
    pub rpc: *mut Rpc,
    /// Updated on a redirect. Calls may share one.
    pub dest: *mut PortId,
    /// `rpc->datasz` bytes to send, or NULL for zeros.
    pub payload: *const c_void,
    /// Out: `rpc->datasz` bytes, or NULL. It may be `payload`. Untouched on failure.
    pub data: *mut c_void,
    /// Out: 0 or an errno value.
    pub error: c_int,
    /// Out: the MAD status, or 0 if no reply came.
    pub status: c_uint,
}

/// A table from the subnet administrator.
#[repr(C)]
pub struct SaTable {
    /// `count` records in wire format, or NULL if there is none. Pass it to `free`.
    pub records: *mut c_void,
    /// The distance between records, in bytes.
    pub record_size: usize,
    pub count: usize,
    /// The MAD status, or 0 if no reply came.
    pub status: c_uint,
}
