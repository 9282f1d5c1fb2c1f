//! Registering agents
//!
//! An agent sends the MADs of one class and receives their responses. With a method mask it also
//! receives requests: bit N of the 128 asks for method N. A port holds `UMAD_CA_MAX_AGENTS` agents.

use std::ffi::{c_int, c_long};

use super::{code, required};
use crate::capi::abi::RegistrationAttributes;
use crate::capi::log::Pointer;
use crate::capi::pointers;
use crate::host::debug::trace;
use crate::host::{Error, agents};
use crate::sys::Errno;
use crate::sys::fd::Fd;
use crate::sys::ioctl::{self, MethodMask};

/// Registers an agent and returns its id. `method_mask` is 16 bytes, or NULL for a client.
/// `rmpp_version` 1 has the kernel split and join long messages. A class of vendor range 2 gets
/// the OpenIB OUI.
///
/// On failure it returns -EPERM, with the kernel's reason in errno: EINVAL if another agent
/// serves one of the methods, EPROTONOSUPPORT for an SMP class on a port that takes none, ENOMEM
/// if the port is full.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_register(
    portid: c_int,
    mgmt_class: c_int,
    mgmt_version: c_int,
    rmpp_version: u8,
    method_mask: *mut c_long,
) -> c_int {
    trace!(
        "umad_register",
        "fd {portid} mgmt_class {} mgmt_version {} rmpp_version {rmpp_version} method_mask {}",
        mgmt_class as u32,
        mgmt_version as u32,
        Pointer::of(method_mask)
    );
    // SAFETY: the C contract.
    let methods = unsafe { method_mask.cast::<MethodMask>().as_ref() };
    code(|| agents::register(Fd(portid), mgmt_class, mgmt_version, rmpp_version, methods))
}

/// As `umad_register`, for version 1 of a class of vendor range 2 (0x30 to 0x4f), with the three
/// bytes of `oui`, highest first. Another class gives -EINVAL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_register_oui(
    portid: c_int,
    mgmt_class: c_int,
    rmpp_version: u8,
    oui: *mut u8,
    method_mask: *mut c_long,
) -> c_int {
    code(|| {
        // SAFETY: the C contract.
        let (oui, methods) =
            unsafe { (pointers::array(oui), method_mask.cast::<MethodMask>().as_ref()) };
        let oui @ [high, middle, low] = required(oui)?;
        trace!(
            "umad_register_oui",
            "fd {portid} mgmt_class {} rmpp_version {rmpp_version} oui 0x{high:x}{middle:x}{low:x} \
             method_mask {}",
            mgmt_class as u32,
            Pointer::of(method_mask)
        );
        agents::register_oui(Fd(portid), mgmt_class, rmpp_version, oui, methods)
    })
}

/// Registers the agent that `attr` describes, and writes its id to `agent_id`.
///
/// Returns 0, or a positive errno value. After a refusal `attr->flags` holds the flags that the
/// kernel is known to support.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_register2(
    port_fd: c_int,
    attr: *mut RegistrationAttributes,
    agent_id: *mut u32,
) -> c_int {
    // SAFETY: the C contract.
    let outcome = match unsafe { (attr.as_mut(), agent_id.as_mut()) } {
        (Some(wish), Some(place)) => agents::register2(Fd(port_fd), wish).map(|id| *place = id),
        _ => Err(Errno::EINVAL),
    };
    -code(|| Ok(outcome.map(|()| 0)?))
}

/// Unregisters an agent. Its requests in flight are dropped without notice. Returns 0, or -1.
#[unsafe(no_mangle)]
pub extern "C" fn umad_unregister(portid: c_int, agentid: c_int) -> c_int {
    trace!("umad_unregister", "fd {portid} unregistering agent {agentid}");
    code(|| ioctl::unregister(Fd(portid), agentid as u32).map(|()| 0).map_err(Error::MinusOne))
}
