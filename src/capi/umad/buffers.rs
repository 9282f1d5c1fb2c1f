//! The header of a umad buffer
//!
//! A umad buffer starts with a header that tells the kernel where its MAD goes, or tells the
//! program where the MAD came from. Open a port before you size or fill a buffer, because that
//! changes the header's size. Zero a new buffer, since each function sets only its own members.

// ibsim calls these from inside `open` and `write`, so they take no lock and need no set-up.

use std::ffi::{c_int, c_void};
use std::mem::offset_of;
use std::ptr;

use super::failure::{UmadError, code, non_null};
use super::header::{self, RawAddress, RawHeader};
use super::trace::trace;
use crate::capi::abi::{Be16, Be32, MadAddress};
use crate::capi::log::Pointer;
use crate::sys::Errno;
use crate::wire::umad::FULL_SIZE;

fn address_in(umad: *mut c_void) -> Result<*mut RawAddress, UmadError> {
    Ok(non_null(umad)?.wrapping_byte_add(offset_of!(RawHeader, address)).cast())
}

fn part<T>(umad: *mut c_void, offset: usize) -> *mut T {
    if umad.is_null() {
        Errno::EINVAL.set();
        return ptr::null_mut();
    }
    umad.wrapping_byte_add(offset).cast()
}

/// The LID, queue pair and Q_Key are in network byte order.
///
/// # Safety
/// `umad` is NULL or has room for a header.
unsafe fn set_local_route(umad: *mut c_void, lid: Be16, qp: Be32, sl: c_int, qkey: Be32) -> c_int {
    code(|| {
        let to = address_in(umad)?;
        // SAFETY: `umad` has room for a header, and even a short one has these members.
        unsafe { ((*to).lid, (*to).qp, (*to).sl, (*to).qkey) = (lid, qp, sl as u8, qkey) };
        Ok(0)
    })
}

/// # Safety
/// `umad` is NULL or has room for a header. `from` is NULL or has its global route set.
unsafe fn set_global_route(
    umad: *mut c_void,
    from: *const RawAddress,
    to_network_order: fn(u32) -> Be32,
) -> c_int {
    code(|| {
        let to = address_in(umad)?;
        // SAFETY: `umad` has room for a header, and the members that are read from `from` are
        // set. The two may be one address.
        unsafe {
            (*to).grh_present = (!from.is_null()).into();
            if !from.is_null() {
                (*to).gid = (*from).gid;
                (*to).flow_label = to_network_order((*from).flow_label);
                (*to).hop_limit = (*from).hop_limit;
                (*to).traffic_class = (*from).traffic_class;
            }
        }
        Ok(0)
    })
}

/// Tells how many bytes of a umad buffer precede its MAD.
///
/// Returns 56 until the process opens a port. From then on it returns 64, unless the kernel is too
/// old to have a P_Key index in the header.
#[unsafe(no_mangle)]
pub extern "C" fn umad_size() -> usize {
    header::size()
}

/// Finds the MAD in the umad buffer `umad`.
///
/// Returns a pointer to the first byte after the header, or NULL on failure.
///
/// # Errors
/// - EINVAL: `umad` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn umad_get_mad(umad: *mut c_void) -> *mut c_void {
    part(umad, header::size())
}

/// Finds the remote address in the header of `umad`. After `umad_recv` that is the sender's.
///
/// Returns a pointer into `umad`, or NULL on failure.
///
/// # Errors
/// - EINVAL: `umad` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn umad_get_mad_addr(umad: *mut c_void) -> *mut MadAddress {
    part(umad, offset_of!(RawHeader, address))
}

/// Tells what `umad_recv` has put in `umad`. This is the kernel's status, and not the status
/// field of the MAD.
///
/// Returns 0 for a MAD that arrived, ETIMEDOUT for a request of this program that came back
/// unanswered, and -EINVAL on failure.
///
/// # Errors
/// - EINVAL: `umad` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_status(umad: *mut c_void) -> c_int {
    // SAFETY: `umad` is NULL or starts with a header whose status is set.
    code(|| non_null(umad.cast::<RawHeader>()).map(|header| unsafe { (*header).status }))
}

