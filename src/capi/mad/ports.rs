//! Opening and configuring ports
//!
//! A port sends the classes that it has registered. An adapter name of NULL and a port number of 0
//! each mean the default, as in libibumad.

use std::ffi::{c_char, c_int, c_long, c_uint};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::error::{CallError, Mistake};
use super::handle::{self, OpenPort};
use super::open::{self, OpenFailure};
use super::report::{attempt, call, call_for_code, local};
use super::settings;
use super::warnings::warning;
use crate::capi::abi::MethodMask;
use crate::capi::abi::{MAD_DEF_RETRIES, MadPort, PortsItem, PortsPair};
use crate::capi::errno::keeping_errno;
use crate::capi::pointers;
use crate::client::Transport;
use crate::client::fault::PortName;

/// A port has an agent for each class at most.
const CLASS_COUNT: c_int = 256;

/// # Safety
/// `classes` is NULL or has `count` entries.
pub(super) unsafe fn class_list<'a>(
    classes: *mut c_int,
    count: c_int,
) -> Result<&'a [c_int], Mistake> {
    match count {
        0 => Ok(&[]),
        ..0 | CLASS_COUNT.. => Err(Mistake::OutOfRange("num_classes")),
        _ if classes.is_null() => Err(Mistake::Null("mgmt_classes")),
        // SAFETY: `classes` has `count` entries.
        _ => Ok(unsafe { std::slice::from_raw_parts(classes, count as usize) }),
    }
}

/// Reads the arguments that both ways of opening share, and prints their warnings.
///
/// # Safety
/// `adapter` is NULL or a terminated string, and `classes` is NULL or has `count` entries.
unsafe fn opening<T>(
    function: &str,
    (adapter, number): (*const c_char, c_int),
    (classes, count): (*mut c_int, c_int),
    open: impl FnOnce(PortName, &[c_int]) -> Result<T, OpenFailure>,
) -> Result<T, CallError> {
    if count >= CLASS_COUNT {
        warning!(function, "too many classes {count} requested");
    }
    // SAFETY: `adapter` is NULL or terminated, and `classes` is NULL or has `count` entries.
    let (adapter, classes) = unsafe { (pointers::string(adapter), class_list(classes, count)?) };
    let name = PortName::new(adapter, number);
    open::with_warnings(function, name, || open(name, classes))
}

/// # Safety
/// `port` is NULL or open.
pub(super) unsafe fn with_port<T>(
    port: *const MadPort,
    failed: T,
    work: impl FnOnce(&OpenPort) -> T,
) -> T {
    // SAFETY: `port` is NULL or open.
    local(failed, || unsafe { handle::holding(port, "srcport", |port| port.map(work)) })
}

/// Opens a port, and registers a client for each of the `num_classes` classes in `mgmt_classes`.
///
/// A multi-plane adapter has one device for SMPs and another for the other classes. If the list has
/// both kinds, or no adapter is named, the port opens the devices that it needs and sends each class
/// the right way.
///
/// Returns the port, to be passed to `mad_rpc_close_port`. On failure it prints a warning and
/// returns NULL.
///
/// # Errors
/// - EPROTONOSUPPORT: the port cannot carry a class, as an Ethernet port cannot carry SMPs.
/// - EINVAL: a class is unknown, or there are more than 255.
/// - ENOENT, ENODEV, EACCES and others: the port cannot be opened, as `umad_open_port` describes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_open_port(
    dev_name: *mut c_char,
    dev_port: c_int,
    mgmt_classes: *mut c_int,
    num_classes: c_int,
) -> *mut MadPort {
    let (name, classes) = ((dev_name.cast_const(), dev_port), (mgmt_classes, num_classes));
    call(ptr::null_mut(), || {
        // SAFETY: `dev_name` is NULL or terminated, and `mgmt_classes` is NULL or has its entries.
        unsafe { opening("mad_rpc_open_port", name, classes, open::port) }.map(handle::into_raw)
    })
}

