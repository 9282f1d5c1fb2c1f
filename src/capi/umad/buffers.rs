//! The header of a umad buffer
//!
//! Open a port before sizing or filling a buffer: that changes the header's size.

// ibsim calls these from inside `open` and `write`, so they take no lock and need no set-up.

use std::ffi::{c_int, c_void};
use std::mem::offset_of;
use std::ptr;

use super::{code, required};
use crate::capi::abi::umad_header::{self, Address, Header};
use crate::capi::abi::{Be16, Be32, MadAddress};
use crate::capi::log::Pointer;
use crate::capi::pointers;
use crate::host::debug::trace;
use crate::host::device::header_size;
use crate::sys::Errno;

/// # Safety
/// `umad` is NULL or a umad buffer.
unsafe fn edit(umad: *mut c_void, change: impl FnOnce(&mut Address)) -> c_int {
    code(|| {
        // SAFETY: as the caller promises; `Header` needs no alignment.
        change(&mut required(unsafe { umad.cast::<Header>().as_mut() })?.address);
        Ok(0)
    })
}

fn part<T>(umad: *mut c_void, offset: usize) -> *mut T {
    if umad.is_null() {
        Errno::EINVAL.set();
        return ptr::null_mut();
    }
    umad.wrapping_byte_add(offset).cast()
}

/// Returns the header's size: 56 until a port is opened, then 64 on any kernel with P_Key indexes.
#[unsafe(no_mangle)]
pub extern "C" fn umad_size() -> usize {
    header_size()
}

/// Returns the MAD inside `umad`, or NULL for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn umad_get_mad(umad: *mut c_void) -> *mut c_void {
    part(umad, header_size())
}

/// Returns the remote address inside `umad`, or NULL for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn umad_get_mad_addr(umad: *mut c_void) -> *mut MadAddress {
    part(umad, offset_of!(Header, address))
}

/// Returns 0 for a MAD that was received, and ETIMEDOUT for a request that came back unanswered.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_status(umad: *mut c_void) -> c_int {
    // SAFETY: the C contract.
    code(|| Ok(required(unsafe { umad.cast::<Header>().as_ref() })?.status))
}

/// Sets the destination's LID, queue pair, service level and Q_Key, given in host byte order.
/// Returns 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_set_addr(
    umad: *mut c_void,
    dlid: c_int,
    dqp: c_int,
    sl: c_int,
    qkey: c_int,
) -> c_int {
    let at = Pointer::of(umad);
    trace!("umad_set_addr", "umad {at} dlid {} dqp {dqp} sl {sl}, qkey {qkey:x}", dlid as u32);
    // SAFETY: the C contract.
    unsafe { edit(umad, |to| to.set_local_route(dlid as u16, dqp as u32, sl as u8, qkey as u32)) }
}

/// As `umad_set_addr`, with the LID, queue pair and Q_Key in network byte order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_set_addr_net(
    umad: *mut c_void,
    dlid: Be16,
    dqp: Be32,
    sl: c_int,
    qkey: Be32,
) -> c_int {
    let (lid, qp, qkey) = (u16::from_be(dlid), u32::from_be(dqp), u32::from_be(qkey));
    let at = Pointer::of(umad);
    trace!("umad_set_addr_net", "umad {at} dlid {lid} dqp {} sl {sl} qkey {qkey:x}", qp as i32);
    // SAFETY: the C contract.
    unsafe { edit(umad, |to| to.set_local_route(lid, qp, sl as u8, qkey)) }
}

/// Gives the MAD a global route header with the GID, flow label, hop limit and traffic class of
/// `mad_addr`, an `ib_mad_addr_t` whose flow label is in host byte order. NULL removes it.
/// Returns 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_set_grh(umad: *mut c_void, mad_addr: *mut c_void) -> c_int {
    // SAFETY: the C contract.
    let route = unsafe { mad_addr.cast::<Address>().as_ref() }.map(|&route| Address {
        flow_label: u32::from_ne_bytes(route.flow_label).to_be_bytes(),
        ..route
    });
    // SAFETY: the C contract.
    unsafe { edit(umad, |to| to.set_global_route(route)) }
}

/// As `umad_set_grh`, with the flow label in network byte order, as a received address has it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_set_grh_net(umad: *mut c_void, mad_addr: *mut c_void) -> c_int {
    // SAFETY: the C contract.
    let route = unsafe { mad_addr.cast::<Address>().as_ref() }.copied();
    // SAFETY: the C contract.
    unsafe { edit(umad, |to| to.set_global_route(route)) }
}

/// Sets the index into the port's P_Key table, if the header has one. Returns 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_set_pkey(umad: *mut c_void, pkey_index: c_int) -> c_int {
    code(|| {
        // SAFETY: the C contract.
        let header = required(unsafe { pointers::bytes_mut(umad, header_size()) })?;
        umad_header::set_pkey_index(header, pkey_index as u16);
        Ok(0)
    })
}

/// Returns the index into the port's P_Key table, or 0 if the header has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_pkey(umad: *mut c_void) -> c_int {
    // SAFETY: the C contract.
    let header = unsafe { pointers::bytes(umad, header_size()) };
    code(|| Ok(umad_header::pkey_index(required(header)?).into()))
}
