//! Sending, receiving and responding
//!
//! These functions are for servers, and for requests that the program follows up itself. A umad
//! buffer has `umad_size() + IB_MAD_SIZE` bytes.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::time::Duration;

use super::encode::{self, Parts, warn_of_bad_route};
use super::error::{CallError, Mistake, required, required_buffer};
use super::format::xdump;
use super::handle::{self, OpenPort};
use super::report::{attempt, call, call_for_code};
use super::settings;
use super::warnings::{debug, warning};
use super::{trace, umad_calls};
use crate::capi::abi::{IB_MAD_SIZE, MadPort, PortId, RmppHeader, Rpc};
use crate::capi::libibumad::{self, Libibumad};
use crate::capi::log::{Pointer, ibwarn};
use crate::capi::pointers::Buffer;
use crate::capi::stdio::{Stream, Strerror};
use crate::capi::{cancel, memory};
use crate::client::fault::{Cause, Fault};
use crate::client::timing::Timing;
use crate::client::{Interest, Receive, Sender};
use crate::engine::{Received, Request, RequestFailure, Transmit, Window};
use crate::wire::field::{IB_CC_CCKEY_F, IB_VEND2_OUI_F};
use crate::wire::packet::Mad;
use crate::wire::umad::{FULL_SIZE, Header};
use crate::wire::{class, method};

fn sending(
    port: &OpenPort,
    send: impl FnOnce(&Sender<Libibumad>) -> Result<(), RequestFailure>,
) -> Result<(), RequestFailure> {
    cancel::owning(Sender::new(port.connection()), |sender| send(sender))
}

fn new_buffer() -> Result<*mut c_void, CallError> {
    // For the larger header, which the next port to be opened may bring.
    Ok(memory::allocate(FULL_SIZE + IB_MAD_SIZE).map_err(Cause::System)?.as_ptr())
}

/// Allocates a umad buffer, filled with zeros.
///
/// Returns the buffer, to be passed to `mad_free` or `free`, or NULL on failure.
///
/// # Errors
/// - ENOMEM: there is no memory.
#[unsafe(no_mangle)]
pub extern "C" fn mad_alloc() -> *mut c_void {
    attempt(new_buffer).unwrap_or(ptr::null_mut())
}

/// Frees a buffer from `mad_alloc` or `mad_receive_via`. NULL does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_free(umad: *mut c_void) {
    // SAFETY: `umad` is NULL or came from `malloc`, and the program does not use it again.
    unsafe { memory::free(umad) }
}

/// `rmpp_address` is where the program keeps `parts.rmpp`, for the trace.
pub(super) fn send(
    port: &OpenPort,
    rpc: &mut Rpc,
    dest: &PortId,
    parts: Parts<'_>,
    rmpp_address: Pointer,
) -> Result<(), CallError> {
    const NAME: &str = "mad_send_via";
    debug!(NAME, "rmpp {rmpp_address} data {}", Pointer::of_buffer(parts.payload));
    rpc.fill_tid();
    let timing = Timing { timeout_ms: port.timeout_ms(rpc.timeout) as u32, ..Timing::DEFAULT };
    let keyed = rpc.with_pm_key(port.pm_key());
    let request = encode::request(&keyed, dest, parts, timing).map_err(warn_of_bad_route)?;
    let Request { mad, address, timeout_ms, .. } = request.clone();
    umad_calls::trace_address(&address);
    if settings::debug_level() != 0 {
        ibwarn!(NAME, "data offs {} sz {}", rpc.dataoffs, rpc.datasz);
        xdump(Stream::stderr(), b"mad send data\n", rpc.data(&trace::shown(&mad)));
    }
    sending(port, |sender| sender.send(Transmit { mad, address, timeout_ms })).map_err(|failure| {
        warning!(NAME, "send failed; {}", Strerror(failure.errno()));
        port.error(Fault::of_request(Cause::Request(failure), &request))
    })
}

/// Sends one MAD once, as `mad_build_pkt` builds it, and does not wait. `mad_receive_via` gives its
/// reply, or the notice of its timeout.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// - EINVAL: an argument is wrong, the port has not registered the class, or the kernel refuses the
///   address or the transaction id.
/// - EBADF: the port is not open.
/// - EIO: the device is gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_send_via(
    rpc: *mut Rpc,
    dport: *mut PortId,
    rmpp: *mut RmppHeader,
    data: *mut c_void,
    srcport: *mut MadPort,
) -> c_int {
    // SAFETY: `rpc`, `dport` and `rmpp` are NULL or valid, and `read` refuses a NULL `rpc`. `data` is
    // NULL or has `datasz` bytes, and `srcport` is NULL or open.
    call_for_code(|| unsafe {
        let (_, parts) = Parts::read(rpc, rmpp, data)?;
        handle::using(srcport, "srcport", |port| {
            send(port, &mut *rpc, required(dport.as_ref(), "dport")?, parts, Pointer::of(rmpp))
        })
    })
}