/// Opens two ports: one on each device of a multi-plane adapter, or both on the same device of any
/// other. The SMP classes are registered on `smi.port`, and the others on `gsi.port`. If
/// `enforce_smi` is 0, an adapter that takes no SMPs will do, and `smi.port` is then not open.
///
/// Returns the pair, to be passed to `mad_rpc_close_port2`. On failure it prints a warning and
/// returns NULL.
///
/// # Errors
/// The errors are those of `mad_rpc_open_port`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_open_port2(
    dev_name: *mut c_char,
    dev_port: c_int,
    mgmt_classes: *mut c_int,
    num_classes: c_int,
    enforce_smi: c_uint,
) -> *mut PortsPair {
    let (name, classes) = ((dev_name.cast_const(), dev_port), (mgmt_classes, num_classes));
    let open = |name, classes: &[c_int]| open::pair(name, classes, enforce_smi != 0);
    call(ptr::null_mut(), || {
        // SAFETY: `dev_name` is NULL or terminated, and `mgmt_classes` is NULL or has its entries.
        let pair = unsafe { opening("mad_rpc_open_port2", name, classes, open) }?;
        Ok(Box::into_raw(Box::new(PortsPair {
            smi: PortsItem { port: handle::into_raw(pair.smi), ca_name: pair.names.smi_name },
            gsi: PortsItem { port: handle::into_raw(pair.gsi), ca_name: pair.names.gsi_name },
        })))
    })
}

/// Closes and frees a port from `mad_rpc_open_port`. NULL does nothing.
///
/// Calls that other threads are making on the port end with EBADF. This function waits for up to a
/// second until they have left the device, and after that the last of them closes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_close_port(srcport: *mut MadPort) {
    // SAFETY: `srcport` is NULL or open, and the program starts no further call on it.
    keeping_errno(|| unsafe { handle::close(srcport) });
}

/// Closes and frees a pair from `mad_rpc_open_port2`, with both its ports. NULL does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_close_port2(srcport: *mut PortsPair) {
    if !srcport.is_null() {
        // SAFETY: `mad_rpc_open_port2` made the pair from a box, and its ports are still open.
        keeping_errno(|| unsafe {
            let pair = Box::from_raw(srcport);
            handle::close(pair.smi.port);
            handle::close(pair.gsi.port);
        });
    }
}

/// Registers a client of the class `mgmt`, which is an SMP, SA, performance, baseboard, device,
/// congestion control or vendor class. With an `rmpp_version` of 1, the kernel joins long replies.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// - EINVAL: the class is unknown, or has no RMPP.
/// - EPROTONOSUPPORT: the port cannot carry the class.
/// - ENOMEM: the port has all the agents that it can hold.
/// - EBADF: the port is not open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_register_client_via(
    mgmt: c_int,
    rmpp_version: u8,
    srcport: *mut MadPort,
) -> c_int {
    let register = |port: &OpenPort| open::register_client(port, mgmt, rmpp_version);
    // SAFETY: `srcport` is NULL or open.
    call_for_code(|| unsafe { handle::using(srcport, "srcport", register) })
}

/// Registers a server of the class `mgmt`. Bit N of the 16 bytes of `method_mask` asks for the
/// requests of method N, and NULL asks for all. `class_oui` is used in vendor range 2.
///
/// Returns the agent's id, or -1 on failure.
///
/// # Errors
/// - EINVAL: the class is unknown, the port has an agent for it, or another agent serves a method.
/// - EPROTONOSUPPORT, ENOMEM, EBADF: the cause is as for `mad_register_client_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_register_server_via(
    mgmt: c_int,
    rmpp_version: u8,
    method_mask: *mut c_long,
    class_oui: u32,
    srcport: *mut MadPort,
) -> c_int {
    // SAFETY: `method_mask` is NULL or has 16 bytes.
    let methods = unsafe { method_mask.cast::<MethodMask>().as_ref() };
    let register =
        |port: &OpenPort| open::register_server(port, mgmt, rmpp_version, methods, class_oui);
    // SAFETY: `srcport` is NULL or open.
    call(-1, || unsafe { handle::using(srcport, "srcport", register) })
}

