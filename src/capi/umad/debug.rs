//! Debug output
//!
//! All of it goes to stderr, in lines that start with "ibwarn:" and the process id.
//!
//! # Errors
//!
//! - EINVAL: `addr` or `umad` is NULL.

use std::ffi::{c_int, c_void};

use super::header::{RawAddress, RawHeader};
use super::trace;
use crate::capi::abi::MadAddress;
use crate::capi::log::ibwarn;
use crate::sys::Errno;

/// Sets the debug level of the whole process. Level 0 is silent, level 1 traces the library's
/// calls, and level 2 also prints the header of each MAD that is sent. A negative `level` changes
/// nothing.
///
/// Returns the level that is now in force.
#[unsafe(no_mangle)]
pub extern "C" fn umad_debug(level: c_int) -> c_int {
    if level >= 0 {
        trace::set_level(level);
    }
    trace::level()
}

/// Prints the members of the address `addr`, whatever the debug level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_addr_dump(addr: *mut MadAddress) {
    if addr.is_null() {
        return Errno::EINVAL.set();
    }
    // SAFETY: `addr` is a whole `ib_mad_addr_t`, and a program that prints one has filled it.
    let address = unsafe { addr.cast::<RawAddress>().read() };
    ibwarn!(
        "umad_addr_dump",
        "qpn {} qkey {:#x} lid {} sl {}\n\
         grh_present {} gid_index {} hop_limit {} traffic_class {} flow_label {:#x} \
         pkey_index {:#x}\nGid 0x{:032x}",
        u32::from_be(address.qp) as i32,
        u32::from_be(address.qkey),
        u16::from_be(address.lid),
        address.sl,
        address.grh_present,
        address.gid_index,
        address.hop_limit,
        address.traffic_class,
        // Not swapped: this is the figure that has always been printed.
        { address.flow_label },
        { address.pkey_index },
        u128::from_be_bytes(address.gid),
    );
}

/// Prints the agent, status, timeout and address in the header of the umad buffer `umad`,
/// whatever the debug level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_dump(umad: *mut c_void) {
    let header = umad.cast::<RawHeader>();
    if header.is_null() {
        return Errno::EINVAL.set();
    }
    // SAFETY: `umad` is a whole `ib_user_mad_t`, and a program that prints one has filled it.
    unsafe {
        let (agent, status, timeout) = ((*header).agent, (*header).status, (*header).timeout_ms);
        ibwarn!("umad_dump", "agent id {agent} status {status:x} timeout {timeout}");
        umad_addr_dump((&raw mut (*header).address).cast());
    }
}
