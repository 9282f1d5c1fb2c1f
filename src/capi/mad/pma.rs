//! Performance counters
//!
//! The destination needs a LID, and the port needs `IB_PERFORMANCE_CLASS`. Redirects are followed,
//! and update the destination. `mad_read_counters` reads many ports without the program knowing
//! their attributes.

use std::ffi::{c_int, c_uint, c_void};

use super::error::{Mistake, required, required_buffer};
use super::handle::{self, OpenPort};
use super::report::call_into;
use super::single::Call;
use super::warnings::{debug, warning};
use crate::capi::abi::GSI_ATTR_ID::IB_GSI_PORT_COUNTERS_EXT;
use crate::capi::abi::{IB_MAD_SIZE, IB_PC_DATA_SZ, MadPort, PortId, Rpc};
use crate::wire::field::*;
use crate::wire::{class, method};

/// Aims `dest` at the node's performance agent, and gives the port to send from.
fn aim<'a>(
    function: &str,
    dest: &mut PortId,
    srcport: Result<&'a OpenPort, Mistake>,
) -> Result<&'a OpenPort, Mistake> {
    // This comes first, since old programs rely on the refusal of LID -1 without a port.
    if dest.lid == -1 {
        warning!(function, "only lid routed is supported");
        return Err(Mistake::NeedsLid);
    }
    srcport.inspect(|_| dest.aim_at_pma())
}

/// Reads the attribute `id`, such as `IB_GSI_PORT_COUNTERS`, of the node's port number `port`. The
/// number 255 means all ports together, where the node supports that.
///
/// `rcvbuf` has `IB_PC_DATA_SZ` bytes. They are sent with PortSelect set, and are replaced by the
/// reply's, so zero them first.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pma_query_via(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    timeout: c_uint,
    id: c_uint,
    srcport: *const MadPort,
) -> *mut u8 {
    const NAME: &str = "pma_query_via";
    let work = |srcport: Result<&OpenPort, Mistake>| {
        // SAFETY: `dest` is NULL or valid, and `rcvbuf` is NULL or has `IB_PC_DATA_SZ` bytes.
        let (dest, buffer) = unsafe {
            (required(dest.as_mut(), "dest")?, required_buffer(rcvbuf, IB_PC_DATA_SZ, "rcvbuf")?)
        };
        debug!(NAME, "lid {} port {port}", dest.lid as u32);
        let srcport = aim(NAME, dest, srcport)?;
        buffer.part(IB_PC_PORT_SELECT_F.range()).write(&[port as u8]);
        let mut get = Rpc::new(class::PERFORMANCE, method::GET.into(), id, 0, timeout);
        Call::in_place(srcport, &mut get, dest, buffer).run()
    };
    // SAFETY: `srcport` is NULL or open.
    call_into(rcvbuf, || unsafe { handle::holding(srcport, "srcport", work) })
}

/// Resets counters in the attribute `id` of the node's port number `port`. The low 16 bits of `mask`
/// are CounterSelect, and the others are CounterSelect2. A mask of 0 selects every counter.
///
/// `rcvbuf` has `IB_MAD_SIZE` bytes, which is more than a query needs. It is cleared, and then
/// receives the reply's data.
///
/// Returns `rcvbuf`, or NULL on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn performance_reset_via(
    rcvbuf: *mut c_void,
    dest: *mut PortId,
    port: c_int,
    mask: c_uint,
    timeout: c_uint,
    id: c_uint,
    srcport: *const MadPort,
) -> *mut u8 {
    const NAME: &str = "performance_reset_via";
    let work = |srcport: Result<&OpenPort, Mistake>| {
        // SAFETY: `dest` is NULL or valid, and `rcvbuf` is NULL or has `IB_MAD_SIZE` bytes.
        let (dest, buffer) = unsafe {
            (required(dest.as_mut(), "dest")?, required_buffer(rcvbuf, IB_MAD_SIZE, "rcvbuf")?)
        };
        debug!(NAME, "lid {} port {port} mask {mask:#x}", dest.lid as u32);
        let srcport = aim(NAME, dest, srcport)?;
        let (selected, mut data) = (if mask == 0 { u32::MAX } else { mask }, [0; IB_MAD_SIZE]);
        let is_extended = id == IB_GSI_PORT_COUNTERS_EXT as c_uint;
        let second =
            if is_extended { IB_PC_EXT_COUNTER_SELECT2_F } else { IB_PC_COUNTER_SELECT2_F };
        IB_PC_PORT_SELECT_F.write(&mut data, port as u64);
        IB_PC_COUNTER_SELECT_F.write(&mut data, selected.into());
        second.write(&mut data, (selected >> 16).into());
        buffer.write(&data);
        let mut set = Rpc::new(class::PERFORMANCE, method::SET.into(), id, 0, timeout);
        Call::in_place(srcport, &mut set, dest, buffer).run()
    };
    // SAFETY: `srcport` is NULL or open.
    call_into(rcvbuf, || unsafe { handle::holding(srcport, "srcport", work) })
}
