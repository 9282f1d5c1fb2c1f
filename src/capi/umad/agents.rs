//! Registering agents
//!
//! An agent sends the MADs of one management class on an open port, and receives their responses.
//! An agent with a method mask is a server as well: bit N of the 128 asks for the requests of
//! method N that reach the port. An open port holds up to `UMAD_CA_MAX_AGENTS` agents.

use std::ffi::{c_int, c_long, c_ulong};

use super::descriptor::lent;
use super::failure::{UmadError, code, non_null, required};
use super::register2::register2;
use super::trace::trace;
use crate::capi::abi::{IB_OPENIB_OUI, MethodMask, RegistrationAttributes};
use crate::capi::log::Pointer;
use crate::capi::pointers;
use crate::capi::stdio::Strerror;
use crate::host::Agent;
use crate::sys::Errno;
use crate::sys::ioctl;
use crate::wire::class::is_vendor_range2;

/// The set whose bit N stands for method N.
///
/// # Safety
/// `mask` is NULL or has 16 bytes.
unsafe fn methods_at(mask: *const c_long) -> u128 {
    // SAFETY: `mask` is NULL or has the 16 bytes of a `MethodMask`, aligned as `long`s.
    let words = unsafe { mask.cast::<MethodMask>().as_ref() }.into_iter().flatten();
    words.rfold(0, |methods, &word| methods << c_ulong::BITS | u128::from(word))
}

/// Registers an agent for version `mgmt_version` of the class `mgmt_class`. `method_mask` has 128
/// bits, or is NULL for an agent that only sends requests. With `rmpp_version` 1 the kernel splits
/// and joins the messages that are longer than one MAD, and with 0 it does not. A class of vendor
/// range 2 gets the OpenIB OUI.
///
/// Returns the agent's id, which `umad_send` takes, or -1 on failure.
///
/// # Errors
/// - EINVAL: the class or a version is invalid, the class has no RMPP, or another agent on this
///   port, in any process, already serves one of the methods.
/// - EPROTONOSUPPORT: the port does not carry the class. A virtual function or an Ethernet port
///   takes no SMPs, and the SMI device of a multi-plane adapter takes nothing else.
/// - ENOMEM: the open port has no room for another agent.
/// - EPIPE: the adapter is gone.
/// - EBADF: `portid` is not open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_register(
    portid: c_int,
    mgmt_class: c_int,
    mgmt_version: c_int,
    rmpp_version: u8,
    method_mask: *mut c_long,
) -> c_int {
    const NAME: &str = "umad_register";
    trace!(
        NAME,
        "fd {portid} mgmt_class {} mgmt_version {} rmpp_version {rmpp_version} method_mask {}",
        mgmt_class as u32,
        mgmt_version as u32,
        Pointer::of(method_mask)
    );
    code(|| {
        let (Ok(class), Ok(class_version)) = (mgmt_class.try_into(), mgmt_version.try_into())
        else {
            return Err(UmadError::minus_one(Errno::EINVAL));
        };
        // SAFETY: `method_mask` is NULL or has 16 bytes.
        let methods = unsafe { methods_at(method_mask) };
        let agent = Agent { class, class_version, rmpp_version, oui: IB_OPENIB_OUI, methods };
        // SAFETY: the port is the program's.
        let (outcome, qp) = (agent.register(&*unsafe { lent(portid) }), agent.qp());
        match outcome {
            Ok(id) => trace!(NAME, "fd {portid} registered to use agent {id} qp {qp}"),
            Err(errno) => trace!(
                NAME,
                "fd {portid} registering qp {qp} class {class:#x} version {class_version} failed: {}",
                Strerror(errno)
            ),
        }
        outcome.map(|id| id as c_int).map_err(UmadError::minus_one)
    })
}

