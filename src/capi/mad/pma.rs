//! Performance counters
//!
//! The destination needs a LID, and the port `IB_PERFORMANCE_CLASS`. Redirects are followed and
//! update the destination.

use std::ffi::{c_int, c_uint, c_void};

use super::{call_into, required};
use crate::capi::abi::PortId;
use crate::capi::pointers;
use crate::mad::pma::Counters;
use crate::mad::port::Port;

/// Reads the attribute `id`, such as `IB_GSI_PORT_COUNTERS`, of the node's port number `port`; 255
/// means all ports, where the node supports that.
///
/// `rcvbuf` has `IB_PC_DATA_SZ` bytes. They are sent, with PortSelect set, and replaced by the
/// reply's, so zero them first. Returns `rcvbuf`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pma_query_via(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
    id: c_uint,
    srcport: *const Port,
) -> *mut u8 {
    // SAFETY: the C contract.
    call_into(rcvbuf, || unsafe {
        let (through, dest) = (srcport.as_ref(), required(dest.as_mut(), "dest")?);
        Counters { through, dest, number: port, attribute: id, timeout }
            .query(required(pointers::array_mut(rcvbuf), "rcvbuf")?)
    })
}

/// Resets counters in the attribute `id` of the node's port number `port`. The low 16 bits of
/// `mask` are CounterSelect and the rest CounterSelect2; 0 selects every counter.
///
/// `rcvbuf` has `IB_MAD_SIZE` bytes, more than for a query. It is cleared, and then receives the
/// reply's data. Returns `rcvbuf`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn performance_reset_via(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    mask: c_uint,
    timeout: c_uint,
    id: c_uint,
    srcport: *const Port,
) -> *mut u8 {
    // SAFETY: the C contract.
    call_into(rcvbuf, || unsafe {
        let (through, dest) = (srcport.as_ref(), required(dest.as_mut(), "dest")?);
        Counters { through, dest, number: port, attribute: id, timeout }
            .reset(mask, required(pointers::array_mut(rcvbuf), "rcvbuf")?)
    })
}
