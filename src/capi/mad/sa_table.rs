//! Whole SA tables
//!
//! The kernel joins a table's segments if the port has `IB_SA_CLASS` with RMPP version 1, as
//! `mad_rpc_open_port` registers it.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;

use super::{call_for_code, required};
use crate::capi::abi::{PortId, SaTable};
use crate::capi::pointers;
use crate::mad::port::Port;
use crate::mad::{Error, sa};
use crate::sys::memory;

/// Fetches every record of the attribute `attr` from the subnet manager `sm`. The records match
/// `pattern`, of at most `IB_SA_DATA_SIZE` bytes, in the components of `mask`; with a mask of 0,
/// `pattern` may be NULL. The whole table must arrive within one try of `timeout_ms`.
///
/// Returns 0 and fills `table`, whose `records` the caller frees. On failure it returns -1 and
/// leaves `table` empty but for its `status`. A table over `MAD_SA_TABLE_MAX` bytes gives ENOSPC,
/// and one that ends within a record EPROTO. It prints nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sa_get_table(
    port: *const Port,
    sm: *mut PortId,
    attr: c_uint,
    mask: u64,
    pattern: *const c_void,
    pattern_size: usize,
    timeout_ms: c_uint,
    table: *mut SaTable,
) -> c_int {
    // SAFETY: the C contract; the new block has room for all records.
    call_for_code(|| unsafe {
        let table = required(table.as_mut(), "table")?;
        *table = SaTable { records: ptr::null_mut(), record_size: 0, count: 0, status: 0 };
        let (port, sm) = (required(port.as_ref(), "port")?, *required(sm.as_ref(), "sm")?);
        // One byte more than fits is enough to have it refused.
        let pattern = match pointers::bytes(pattern, pattern_size.min(size_of::<sa::Record>() + 1))
        {
            None if mask == 0 || pattern_size == 0 => &[],
            pattern => required(pattern, "pattern")?,
        };
        let found = sa::table(port, sm, attr, mask, pattern, timeout_ms)
            .inspect_err(|failure| table.status = failure.error.mad_status().into())?;
        if found.count() > 0 {
            let block = memory::allocate::<u8>(found.count() * found.record_size());
            let block = block.map_err(|_| Error::OutOfMemory)?.as_ptr();
            ptr::copy_nonoverlapping(found.records().as_ptr(), block, found.records().len());
            table.records = block.cast();
        }
        (table.record_size, table.count) = (found.record_size(), found.count());
        Ok(())
    })
}
