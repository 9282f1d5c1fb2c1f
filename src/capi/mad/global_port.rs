//! The global port
//!
//! These older functions use one port for the whole process, which `madrpc_init` opens. Until then,
//! those that need it fail with EBADF.

use std::ffi::{c_char, c_int, c_long, c_uint, c_void};

use super::error::CallError;
use super::handle::{self, global};
use super::open::{self, FailedStep, Spelled};
use super::other_classes::ib_vendor_call_via;
use super::ports::{
    class_list, mad_register_client_via, mad_register_server_via, mad_rpc_class_agent,
    mad_rpc_portid,
};
use super::resolve::{ib_resolve_portid_str_via, ib_resolve_self_via, ib_resolve_smlid_via};
use super::rpc::{mad_rpc, mad_rpc_rmpp};
use super::sa::{ib_path_query_via, sa_rpc_call};
use super::server::{mad_receive_via, mad_respond_via, mad_send_via};
use super::smp::{smp_query_via, smp_set_via};
use super::umad_calls::umad_init;
use super::{report, settings};
use crate::capi::abi::{DestKind, PortId, RawGid, RmppHeader, Rpc, SaCall, VendorCall};
use crate::capi::errno::keeping_errno;
use crate::capi::stdio::Strerror;
use crate::capi::{log, pointers};
use crate::client::fault::PortName;

/// Opens the global port, as `mad_rpc_open_port` opens one. On failure it prints a message and
/// ends the process with the status 255.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn madrpc_init(
    dev_name: *mut c_char,
    dev_port: c_int,
    mgmt_classes: *mut c_int,
    num_classes: c_int,
) {
    // SAFETY: `dev_name` is NULL or terminated, and `mgmt_classes` is NULL or has its entries.
    let (adapter, classes) =
        unsafe { (pointers::string(dev_name), class_list(mgmt_classes, num_classes)) };
    umad_init();
    let name = PortName::new(adapter, dev_port);
    let opened = keeping_errno(|| open::port(name, classes.unwrap_or_default()));
    match (opened, classes) {
        (Ok(port), Ok(_)) => handle::set_global(port),
        (Ok(_), Err(mistake)) => {
            fatal(format_args!("too many classes {num_classes} requested"), &mistake.into())
        }
        (Err((FailedStep::Open, error)), _) => {
            let name = Spelled(PortName::new(adapter.or(Some(b"(nil)")), dev_port));
            fatal(format_args!("can't open UMAD port ({name})"), &error)
        }
        (Err((FailedStep::Register(class), error)), _) => {
            fatal(format_args!("client_register for mgmt class {class} failed"), &error)
        }
    }
}

fn fatal(what: std::fmt::Arguments<'_>, error: &CallError) -> ! {
    report::note_warning();
    log::print("ibpanic", "madrpc_init", format_args!("{what}: {}", Strerror(error.errno())));
    report::record(error);
    // SAFETY: no lock is held. `madrpc_init` has no other way to fail, and its callers count on it.
    unsafe { libc::exit(-1) }
}

/// Gives the global port's libibumad id, as `mad_rpc_portid` does.
///
/// Returns the id, or -1 before `madrpc_init`.
#[unsafe(no_mangle)]
pub extern "C" fn madrpc_portid() -> c_int {
    // SAFETY: the global port is never closed.
    unsafe { mad_rpc_portid(global()) }
}

/// Asks for a copy of the process's next single request, on any port. Its first `len` bytes go to
/// `madbuf`, which must last until then. NULL withdraws the request for a copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn madrpc_save_mad(madbuf: *mut c_void, len: c_int) {
    // SAFETY: `madbuf` is NULL or has `len` bytes until the next request, and no thread runs yet.
    unsafe { settings::SAVED_MAD.lend(madbuf.cast(), pointers::size(len)) }
}

/// Does the same as `mad_rpc_class_agent`, on the global port.
///
/// Returns what `mad_rpc_class_agent` returns.
///
/// # Errors
/// The errors are those of `mad_rpc_class_agent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_class_agent(mgmt: c_int) -> c_int {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { mad_rpc_class_agent(global(), mgmt) }
}

/// Does the same as `mad_register_client_via`, on the global port.
///
/// Returns what `mad_register_client_via` returns.
///
/// # Errors
/// The errors are those of `mad_register_client_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_register_client(mgmt: c_int, rmpp_version: u8) -> c_int {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { mad_register_client_via(mgmt, rmpp_version, global()) }
}

/// Does the same as `mad_register_server_via`, on the global port.
///
/// Returns what `mad_register_server_via` returns.
///
/// # Errors
/// The errors are those of `mad_register_server_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_register_server(
    mgmt: c_int,
    rmpp_version: u8,
    method_mask: *mut c_long,
    class_oui: u32,
) -> c_int {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { mad_register_server_via(mgmt, rmpp_version, method_mask, class_oui, global()) }
}

