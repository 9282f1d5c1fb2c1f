//! Registering agents
//!
//! An agent sends the MADs of one management class on an open port, and receives their responses.
//! An agent with a method mask is a server as well: bit N of the 128 asks for the requests of
//! method N that reach the port. An open port holds up to `UMAD_CA_MAX_AGENTS` agents.

use std::ffi::{c_int, c_long};
use std::os::fd::AsRawFd;

use super::failure::{Failure, code, non_null, required};
use super::trace::trace;
use crate::capi::abi::{IB_OPENIB_OUI, RegistrationAttributes};
use crate::capi::log::Pointer;
use crate::capi::pointers;
use crate::capi::stdio::Strerror;
use crate::host::agent::{Agent, Refusal};
use crate::sys::Errno;
use crate::sys::fd::Fd;
use crate::sys::ioctl::{self, MethodMask};
use crate::wire::class::is_vendor_range2;

const OUI_LIMIT: u32 = 1 << 24;

/// # Safety
/// `mask` is NULL or has 16 bytes.
unsafe fn methods_at(mask: *const c_long) -> u128 {
    // SAFETY: `mask` is NULL or has the 16 bytes of a `MethodMask`, aligned as `long`s.
    unsafe { mask.cast::<MethodMask>().as_ref() }.map_or(0, ioctl::methods_of)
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
            return Err(Failure::minus_one(Errno::EINVAL));
        };
        // SAFETY: `method_mask` is NULL or has 16 bytes.
        let methods = unsafe { methods_at(method_mask) };
        let agent = Agent { class, class_version, rmpp_version, oui: IB_OPENIB_OUI, methods };
        // SAFETY: the port is the program's.
        let (outcome, qp) = (agent.register(unsafe { Fd::borrow_raw(portid) }), agent.qp());
        match outcome {
            Ok(id) => trace!(NAME, "fd {portid} registered to use agent {id} qp {qp}"),
            Err(errno) => trace!(
                NAME,
                "fd {portid} registering qp {qp} class {class:#x} version {class_version} failed: {}",
                Strerror(errno)
            ),
        }
        outcome.map(|id| id as c_int).map_err(Failure::minus_one)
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
            return Err(Failure::INVALID);
        };
        let oui = u32::from_be_bytes([0, high, middle, low]);
        let agent = Agent { class, class_version: 1, rmpp_version, oui, methods };
        // SAFETY: the port is the program's.
        let outcome = agent.register(unsafe { Fd::borrow_raw(portid) });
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
        outcome.map(|id| id as c_int).map_err(Failure::minus_one)
    })
}

const REGISTER2: &str = "umad_register2";

/// A kernel without the newer ioctl knows no flags, and still takes an agent that needs none.
fn register_on_any_kernel(fd: Fd<'_>, agent: &Agent, flags: u32) -> Result<u32, Refusal> {
    let errno = match agent.register_with_flags(fd, flags) {
        Err(Refusal { errno: errno @ (Errno::ENOTTY | Errno::EINVAL), .. }) => errno,
        outcome => return outcome,
    };
    trace!(REGISTER2, "no kernel support for registration flags");
    if flags != 0 {
        return Err(Refusal { errno, flags: 0 });
    }
    trace!(REGISTER2, "attempting original register ioctl");
    agent.register(fd).map_err(|errno| Refusal { errno, flags: 0 })
}

fn register2(port: Fd<'_>, attributes: RegistrationAttributes) -> Result<u32, Refusal> {
    let fd = port.as_raw_fd();
    let RegistrationAttributes { flags, method_mask: [low, high], oui, rmpp_version, .. } =
        attributes;
    let (class, class_version) = (attributes.mgmt_class, attributes.mgmt_class_version);
    trace!(
        REGISTER2,
        "fd {fd} mgmt_class {class} mgmt_class_version {class_version} flags {flags:#010x} \
         method_mask {low:#018x} {high:016x}oui {oui:#08x} rmpp_version {rmpp_version} "
    );
    if is_vendor_range2(class) && !(1..OUI_LIMIT).contains(&oui) {
        trace!(
            REGISTER2,
            "mgmt class {class} is in vendor range 2 but oui ({oui:#010x}) is invalid"
        );
        return Err(Refusal { errno: Errno::EINVAL, flags });
    }
    let methods = u128::from(high) << 64 | u128::from(low);
    let agent = Agent { class, class_version, rmpp_version, oui, methods };
    let (outcome, qp) = (register_on_any_kernel(port, &agent, flags), agent.qp());
    match outcome {
        Ok(id) => trace!(
            REGISTER2,
            "fd {fd} registered to use agent {id} qp {qp} class {class:#x} oui {oui:#08x}"
        ),
        Err(Refusal { errno, flags }) => trace!(
            REGISTER2,
            "fd {fd} registering qp {qp} class {class:#x} version {class_version} \
             oui {oui:#08x} failed flags returned {flags:#x} : {}",
            Strerror(errno)
        ),
    }
    outcome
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
        // SAFETY: the port is the program's, and `attr` has every member set.
        match unsafe { register2(Fd::borrow_raw(port_fd), attr.read()) } {
            Ok(id) => {
                // SAFETY: `agent_id` has room for a `uint32_t`.
                unsafe { agent_id.write(id) };
                Ok(0)
            }
            Err(refusal) => {
                // SAFETY: `attr` is a `struct umad_reg_attr` that may be written.
                unsafe { (*attr).flags = refusal.flags };
                Err(refusal.errno.into())
            }
        }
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
    let port = unsafe { Fd::borrow_raw(portid) };
    code(|| ioctl::unregister(port, agentid as u32).map(|()| 0).map_err(Failure::minus_one))
}
