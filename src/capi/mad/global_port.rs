//! The global port
//!
//! These older calls use one port for the whole process, which `madrpc_init` opens. Until then,
//! those that need it fail with EBADF.

use std::ffi::{c_char, c_int, c_long, c_uint, c_void};

use super::other_classes::ib_vendor_call_via;
use super::ports::{
    class_list, mad_register_client_via, mad_register_server_via, mad_rpc_class_agent,
};
use super::resolve::{ib_resolve_portid_str_via, ib_resolve_self_via, ib_resolve_smlid_via};
use super::rpc::{mad_rpc, mad_rpc_rmpp};
use super::sa::{ib_path_query_via, sa_rpc_call};
use super::server::{mad_receive_via, mad_respond_via, mad_send_via};
use super::smp::{smp_query_via, smp_set_via};
use crate::capi::abi::{DestKind, Gid, PortId, RmppHeader, Rpc, SaCall, VendorCall};
use crate::capi::pointers;
use crate::mad::open::{self, PortName};
use crate::mad::port::{GLOBAL, Port};
use crate::mad::{explain, settings};

/// C's prototypes lack `const`, but nothing changes a port other than through its atomics.
pub(super) fn global() -> *mut Port {
    (&raw const GLOBAL).cast_mut()
}

/// Opens the global port, as `mad_rpc_open_port` opens one. On failure it prints a message and
/// ends the process with the status 255.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn madrpc_init(
    dev_name: *mut c_char,
    dev_port: c_int,
    mgmt_classes: *mut c_int,
    num_classes: c_int,
) {
    // SAFETY: the C contract.
    let (name, classes) =
        unsafe { (pointers::string(dev_name), class_list(mgmt_classes, num_classes)) };
    if let Err(failure) = open::global(PortName::new(name, dev_port), num_classes, classes) {
        explain::record(&failure);
        // SAFETY: this function has no other way to fail, and its callers count on the exit.
        unsafe { libc::exit(-1) };
    }
}

/// Returns the global port's libibumad id, or -1 before `madrpc_init`.
#[unsafe(no_mangle)]
pub extern "C" fn madrpc_portid() -> c_int {
    GLOBAL.fd()
}

/// Has the first `len` bytes of the process's next single request, on any port, copied to
/// `madbuf`, which must last until then. NULL cancels that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn madrpc_save_mad(madbuf: *mut c_void, len: c_int) {
    // SAFETY: the C contract.
    unsafe { settings::SAVED_MAD.lend(madbuf.cast(), pointers::size(len)) }
}

/// `mad_rpc_class_agent` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_class_agent(mgmt: c_int) -> c_int {
    // SAFETY: the C contract.
    unsafe { mad_rpc_class_agent(global(), mgmt) }
}

/// `mad_register_client_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_register_client(mgmt: c_int, rmpp_version: u8) -> c_int {
    // SAFETY: the C contract.
    unsafe { mad_register_client_via(mgmt, rmpp_version, global()) }
}

/// `mad_register_server_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_register_server(
    mgmt: c_int,
    rmpp_version: u8,
    method_mask: *mut c_long,
    class_oui: u32,
) -> c_int {
    // SAFETY: the C contract.
    unsafe { mad_register_server_via(mgmt, rmpp_version, method_mask, class_oui, global()) }
}

/// `mad_rpc` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn madrpc(
    rpc: *mut Rpc,
    dport: *mut PortId,
    payload: *mut c_void,
    rcvdata: *mut c_void,
) -> *mut c_void {
    // SAFETY: the C contract.
    unsafe { mad_rpc(global(), rpc, dport, payload, rcvdata) }
}

/// `mad_rpc_rmpp` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn madrpc_rmpp(
    rpc: *mut Rpc,
    dport: *mut PortId,
    rmpp: *mut RmppHeader,
    data: *mut c_void,
) -> *mut c_void {
    // SAFETY: the C contract.
    unsafe { mad_rpc_rmpp(global(), rpc, dport, rmpp, data) }
}

/// `mad_send_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_send(
    rpc: *mut Rpc,
    dport: *mut PortId,
    rmpp: *mut RmppHeader,
    data: *mut c_void,
) -> c_int {
    // SAFETY: the C contract.
    unsafe { mad_send_via(rpc, dport, rmpp, data, global()) }
}

/// `mad_receive_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_receive(umad: *mut c_void, timeout: c_int) -> *mut c_void {
    // SAFETY: the C contract.
    unsafe { mad_receive_via(umad, timeout, global()) }
}

/// `mad_respond_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_respond(
    umad: *mut c_void,
    portid: *mut PortId,
    rstatus: u32,
) -> c_int {
    // SAFETY: the C contract.
    unsafe { mad_respond_via(umad, portid, rstatus, global()) }
}

/// `smp_query_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_query(
    buf: *mut c_void,
    id: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the C contract.
    unsafe { smp_query_via(buf, id, attrid, r#mod, timeout, global()) }
}

/// `smp_set_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn smp_set(
    buf: *mut c_void,
    id: *mut PortId,
    attrid: c_uint,
    r#mod: c_uint,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the C contract.
    unsafe { smp_set_via(buf, id, attrid, r#mod, timeout, global()) }
}

/// `sa_rpc_call` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sa_call(
    rcvbuf: *mut c_void,
    portid: *mut PortId,
    sa: *mut SaCall,
    timeout: c_uint,
) -> *mut u8 {
    // SAFETY: the C contract.
    unsafe { sa_rpc_call(global(), rcvbuf, portid, sa, timeout) }
}

/// `ib_path_query_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_path_query(
    srcgid: *mut u8,
    destgid: *mut u8,
    sm_id: *mut PortId,
    buf: *mut c_void,
) -> c_int {
    // SAFETY: the C contract.
    unsafe { ib_path_query_via(global(), srcgid, destgid, sm_id, buf) }
}

/// `ib_vendor_call_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_vendor_call(
    data: *mut c_void,
    portid: *mut PortId,
    call: *mut VendorCall,
) -> *mut u8 {
    // SAFETY: the C contract.
    unsafe { ib_vendor_call_via(data, portid, call, global()) }
}

/// `ib_resolve_smlid_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_smlid(sm_id: *mut PortId, timeout: c_int) -> c_int {
    // SAFETY: the C contract.
    unsafe { ib_resolve_smlid_via(sm_id, timeout, global()) }
}

/// `ib_resolve_portid_str_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_portid_str(
    portid: *mut PortId,
    addr_str: *mut c_char,
    dest: DestKind,
    sm_id: *mut PortId,
) -> c_int {
    // SAFETY: the C contract.
    unsafe { ib_resolve_portid_str_via(portid, addr_str, dest, sm_id, global()) }
}

/// `ib_resolve_self_via` on the global port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_self(
    portid: *mut PortId,
    portnum: *mut c_int,
    gid: *mut Gid,
) -> c_int {
    // SAFETY: the C contract.
    unsafe { ib_resolve_self_via(portid, portnum, gid, global()) }
}