/// Waits for a MAD that no request on the port awaits, and copies it to the umad buffer `umad`. Those
/// that came during a request are first. A `timeout` of 0 means the port's, and a negative one waits
/// for ever. Check `umad_status` before using the MAD.
///
/// Returns `umad` or, if that is NULL, a new buffer to be passed to `mad_free`. It returns NULL on
/// failure.
///
/// # Errors
/// - ETIMEDOUT: nothing came in time.
/// - EINTR: a signal came.
/// - ENOSPC: the message is longer than a MAD. `umad_recv` can fetch it until libibmad next reads the
///   port.
/// - EBADF: the port is not open, or another thread has closed it.
/// - EIO: the device is gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_receive_via(
    umad: *mut c_void,
    timeout: c_int,
    srcport: *mut MadPort,
) -> *mut c_void {
    let receive = |port: &OpenPort| {
        let timeout = port.timeout_ms(timeout).try_into().ok().map(Duration::from_millis);
        port.run(Window::Single, Receive::new(Interest::Everything, timeout)).map_err(|failure| {
            debug!("mad_receive_via", "recv failed: {}", Strerror(failure.errno()));
            port.error(Cause::Request(failure))
        })
    };
    call(ptr::null_mut(), || {
        // SAFETY: `srcport` is NULL or open.
        let message = unsafe { handle::using(srcport, "srcport", receive) }?;
        let umad = if umad.is_null() { new_buffer()? } else { umad };
        // SAFETY: the program's buffer and a new one both have room for a header and a MAD.
        unsafe { store(&message, umad) };
        Ok(umad)
    })
}

/// # Safety
/// `umad` has room for a header and a MAD.
pub(super) unsafe fn store(message: &Received, umad: *mut c_void) {
    let header = message.header();
    // SAFETY: there is room for both.
    unsafe {
        Buffer::new(umad, header.len()).write(header);
        Buffer::new(umad.byte_add(header.len()), IB_MAD_SIZE).write(message.bytes());
    }
}

/// The header of the response to `request`, with `status`.
fn response_to(request: &Mad, status: u32) -> Rpc {
    let method = method::response_to(request.method() & !method::RESPONSE);
    Rpc {
        trid: request.tid(),
        oui: IB_VEND2_OUI_F.read(&request.0) as u32,
        rstatus: status,
        ..Rpc::new(
            request.class(),
            method.into(),
            request.attribute().into(),
            request.modifier(),
            0,
        )
    }
}

fn aim_response(dest: &mut PortId, class: u8) {
    dest.qp = if class::is_smp(class) { 0 } else { dest.qp.max(1) };
    // The driver reports no Q_Key that could be echoed.
    if dest.qp == 1 {
        dest.default_qkey();
    }
}

fn respond(
    port: &OpenPort,
    buffer: &mut [u8],
    dest: Option<&mut PortId>,
    status: u32,
) -> Result<(), CallError> {
    const NAME: &str = "mad_respond_via";
    let (header, mad) = buffer.split_last_chunk_mut().ok_or(Mistake::BufferTooSmall)?;
    let origin = Header::new(header).ok_or(Mistake::BufferTooSmall)?.address();
    let (mut sender, mut rpc) = (PortId::of_sender(&origin), response_to(&Mad(*mad), status));
    let (dest, class) = (dest.unwrap_or(&mut sender), rpc.class());
    aim_response(dest, class);
    trace_response(dest, &rpc);

    rpc.fill_tid();
    let cc_key = IB_CC_CCKEY_F.read(mad);
    encode::write_header(mad, &rpc, Some(&dest.drpath), cc_key).map_err(warn_of_bad_route)?;
    encode::write_class_header(mad, &rpc, None);
    let response = *mad;
    umad_calls::set_address(Buffer::of(buffer), &dest.address(class));
    if settings::debug_level() > 1 {
        xdump(Stream::stderr(), b"mad respond pkt\n", &response);
    }
    let timeout_ms = port.timeout_ms(0) as u32;
    sending(port, |sender| sender.send_buffer(class, buffer, timeout_ms)).map_err(|failure| {
        debug!(NAME, "send failed; {}", Strerror(failure.errno()));
        port.error(Cause::Request(failure))
    })
}

fn trace_response(dest: &PortId, rpc: &Rpc) {
    const NAME: &str = "mad_respond_via";
    let (PortId { qp, qkey, .. }, Rpc { mgtclass, method, attr, .. }) = (dest, rpc);
    debug!(NAME, "dest {dest}");
    debug!(
        NAME,
        "qp {qp:#x} class {mgtclass:#x} method {method} attr {:#x} mod {:#x} datasz 0 off 0 qkey {qkey:x}",
        attr.id,
        attr.r#mod
    );
}

/// Turns the request in the umad buffer `umad` into its response, with the MAD status `rstatus` and
/// the data that is now in the buffer. It sends that to `portid` or, if that is NULL, to the request's
/// sender.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// The errors are those of `mad_send_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_respond_via(
    umad: *mut c_void,
    portid: *mut PortId,
    rstatus: u32,
    srcport: *mut MadPort,
) -> c_int {
    call_for_code(|| {
        let size = libibumad::header_size() + IB_MAD_SIZE;
        // SAFETY: `umad` is NULL or has room for a header and a MAD.
        let buffer = unsafe { required_buffer(umad, size, "umad") }?;
        // A short request leaves the rest of the buffer unset.
        let mut copy = [0; FULL_SIZE + IB_MAD_SIZE];
        let (copy, _) = copy.split_at_mut(size);
        buffer.read(copy);
        // SAFETY: `portid` is NULL or valid, and `srcport` is NULL or open.
        let outcome = unsafe {
            handle::using(srcport, "srcport", |port| respond(port, copy, portid.as_mut(), rstatus))
        };
        buffer.write(copy);
        outcome
    })
}
