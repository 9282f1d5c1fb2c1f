//! Sending and receiving
//!
//! `umad_send` queues a MAD and does not wait. Responses, requests from other nodes and notices of
//! timeouts all arrive through `umad_recv`, in one queue for each open port. The kernel replaces
//! the upper 32 bits of a request's transaction id, so match responses by the lower 32.

// OpenSM cancels threads that wait here, so no lock or destructor may live across a wait.

use std::ffi::{c_int, c_void};
use std::slice;
use std::time::Duration;

use super::descriptor::lent;
use super::failure::{UmadError, code, non_null, required};
use super::header::{self, RawHeader};
use super::trace::{self, trace};
use super::{capture, debug};
use crate::capi::log::Pointer;
use crate::capi::stdio::Strerror;
use crate::sys::{Errno, wake};

/// Waits for input or an error. A negative timeout waits for ever.
fn wait(portid: c_int, timeout_ms: c_int) -> Result<(), UmadError> {
    let timeout = timeout_ms.try_into().ok().map(Duration::from_millis);
    let [is_ready] = wake::poll([Some(portid)], timeout).map_err(UmadError::io)?;
    if is_ready { Ok(()) } else { Err(Errno::ETIMEDOUT.into()) }
}

/// Sends the MAD in the umad buffer `umad` from the agent `agentid`, to the address that
/// `umad_set_addr` has put in the header. `length` counts the MAD alone, and is 256 unless the
/// kernel is to split an RMPP message. The call writes the agent, timeout and retries into the
/// header. The buffer may be reused as soon as it returns.
///
/// For a request, give a `timeout_ms`. The kernel waits that long for a response, and sends up to
/// `retries` more copies. If none is answered, `umad_recv` gives the first 24 bytes of the request
/// with the status ETIMEDOUT. For a response or a trap, give 0: the kernel then waits for nothing,
/// and drops any answer.
///
/// Returns 0 once the MAD is queued, or -EIO on failure.
///
/// # Errors
/// - EINVAL: `umad` is NULL, `length` does not suit the class, a directed route is invalid, the
///   port needs a GRH, or a request with this transaction id is still in flight.
/// - EIO: the agent is not registered, or the adapter is gone.
/// - EBADF: `portid` is not open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_send(
    portid: c_int,
    agentid: c_int,
    umad: *mut c_void,
    length: c_int,
    timeout_ms: c_int,
    retries: c_int,
) -> c_int {
    const NAME: &str = "umad_send";
    Errno::clear();
    code(|| {
        if umad.is_null() || length < 0 {
            return Err(UmadError::io(Errno::EINVAL));
        }
        let (at, timeout) = (Pointer::of(umad), timeout_ms as u32);
        trace!(NAME, "fd {portid} agentid {agentid} umad {at} timeout {timeout}");
        let (header, header_size) = (umad.cast::<RawHeader>(), header::size());
        let size = header_size + length as usize;
        // SAFETY: the port is the program's. `umad` is a header and `length` more bytes, and nothing
        // reads it after the write.
        let outcome = unsafe {
            ((*header).agent, (*header).timeout_ms) = (agentid, timeout_ms);
            (*header).retries = retries;
            if trace::level() > 1 && size >= size_of::<RawHeader>() {
                debug::umad_dump(umad);
            }
            capture::write(&lent(portid), umad.cast(), size)
        };
        let (written, errno) = match outcome {
            Ok(count) if count == size => return Ok(0),
            Ok(count) => (count as isize, Errno::EIO),
            Err(errno) => (-1, errno),
        };
        trace!(
            NAME,
            "write returned {written} != sizeof umad {header_size} + length {length} ({})",
            Strerror(errno)
        );
        Err(UmadError::io(errno))
    })
}