/// Does the same as `umad_register`, for version 1 of a class of vendor range 2 (0x30 to 0x4f).
/// `oui` holds the three bytes of the vendor's OUI, highest first.
///
/// Returns the agent's id. It returns -EINVAL if the class is outside that range or `oui` is NULL,
/// and -1 on any other failure.
///
/// # Errors
/// The errors are those of `umad_register`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_register_oui(
    portid: c_int,
    mgmt_class: c_int,
    rmpp_version: u8,
    oui: *mut u8,
    method_mask: *mut c_long,
) -> c_int {
    const NAME: &str = "umad_register_oui";
    code(|| {
        // SAFETY: `oui` is NULL or has 3 bytes, and `method_mask` is NULL or has 16.
        let (bytes, methods) = unsafe { (pointers::array(oui), methods_at(method_mask)) };
        let (&[high, middle, low], at) = (required(bytes)?, Pointer::of(oui));
        trace!(
            NAME,
            "fd {portid} mgmt_class {} rmpp_version {rmpp_version} oui 0x{high:x}{middle:x}{low:x} \
             method_mask {}",
            mgmt_class as u32,
            Pointer::of(method_mask)
        );
        let Some(class) = mgmt_class.try_into().ok().filter(|&class| is_vendor_range2(class))
        else {
            trace!(NAME, "mgmt class {mgmt_class} not in vendor range 2");
            return Err(UmadError::INVALID);
        };
        let oui = u32::from_be_bytes([0, high, middle, low]);
        let agent = Agent { class, class_version: 1, rmpp_version, oui, methods };
        // SAFETY: the port is the program's.
        let outcome = agent.register(&*unsafe { lent(portid) });
        match outcome {
            Ok(id) => trace!(
                NAME,
                "fd {portid} registered to use agent {id} qp 1 class {class:#x} oui {at}"
            ),
            Err(errno) => trace!(
                NAME,
                "fd {portid} registering qp 1 class {class:#x} version 1 oui {at} failed: {}",
                Strerror(errno)
            ),
        }
        outcome.map(|id| id as c_int).map_err(UmadError::minus_one)
    })
}

/// Registers the agent that `attr` describes, and writes its id to `agent_id`. Unlike
/// `umad_register`, it takes any OUI with any class version, and can leave RMPP to the program. If
/// the kernel refuses the agent with EINVAL or ENOTTY, `attr->flags` is cleared.
///
/// Returns 0, or on failure the value of errno, which is positive.
///
/// # Errors
/// The errors are those of `umad_register`, and these:
/// - EINVAL: a pointer is NULL, a flag is unknown, or a class of vendor range 2 has no valid OUI.
/// - ENOTTY: the kernel is too old to know flags.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_register2(
    port_fd: c_int,
    attr: *mut RegistrationAttributes,
    agent_id: *mut u32,
) -> c_int {
    -code(|| {
        let (attr, agent_id) = (non_null(attr)?, non_null(agent_id)?);
        // SAFETY: the port is the program's. `attr` has every member set and may be written, and
        // `agent_id` has room for a `uint32_t`.
        unsafe {
            let mut attributes = attr.read();
            match register2(&lent(port_fd), &mut attributes) {
                Ok(id) => agent_id.write(id),
                Err(errno) => {
                    (*attr).flags = attributes.flags;
                    return Err(errno.into());
                }
            }
        }
        Ok(0)
    })
}

/// Unregisters an agent. Its requests in flight are dropped, and no notice of a timeout comes for
/// them.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// - EINVAL: the port has no such agent.
/// - EBADF: `portid` is not open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_unregister(portid: c_int, agentid: c_int) -> c_int {
    trace!("umad_unregister", "fd {portid} unregistering agent {agentid}");
    // SAFETY: the port is the program's.
    let port = unsafe { lent(portid) };
    code(|| ioctl::unregister(&port, agentid as u32).map(|()| 0).map_err(UmadError::minus_one))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_keeps_its_bit_in_longs_of_any_size() {
        for method in [1, 0x12, 0x21, 0x40, 0x7f] {
            let (mut mask, bits) = (MethodMask::default(), c_ulong::BITS as usize);
            mask[method / bits] = 1 << (method % bits);
            // SAFETY: the mask has 16 bytes.
            assert_eq!(unsafe { methods_at(mask.as_ptr().cast()) }, 1 << method);
            assert_eq!(ioctl::mask_bytes(1 << method)[..], mask.map(c_ulong::to_ne_bytes).concat());
        }
    }
}
