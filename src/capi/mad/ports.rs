//! Opening and configuring ports
//!
//! A port sends the classes that it has registered. An adapter name of NULL and a port number of 0
//! each mean the default, as in libibumad.

use std::ffi::{c_char, c_int, c_long, c_uint};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::{call, call_for_code, local, required};
use crate::capi::abi::{PortsItem, PortsPair};
use crate::capi::pointers;
use crate::mad::open::{self, PortName};
use crate::mad::port::Port;
use crate::mad::{Error, register, settings};
use crate::sys::ioctl::MethodMask;

/// # Safety
/// `classes` is NULL or has `count` entries.
pub(super) unsafe fn class_list<'a>(
    classes: *mut c_int,
    count: c_int,
) -> Result<&'a [c_int], Error> {
    let count = usize::try_from(count).ok().filter(|&count| count < open::CLASS_COUNT);
    match count.ok_or(Error::OutOfRange("num_classes"))? {
        0 => Ok(&[]),
        _ if classes.is_null() => Err(Error::Null("mgmt_classes")),
        // SAFETY: as the caller promises.
        count => Ok(unsafe { std::slice::from_raw_parts(classes, count) }),
    }
}

/// # Safety
/// `port` is NULL or open.
unsafe fn with_port<T>(port: *const Port, failed: T, function: impl FnOnce(&Port) -> T) -> T {
    // SAFETY: as the caller promises.
    local(failed, || required(unsafe { port.as_ref() }, "srcport").map(function))
}

/// Opens a port, and registers a client for each of the `num_classes` in `mgmt_classes`. Pass the
/// result to `mad_rpc_close_port`.
///
/// On failure it prints a warning and returns NULL. errno is then, for example, ENOENT for an
/// unknown port, EACCES, or EPROTONOSUPPORT for an SMP class on a port that takes none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_open_port(
    dev_name: *mut c_char,
    dev_port: c_int,
    mgmt_classes: *mut c_int,
    num_classes: c_int,
) -> *mut Port {
    call(ptr::null_mut(), || {
        open::warn_of_too_many("mad_rpc_open_port", num_classes);
        // SAFETY: the C contract.
        let (name, classes) =
            unsafe { (pointers::string(dev_name), class_list(mgmt_classes, num_classes)?) };
        open::port(PortName::new(name, dev_port), classes).map(Box::into_raw)
    })
}

/// As `mad_rpc_open_port`, for both devices of a multi-plane adapter, or twice for any other. The
/// SMP classes are registered on `smi.port`, and the rest on `gsi.port`. Without `enforce_smi`, an
/// adapter that takes no SMPs will do, and `smi.port` is then not open.
///
/// Pass the result to `mad_rpc_close_port2`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_open_port2(
    dev_name: *mut c_char,
    dev_port: c_int,
    mgmt_classes: *mut c_int,
    num_classes: c_int,
    enforce_smi: c_uint,
) -> *mut PortsPair {
    call(ptr::null_mut(), || {
        open::warn_of_too_many("mad_rpc_open_port2", num_classes);
        // SAFETY: the C contract.
        let (name, classes) =
            unsafe { (pointers::string(dev_name), class_list(mgmt_classes, num_classes)?) };
        let pair = open::pair(PortName::new(name, dev_port), classes, enforce_smi != 0)?;
        Ok(Box::into_raw(Box::new(PortsPair {
            smi: PortsItem { port: Box::into_raw(pair.smi), ca_name: pair.names.smi_name },
            gsi: PortsItem { port: Box::into_raw(pair.gsi), ca_name: pair.names.gsi_name },
        })))
    })
}

/// Closes and frees a port from `mad_rpc_open_port`. NULL does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_close_port(srcport: *mut Port) {
    // SAFETY: the C contract.
    let Some(port) = (unsafe { srcport.as_ref() }) else { return };
    port.close();
    // Programs close a port on which their server thread still waits. That one is never freed.
    if !port.switchboard().is_busy() {
        // SAFETY: the C contract: it came from `Box::into_raw`, and nobody uses it.
        drop(unsafe { Box::from_raw(srcport) });
    }
}