/// Receives the next message of the port into the umad buffer `umad`. Before the call, `*length`
/// says how many bytes follow the header, and must be at least 256. Afterwards it is the size of
/// the MAD. Call `umad_status` before you use the MAD, since it may be a request that timed out.
///
/// The call waits up to `timeout_ms` milliseconds for a message. It waits for ever if that is
/// negative, and not at all if it is 0.
///
/// A message that does not fit stays in the queue, and holds up all that follow it until a call
/// brings a buffer that is large enough. Omni-Path's MADs have up to 2048 bytes.
///
/// Returns the id of the agent that the message is for. On failure it returns the negative of
/// errno, except that EINTR gives -EIO.
///
/// # Errors
/// - ETIMEDOUT: nothing arrived in time.
/// - EAGAIN: nothing was waiting and `timeout_ms` is 0, or another thread took the message.
/// - ENOSPC: an RMPP message does not fit. `umad` holds its first segment, and `*length` its size.
/// - EINVAL: a pointer is NULL, or the buffer is too small for a single MAD, as it may be for one
///   of Omni-Path's long ones.
/// - EINTR: a signal ended the wait.
/// - EIO: the adapter is gone.
/// - EBADF: `portid` is not open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_recv(
    portid: c_int,
    umad: *mut c_void,
    length: *mut c_int,
    timeout_ms: c_int,
) -> c_int {
    const NAME: &str = "umad_recv";
    Errno::clear();
    trace!(NAME, "fd {portid} umad {} timeout {}", Pointer::of(umad), timeout_ms as u32);
    code(|| {
        // SAFETY: the port is the program's.
        let (fd, header) = (unsafe { lent(portid) }, non_null(umad.cast::<RawHeader>())?);
        // SAFETY: `length` is an `int`. It may lie in the buffer's header, so it is copied.
        let room = unsafe { non_null(length)?.read() };
        let room = required(usize::try_from(room).ok())?;
        if timeout_ms != 0 {
            wait(portid, timeout_ms)?;
        }
        let header_size = header::size();
        let mad_length = |size: usize| size.saturating_sub(header_size).min(c_int::MAX as usize);
        // SAFETY: `umad` has room for the message that comes. It may have less than `*length`
        // says, as in libibnetdisc, so no slice covers more than the kernel wrote.
        match unsafe { fd.read_raw(umad.cast(), header_size + room) } {
            Ok(size) => {
                // SAFETY: the kernel has filled `size` bytes, which start with a header.
                let (agent, message) =
                    unsafe { ((*header).agent, slice::from_raw_parts(umad.cast(), size)) };
                trace!(NAME, "mad received by agent {agent} length {size}");
                capture::received(message, &fd);
                // SAFETY: `length` is an `int`, and `message`, where it may lie, is no longer used.
                unsafe { length.write(mad_length(size) as c_int) };
                Ok(agent)
            }
            Err(errno) => {
                let mut needed = 0;
                if errno == Errno::ENOSPC {
                    // SAFETY: with this error the kernel fills the header. `length` is an `int`.
                    unsafe {
                        needed = mad_length((*header).length as usize);
                        length.write(needed as c_int);
                    }
                }
                trace!(
                    NAME,
                    "read returned {needed} > sizeof umad {header_size} + length {room} ({})",
                    Strerror(errno)
                );
                Err(errno.into())
            }
        }
    })
}

/// Waits up to `timeout_ms` milliseconds until the port has a message, and leaves the message for
/// `umad_recv`. It waits for ever if `timeout_ms` is negative. The wait also ends when the adapter
/// is removed, which `umad_recv` then reports.
///
/// Returns 0 if there is something to receive, -ETIMEDOUT if there is not, and -EIO on any other
/// failure.
///
/// # Errors
/// - ETIMEDOUT: nothing arrived in time.
/// - EINTR: a signal ended the wait.
#[unsafe(no_mangle)]
pub extern "C" fn umad_poll(portid: c_int, timeout_ms: c_int) -> c_int {
    trace!("umad_poll", "fd {portid} timeout {}", timeout_ms as u32);
    code(|| wait(portid, timeout_ms).map(|()| 0))
}
