//! A server's requests on a queue
//!
//! One port can serve a class and make its own requests from the same loop.

use std::ffi::c_int;
use std::ptr::NonNull;
use std::sync::Arc;

use super::error::required;
use super::handle::OpenPort;
use super::queue::{self, Conclusion};
use super::report::entry_codes;
use super::server::store;
use crate::capi::abi::{MadIncoming, MadQueue};
use crate::client::fault::Cause;
use crate::client::{Interest, Job, Receive};

/// Submits what `mad_receive_via` does to a queue, without a timeout. `mad_queue_next` returns the
/// entry when a MAD has come for its buffer, or with an `error` of `mad_receive_via`. A server
/// responds with `mad_respond_via`, which does not block, and submits the entry again. The port keeps
/// up to 256 requests that come in between.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// The errors are those of `mad_queue_smp`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_receive(
    queue: *mut MadQueue,
    incoming: *mut MadIncoming,
) -> c_int {
    let start = |entry: NonNull<MadIncoming>, port: &Arc<OpenPort>| {
        let entry = entry.as_ptr();
        // SAFETY: the entry's `umad` is set.
        let umad = required(NonNull::new(unsafe { (*entry).umad }), "umad")?;
        port.check_open()?;
        Ok(Receive::new(Interest::Everything, None).map(move |heard| -> Conclusion {
            Box::new(move |port| {
                let heard = heard.map_err(|failure| port.error(Cause::Request(failure)));
                // SAFETY: the entry and its umad buffer stay valid until it is returned, which is now.
                unsafe {
                    let stored = heard.map(|message| store(&message, umad.as_ptr()));
                    (*entry).error = entry_codes(stored.as_ref().err()).0;
                }
            })
        }))
    };
    // SAFETY: `queue` is NULL or this thread's.
    unsafe { queue::submit(queue, (incoming, "incoming"), start) }
}