/// Does the same as `mad_rpc`, on the global port.
///
/// Returns what `mad_rpc` returns.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn madrpc(
    rpc: *mut Rpc,
    dport: *mut PortId,
    payload: *mut c_void,
    rcvdata: *mut c_void,
) -> *mut c_void {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { mad_rpc(global(), rpc, dport, payload, rcvdata) }
}

/// Does the same as `mad_rpc_rmpp`, on the global port.
///
/// Returns what `mad_rpc_rmpp` returns.
///
/// # Errors
/// The errors are those of `mad_rpc_rmpp`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn madrpc_rmpp(
    rpc: *mut Rpc,
    dport: *mut PortId,
    rmpp: *mut RmppHeader,
    data: *mut c_void,
) -> *mut c_void {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { mad_rpc_rmpp(global(), rpc, dport, rmpp, data) }
}

/// Does the same as `mad_send_via`, on the global port.
///
/// Returns what `mad_send_via` returns.
///
/// # Errors
/// The errors are those of `mad_send_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_send(
    rpc: *mut Rpc,
    dport: *mut PortId,
    rmpp: *mut RmppHeader,
    data: *mut c_void,
) -> c_int {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { mad_send_via(rpc, dport, rmpp, data, global()) }
}

/// Does the same as `mad_receive_via`, on the global port.
///
/// Returns what `mad_receive_via` returns.
///
/// # Errors
/// The errors are those of `mad_receive_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_receive(umad: *mut c_void, timeout: c_int) -> *mut c_void {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { mad_receive_via(umad, timeout, global()) }
}

/// Does the same as `mad_respond_via`, on the global port.
///
/// Returns what `mad_respond_via` returns.
///
/// # Errors
/// The errors are those of `mad_respond_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_respond(
    umad: *mut c_void,
    portid: *mut PortId,
    rstatus: u32,
) -> c_int {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { mad_respond_via(umad, portid, rstatus, global()) }
}

/// Does the same as `smp_query_via`, on the global port.
///
/// Returns what `smp_query_via` returns.
///
/// # Errors
/// The errors are those of `smp_query_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_query(
    buf: *mut c_void,
    id: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { smp_query_via(buf, id, attrid, r#mod, timeout, global()) }
}

/// Does the same as `smp_set_via`, on the global port.
///
/// Returns what `smp_set_via` returns.
///
/// # Errors
/// The errors are those of `smp_set_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_set(
    buf: *mut c_void,
    id: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { smp_set_via(buf, id, attrid, r#mod, timeout, global()) }
}

/// Does the same as `sa_rpc_call`, on the global port.
///
/// Returns what `sa_rpc_call` returns.
///
/// # Errors
/// The errors are those of `sa_rpc_call`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sa_call(
    rcvbuf: *mut c_void,
    portid: *mut PortId,
    sa: *mut SaCall,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { sa_rpc_call(global(), rcvbuf, portid, sa, timeout) }
}

/// Does the same as `ib_path_query_via`, on the global port.
///
/// Returns what `ib_path_query_via` returns.
///
/// # Errors
/// The errors are those of `ib_path_query_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_path_query(
    srcgid: *mut u8,
    destgid: *mut u8,
    sm_id: *mut PortId,
    buf: *mut c_void,
) -> c_int {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { ib_path_query_via(global(), srcgid, destgid, sm_id, buf) }
}

/// Does the same as `ib_vendor_call_via`, on the global port.
///
/// Returns what `ib_vendor_call_via` returns.
///
/// # Errors
/// The errors are those of `ib_vendor_call_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_vendor_call(
    data: *mut c_void,
    portid: *mut PortId,
    call: *mut VendorCall,
) -> *mut u8 {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { ib_vendor_call_via(data, portid, call, global()) }
}

/// Does the same as `ib_resolve_smlid_via`, on the global port.
///
/// Returns what `ib_resolve_smlid_via` returns.
///
/// # Errors
/// The errors are those of `ib_resolve_smlid_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_smlid(sm_id: *mut PortId, timeout: c_int) -> c_int {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { ib_resolve_smlid_via(sm_id, timeout, global()) }
}

/// Does the same as `ib_resolve_portid_str_via`, on the global port.
///
/// Returns what `ib_resolve_portid_str_via` returns.
///
/// # Errors
/// The errors are those of `ib_resolve_portid_str_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_portid_str(
    portid: *mut PortId,
    addr_str: *mut c_char,
    dest: DestKind,
    sm_id: *mut PortId,
) -> c_int {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { ib_resolve_portid_str_via(portid, addr_str, dest, sm_id, global()) }
}

/// Does the same as `ib_resolve_self_via`, on the global port.
///
/// Returns what `ib_resolve_self_via` returns.
///
/// # Errors
/// The errors are those of `ib_resolve_self_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_self(
    portid: *mut PortId,
    portnum: *mut c_int,
    gid: *mut RawGid,
) -> c_int {
    // SAFETY: the global port is never closed, and the other arguments are passed on unchanged.
    unsafe { ib_resolve_self_via(portid, portnum, gid, global()) }
}