/// Closes and frees a pair from `mad_rpc_open_port2`, with both its ports. NULL does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_close_port2(srcport: *mut PortsPair) {
    if !srcport.is_null() {
        // SAFETY: the C contract: all three came from `Box::into_raw`.
        unsafe {
            let pair = Box::from_raw(srcport);
            mad_rpc_close_port(pair.smi.port);
            mad_rpc_close_port(pair.gsi.port);
        }
    }
}

/// Registers a client of the class `mgmt`. `rmpp_version` 1 has the kernel join long replies.
/// Returns 0, or -1. It knows the SMP, SA, performance, baseboard, device, congestion control and
/// vendor classes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_register_client_via(
    mgmt: c_int,
    rmpp_version: u8,
    srcport: *mut Port,
) -> c_int {
    // SAFETY: the C contract.
    let port = unsafe { srcport.as_ref() };
    call_for_code(|| register::client(required(port, "srcport")?, mgmt, rmpp_version))
}

/// Registers a server of the class `mgmt`, which the port must not have yet. Bit N of the 16 bytes
/// of `method_mask` asks for method N, and NULL for all. `class_oui` is for vendor range 2.
/// Returns the agent's id, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_register_server_via(
    mgmt: c_int,
    rmpp_version: u8,
    method_mask: *mut c_long,
    class_oui: u32,
    srcport: *mut Port,
) -> c_int {
    // SAFETY: the C contract.
    let (port, methods) = unsafe { (srcport.as_ref(), method_mask.cast::<MethodMask>().as_ref()) };
    call(-1, || {
        register::server(required(port, "srcport")?, mgmt, rmpp_version, methods, class_oui)
    })
}

/// Returns the port's libibumad id, which is negative if it is not open. A MAD that libibmad has
/// read during a request is kept for `mad_receive_via`, and `umad_recv` does not see it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_portid(srcport: *mut Port) -> c_int {
    // SAFETY: the C contract.
    unsafe { with_port(srcport, -1, Port::fd) }
}

/// Returns the id of the port's agent for the class `cls`, or -1 if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_class_agent(srcport: *mut Port, cls: c_int) -> c_int {
    local(-1, || {
        // SAFETY: the C contract.
        let port = required(unsafe { srcport.as_ref() }, "srcport")?;
        port.agent(cls.try_into().map_err(|_| Error::UnknownClass(cls))?)
    })
}

/// Sets how often the port sends a request in all. 0 means the process's setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_set_retries(port: *mut Port, retries: c_int) {
    // SAFETY: the C contract.
    unsafe { with_port(port, (), |port| port.set_tries(retries)) }
}

/// Sets the port's timeout for each try, in milliseconds. 0 means the process's setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_rpc_set_timeout(port: *mut Port, timeout: c_int) {
    // SAFETY: the C contract.
    unsafe { with_port(port, (), |port| port.set_timeout_ms(timeout)) }
}

/// Returns the number of tries in force on the port, or on one without settings for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_get_retries(srcport: *const Port) -> c_int {
    // SAFETY: the C contract.
    unsafe { srcport.as_ref() }.map_or_else(settings::tries, Port::tries)
}

/// Returns `override_ms` unless it is 0, and else the timeout in force on the port, or on one
/// without settings for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_get_timeout(srcport: *const Port, override_ms: c_int) -> c_int {
    static WITHOUT_SETTINGS: Port = Port::unopened();
    // SAFETY: the C contract.
    unsafe { srcport.as_ref() }.unwrap_or(&WITHOUT_SETTINGS).timeout_ms(override_ms)
}

/// Sets the process's number of tries, if `retries` is positive, and returns the number in force.
/// It starts as `LIBIBMAD_RETRIES` in the environment, or else `MAD_DEF_RETRIES`.
#[unsafe(no_mangle)]
pub extern "C" fn madrpc_set_retries(retries: c_int) -> c_int {
    settings::set_tries(retries);
    settings::tries()
}

/// Sets the process's timeout in milliseconds, which starts as `MAD_DEF_TIMEOUT_MS`. Returns 0.
#[unsafe(no_mangle)]
pub extern "C" fn madrpc_set_timeout(timeout: c_int) -> c_int {
    settings::TIMEOUT_MS.store(timeout, Relaxed);
    0
}

/// Turns the process's warnings about retries, timeouts and error statuses on or off.
#[unsafe(no_mangle)]
pub extern "C" fn madrpc_show_errors(set: c_int) {
    settings::SHOW_ERRORS.store(set != 0, Relaxed);
}
