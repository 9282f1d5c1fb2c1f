//! Sending and receiving
//!
//! The kernel replaces the upper 32 bits of a request's transaction id, so match responses by
//! the lower 32.

use std::ffi::{c_int, c_void};

use super::{code, required};
use crate::capi::log::Pointer;
use crate::capi::pointers;
use crate::host::debug::trace;
use crate::host::{Error, device};
use crate::sys::Errno;
use crate::sys::fd::Fd;

/// # Safety
/// `umad` is NULL, or a header followed by `length` bytes.
unsafe fn buffer<'a>(umad: *mut c_void, length: c_int) -> Option<&'a mut [u8]> {
    // SAFETY: as the caller promises.
    unsafe { pointers::bytes_mut(umad, device::header_size() + usize::try_from(length).ok()?) }
}

/// Queues the umad buffer `umad`, whose MAD has `length` bytes, and writes the agent, timeout and
/// retries into its header.
///
/// With a `timeout_ms` the kernel awaits a response, and sends `retries` more copies if need be.
/// If none comes, `umad_recv` gives the request's first 24 bytes with the status ETIMEDOUT. With
/// 0, a response is dropped. Returns 0, or -EIO with the reason in errno.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_send(
    portid: c_int,
    agentid: c_int,
    umad: *mut c_void,
    length: c_int,
    timeout_ms: c_int,
    retries: c_int,
) -> c_int {
    Errno::clear();
    code(|| {
        // SAFETY: the C contract.
        let buffer = unsafe { buffer(umad, length) }.ok_or(Error::Io(Errno::EINVAL))?;
        device::send(Fd(portid), agentid, buffer, timeout_ms, retries).map(|()| 0)
    })
}

/// Receives one message into `umad`, which has `umad_size() + *length` bytes, where `*length` is
/// at least 256. Returns the agent's id, and sets `*length` to the MAD's size. Check
/// `umad_status` before using it.
///
/// A negative `timeout_ms` waits for ever, and 0 not at all. It returns -ETIMEDOUT, or -EAGAIN
/// for a timeout of 0, if nothing came; -EIO with errno EINTR after a signal; -EIO if the device
/// is gone. -ENOSPC means a longer message: `umad` holds its first segment and `*length` its
/// size, and it blocks the port until it is received.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_recv(
    portid: c_int,
    umad: *mut c_void,
    length: *mut c_int,
    timeout_ms: c_int,
) -> c_int {
    Errno::clear();
    trace!("umad_recv", "fd {portid} umad {} timeout {}", Pointer::of(umad), timeout_ms as u32);
    code(|| {
        // SAFETY: the C contract.
        let place = required(unsafe { length.as_ref() })?;
        // A copy, since programs pass the `length` in the buffer's own header.
        let mut size = *place;
        // SAFETY: the C contract.
        let buffer = required(unsafe { buffer(umad, size) })?;
        let outcome = device::receive(Fd(portid), buffer, &mut size, timeout_ms);
        // SAFETY: the C contract; it is not NULL.
        unsafe { length.write(size) };
        outcome
    })
}

/// Waits until `umad_recv` would not. A negative `timeout_ms` waits for ever.
///
/// Returns 0; -ETIMEDOUT; or -EIO with errno EINTR after a signal.
#[unsafe(no_mangle)]
pub extern "C" fn umad_poll(portid: c_int, timeout_ms: c_int) -> c_int {
    trace!("umad_poll", "fd {portid} timeout {}", timeout_ms as u32);
    code(|| device::poll(Fd(portid), timeout_ms).map(|()| 0))
}