/// Gives the port's libibumad id. If the port has both devices of a multi-plane adapter, this is the
/// one for the classes other than SMPs, and the SMP agents are not on it. A program that sends SMPs
/// through libibumad there needs `mad_rpc_open_port2`.
///
/// `umad_recv` does not see a MAD that libibmad has read during a request. That is kept for
/// `mad_receive_via`.
///
/// Returns the id, which is negative if the port is not open or on failure.
///
/// # Errors
/// - EINVAL: `srcport` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_portid(srcport: *mut MadPort) -> c_int {
    // SAFETY: `srcport` is NULL or open.
    unsafe { with_port(srcport, -1, |port| port.devices.gsi.descriptor()) }
}

/// Gives the id of the port's agent for the class `cls`.
///
/// Returns the id, or -1 on failure.
///
/// # Errors
/// - EINVAL: the port has no agent for the class.
/// - EBADF: the port is not open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_class_agent(srcport: *mut MadPort, cls: c_int) -> c_int {
    let agent =
        |port: &OpenPort| port.agent(cls.try_into().map_err(|_| Mistake::UnknownClass(cls))?);
    // SAFETY: `srcport` is NULL or open.
    attempt(|| unsafe { handle::using(srcport, "srcport", agent) }).unwrap_or(-1)
}

/// Sets how often the port sends a request in all. 0 means the process's setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_set_retries(port: *mut MadPort, retries: c_int) {
    // SAFETY: `port` is NULL or open.
    unsafe { with_port(port, (), |port| port.tries.store(retries, Relaxed)) }
}

/// Sets the port's timeout for each try, in milliseconds. 0 means the process's setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_set_timeout(port: *mut MadPort, timeout: c_int) {
    // SAFETY: `port` is NULL or open.
    unsafe { with_port(port, (), |port| port.timeout_ms.store(timeout, Relaxed)) }
}

/// Tells how often the port sends a request in all. NULL stands for a port without a setting.
///
/// Returns the port's number of tries, or else the process's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_get_retries(srcport: *const MadPort) -> c_int {
    let port = if srcport.is_null() { handle::unopened() } else { srcport };
    // SAFETY: `port` is open, or ours.
    unsafe { with_port(port, -1, OpenPort::tries) }
}

/// Tells which timeout a request would have. NULL stands for a port without a setting.
///
/// Returns the first that is not 0 of `override_ms`, the port's timeout and the process's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_get_timeout(srcport: *const MadPort, override_ms: c_int) -> c_int {
    let port = if srcport.is_null() { handle::unopened() } else { srcport };
    // SAFETY: `port` is open, or ours.
    unsafe { with_port(port, -1, |port| port.timeout_ms(override_ms)) }
}

/// Sets the process's number of tries, if `retries` is positive. It starts as `LIBIBMAD_RETRIES` in
/// the environment, or else as `MAD_DEF_RETRIES`.
///
/// Tries that the program or the environment has chosen are a timeout apart, for every request. While
/// nobody has, a Set or a vendor's request is sent once, since a second one could do harm. A Get of a
/// standard SMP or performance attribute, or of Mellanox's extended PortInfo, is sent again within
/// milliseconds of its loss. A single call for one fails after one timeout.
///
/// Returns the number of tries that is now in force.
#[unsafe(no_mangle)]
pub extern "C" fn madrpc_set_retries(retries: c_int) -> c_int {
    settings::set_tries(retries);
    settings::chosen_tries().unwrap_or(MAD_DEF_RETRIES)
}

/// Sets the process's timeout in milliseconds, which starts as `MAD_DEF_TIMEOUT_MS`.
///
/// Returns 0.
#[unsafe(no_mangle)]
pub extern "C" fn madrpc_set_timeout(timeout: c_int) -> c_int {
    settings::TIMEOUT_MS.store(timeout, Relaxed);
    0
}

/// Turns the process's warnings about retries, timeouts and error statuses on, or off if `set` is 0.
#[unsafe(no_mangle)]
pub extern "C" fn madrpc_show_errors(set: c_int) {
    settings::SHOW_ERRORS.store(set != 0, Relaxed);
}
