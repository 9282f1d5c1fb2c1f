//! Sending, receiving and responding
//!
//! These are for servers, and for requests that the program follows up itself. A umad buffer has
//! `umad_size() + IB_MAD_SIZE` bytes.

use std::ffi::{c_int, c_void};
use std::ptr;

use super::packets::parts;
use super::{call, call_for_code, local, required};
use crate::capi::abi::umad_header::FULL_SIZE;
use crate::capi::abi::{IB_MAD_SIZE, PortId, RmppHeader, Rpc};
use crate::capi::log::Pointer;
use crate::capi::pointers;
use crate::mad::port::Port;
use crate::mad::{Error, server};
use crate::sys::{libibumad, memory};

fn new_buffer() -> Result<*mut c_void, Error> {
    // For the larger header, which the next port to be opened may bring.
    memory::allocate(FULL_SIZE + IB_MAD_SIZE)
        .map(ptr::NonNull::as_ptr)
        .map_err(|_| Error::OutOfMemory)
}

/// Returns a zeroed umad buffer, or NULL. Pass it to `mad_free` or `free`.
#[unsafe(no_mangle)]
pub extern "C" fn mad_alloc() -> *mut c_void {
    local(ptr::null_mut(), new_buffer)
}

/// Frees a buffer from `mad_alloc` or `mad_receive_via`. NULL does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_free(umad: *mut c_void) {
    // SAFETY: the C contract.
    unsafe { memory::free(umad) }
}

/// Sends one MAD once, as `mad_build_pkt` builds it, and does not wait. Its reply, or the notice of
/// its timeout, is for `mad_receive_via`. Returns 0, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_send_via(
    rpc: *mut Rpc,
    dport: *mut PortId,
    rmpp: *mut RmppHeader,
    data: *mut c_void,
    srcport: *mut Port,
) -> c_int {
    // SAFETY: the C contract; `parts` refuses a NULL `rpc`.
    call_for_code(|| unsafe {
        let parts = parts(rpc, rmpp, data, IB_MAD_SIZE)?;
        let (port, dest) =
            (required(srcport.as_ref(), "srcport")?, required(dport.as_ref(), "dport")?);
        server::send(port, &mut *rpc, dest, parts, Pointer::of(rmpp))
    })
}

/// Waits for a MAD that no request on the port awaits, for ever if `timeout` is negative. Those
/// that came during a request are first. Check `umad_status` before using it.
///
/// It returns the umad buffer `umad` or, for NULL, a new one to pass to `mad_free`. It returns NULL
/// with ETIMEDOUT, with EINTR after a signal, or with ENOSPC for a message longer than a MAD,
/// which `umad_recv` can fetch until libibmad next reads the port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_receive_via(
    umad: *mut c_void,
    timeout: c_int,
    srcport: *mut Port,
) -> *mut c_void {
    call(ptr::null_mut(), || {
        // SAFETY: the C contract.
        let message = server::receive(required(unsafe { srcport.as_ref() }, "srcport")?, timeout)?;
        let umad = if umad.is_null() { new_buffer()? } else { umad };
        let size = message.header_size() + message.length().min(IB_MAD_SIZE);
        // SAFETY: the C contract, or a new buffer; both have room for a header and a MAD.
        unsafe { ptr::copy_nonoverlapping(message.buffer().as_ptr(), umad.cast(), size) };
        Ok(umad)
    })
}

/// Turns the request in the umad buffer `umad` into its response, with the MAD status `rstatus`
/// and the data that is now in it, and sends that to `portid` or, for NULL, to the request's
/// sender. Returns 0, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_respond_via(
    umad: *mut c_void,
    portid: *mut PortId,
    rstatus: u32,
    srcport: *mut Port,
) -> c_int {
    // SAFETY: the C contract.
    call_for_code(|| unsafe {
        let buffer =
            required(pointers::bytes_mut(umad, libibumad::header_size() + IB_MAD_SIZE), "umad")?;
        server::respond(required(srcport.as_ref(), "srcport")?, buffer, portid.as_mut(), rstatus)
    })
}