/// Addresses `umad` to the LID `dlid` and the queue pair `dqp`, on the service level `sl` and with
/// the Q_Key `qkey`. All are in host byte order. Subnet management uses queue pair 0 and Q_Key 0,
/// and the other classes use queue pair 1 and Q_Key 0x80010000.
///
/// Returns 0, or -EINVAL on failure.
///
/// # Errors
/// - EINVAL: `umad` is NULL.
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
    let (lid, qp, qkey) = ((dlid as u16).to_be(), (dqp as u32).to_be(), (qkey as u32).to_be());
    // SAFETY: `umad` is NULL or has room for a header.
    unsafe { set_local_route(umad, lid, qp, sl, qkey) }
}

/// Does the same as `umad_set_addr`, but takes the LID, queue pair and Q_Key in network byte
/// order, as a received address has them.
///
/// Returns 0, or -EINVAL on failure.
///
/// # Errors
/// - EINVAL: `umad` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_set_addr_net(
    umad: *mut c_void,
    dlid: Be16,
    dqp: Be32,
    sl: c_int,
    qkey: Be32,
) -> c_int {
    trace!(
        "umad_set_addr_net",
        "umad {} dlid {} dqp {} sl {sl} qkey {:x}",
        Pointer::of(umad),
        u16::from_be(dlid),
        u32::from_be(dqp) as i32,
        u32::from_be(qkey)
    );
    // SAFETY: `umad` is NULL or has room for a header.
    unsafe { set_local_route(umad, dlid, dqp, sl, qkey) }
}

/// Has the MAD in `umad` sent with a global route header (GRH), as Ethernet ports, routers and
/// some virtual functions require. The GID, flow label, hop limit and traffic class come from
/// `mad_addr`, an `ib_mad_addr_t` whose flow label is in host byte order. If `mad_addr` is NULL,
/// the MAD goes without a GRH.
///
/// Returns 0, or -EINVAL on failure.
///
/// # Errors
/// - EINVAL: `umad` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_set_grh(umad: *mut c_void, mad_addr: *mut c_void) -> c_int {
    // SAFETY: `umad` is NULL or has room for a header, and `mad_addr` is NULL or has a route.
    unsafe { set_global_route(umad, mad_addr.cast(), u32::to_be) }
}

/// Does the same as `umad_set_grh`, but takes the flow label in network byte order, as a received
/// address has it.
///
/// Returns 0, or -EINVAL on failure.
///
/// # Errors
/// - EINVAL: `umad` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_set_grh_net(umad: *mut c_void, mad_addr: *mut c_void) -> c_int {
    // SAFETY: `umad` is NULL or has room for a header, and `mad_addr` is NULL or has a route.
    unsafe { set_global_route(umad, mad_addr.cast(), std::convert::identity) }
}

/// Chooses the partition in which the MAD in `umad` is sent. `pkey_index` is an index into the
/// local port's P_Key table, and not a P_Key. While `umad_size` is 56, the call does nothing.
///
/// Returns 0, or -EINVAL on failure.
///
/// # Errors
/// - EINVAL: `umad` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_set_pkey(umad: *mut c_void, pkey_index: c_int) -> c_int {
    code(|| {
        let address = address_in(umad)?;
        if header::size() == FULL_SIZE {
            // SAFETY: `umad` has room for a header, and at this size that includes the index.
            unsafe { (*address).pkey_index = pkey_index as u16 };
        }
        Ok(0)
    })
}

/// Tells in which partition the MAD in `umad` arrived, or will be sent.
///
/// Returns an index into the local port's P_Key table, which is 0 while `umad_size` is 56, or
/// -EINVAL on failure.
///
/// # Errors
/// - EINVAL: `umad` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_pkey(umad: *mut c_void) -> c_int {
    code(|| {
        let address = address_in(umad)?;
        // SAFETY: `umad` starts with a header, and at this size that includes the index.
        Ok(if header::size() == FULL_SIZE { unsafe { (*address).pkey_index }.into() } else { 0 })
    })
}
