//! Whole SA tables
//!
//! The kernel joins a table's segments if the port has `IB_SA_CLASS` with RMPP version 1, as
//! `mad_rpc_open_port` registers it. ibsim cuts every table to one MAD, and these functions notice
//! that only if the cut falls within a record.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use super::error::{CallError, Mistake, required};
use super::handle::{self, OpenPort};
use super::queue::{self, Conclusion};
use super::report::{call_for_code, entry_codes};
use crate::capi::abi::{
    IB_SA_DATA_SIZE, MAD_SA_TABLE_MAX, MadPort, MadQueue, PortId, SaQuery, SaTable,
};
use crate::capi::{memory, pointers};
use crate::client::Job;
use crate::client::fault::{Cause, Fault};
use crate::client::sa::{Records, TABLE_LIMIT, TableFetch, TableQuery};
use crate::engine::Window;
use crate::wire::class;

const _: () = assert!(MAD_SA_TABLE_MAX == TABLE_LIMIT);

const EMPTY: SaTable = SaTable { records: ptr::null_mut(), record_size: 0, count: 0, status: 0 };

/// # Safety
/// The query's `sm` is NULL or valid, and its `pattern` is NULL or has `pattern_size` bytes.
unsafe fn fetch(
    port: &OpenPort,
    query: &SaQuery,
    timeout_ms: c_uint,
) -> Result<TableFetch, CallError> {
    let &SaQuery { sm, sm_key, attr, mask, pattern, pattern_size, .. } = query;
    // SAFETY: `sm` is NULL or valid.
    let mut sm = *required(unsafe { sm.as_ref() }, "sm")?;
    let pattern = match pattern_size {
        _ if pattern.is_null() && (mask == 0 || pattern_size == 0) => &[],
        ..=IB_SA_DATA_SIZE => {
            // SAFETY: `pattern` is NULL or has `pattern_size` bytes.
            required(unsafe { pointers::bytes(pattern, pattern_size) }, "pattern")?
        }
        _ => return Err(Mistake::OutOfRange("pattern_size").into()),
    };
    let attribute = attr.try_into().map_err(|_| Mistake::OutOfRange("attr"))?;
    sm.aim_at_gsi();
    let (address, timing) = (sm.agent_address(class::SA)?, port.timing(timeout_ms as c_int)?);
    let request = TableQuery { attribute, mask, pattern, sm_key }.request(address, timing);
    Ok(TableFetch::new(request, None))
}

/// Copies the records to memory that the program can free.
fn table_of(port: &OpenPort, fetched: Result<Records, Fault>) -> Result<SaTable, CallError> {
    let fetched = fetched.map_err(|fault| port.error(fault))?;
    let (record_size, bytes) = (fetched.record_size(), fetched.bytes());
    let (count, mut records) = (bytes.len().div_ceil(record_size.max(1)), ptr::null_mut());
    if count > 0 {
        let block = memory::allocate::<u8>(count * record_size).map_err(Cause::System)?.as_ptr();
        // SAFETY: the new block has room for all records, of which the last may be short.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), block, bytes.len()) };
        records = block.cast();
    }
    Ok(SaTable { records, record_size, count, status: 0 })
}

/// Fetches every record of the attribute `attr` from the subnet manager `sm`. The records match
/// `pattern`, of at most `IB_SA_DATA_SIZE` bytes, in the components of `mask`. With a mask of 0,
/// `pattern` may be NULL. It prints nothing.
///
/// The request is sent once, because each retry would make the SA build the table again. The whole
/// table must arrive within `timeout_ms` times the port's number of tries.
///
/// Returns 0 and fills `table`, whose `records` the caller passes to `free`. On failure it returns
/// -1, and leaves `table` empty but for its `status`.
///
/// # Errors
/// - ENOSPC: the table has more than `MAD_SA_TABLE_MAX` bytes.
/// - EPROTO: the table ends within a record.
/// - ENOMEM: there is no memory for the table.
/// - ETIMEDOUT, EIO, EINVAL, EBADF: the cause is as for `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sa_get_table(
    port: *const MadPort,
    sm: *mut PortId,
    attr: c_uint,
    mask: u64,
    pattern: *const c_void,
    pattern_size: usize,
    timeout_ms: c_uint,
    table: *mut SaTable,
) -> c_int {
    // SAFETY: the arguments are those of `sa_get_table_with_key`.
    unsafe {
        sa_get_table_with_key(port, sm, 0, attr, mask, pattern, pattern_size, timeout_ms, table)
    }
}

/// Does the same as `sa_get_table`, and sends `sm_key`, in host byte order, as the SM_Key. Without
/// its key, OpenSM refuses P_Key tables and hides the members of multicast groups. That key is
/// `sa_key` in its configuration, and is 1 by default. It does not answer a wrong one.
///
/// Returns 0, or -1 on failure, and fills `table` as `sa_get_table` does.
///
/// # Errors
/// The errors are those of `sa_get_table`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sa_get_table_with_key(
    port: *const MadPort,
    sm: *mut PortId,
    sm_key: u64,
    attr: c_uint,
    mask: u64,
    pattern: *const c_void,
    pattern_size: usize,
    timeout_ms: c_uint,
    table: *mut SaTable,
) -> c_int {
    let query = SaQuery { sm, sm_key, attr, mask, pattern, pattern_size, error: 0, table: EMPTY };
    let work = |port: &OpenPort| {
        // SAFETY: `sm` is NULL or valid, and `pattern` is NULL or has `pattern_size` bytes.
        table_of(port, port.run(Window::Single, unsafe { fetch(port, &query, timeout_ms) }?))
    };
    call_for_code(|| {
        // SAFETY: `table` is NULL or has room for a `struct sa_table`.
        let table = required(unsafe { pointers::output(table) }, "table")?.write(EMPTY);
        // SAFETY: `port` is NULL or open.
        let found = unsafe { handle::using(port, "port", work) };
        *table = found.inspect_err(|error| table.status = error.mad_status().into())?;
        Ok(())
    })
}

/// Submits what `sa_get_table_with_key` does to a queue. When `mad_queue_next` returns the entry, its
/// `error` is 0 or an error of `sa_get_table`, and the program frees its `table.records`. A cancelled
/// entry has nothing to free.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// The errors are those of `mad_queue_smp`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_sa_table(
    queue: *mut MadQueue,
    query: *mut SaQuery,
    timeout_ms: c_uint,
) -> c_int {
    let start = |entry: NonNull<SaQuery>, port: &Arc<OpenPort>| {
        let entry = entry.as_ptr();
        // SAFETY: the entry's inputs are set as `fetch` needs them, and its outputs are not read.
        let job = unsafe {
            ((*entry).error, (*entry).table) = (0, EMPTY);
            fetch(port, &*entry, timeout_ms)?
        };
        port.agent(class::SA)?;
        Ok(job.map(move |fetched| -> Conclusion {
            Box::new(move |port| {
                let table = table_of(port, fetched);
                let (error, status) = entry_codes(table.as_ref().err());
                let table = table.unwrap_or(SaTable { status, ..EMPTY });
                // SAFETY: the entry stays valid until it is returned, which is now.
                unsafe { ((*entry).error, (*entry).table) = (error, table) };
            })
        }))
    };
    // SAFETY: `queue` is NULL or this thread's.
    unsafe { queue::submit(queue, (query, "query"), start) }
}
