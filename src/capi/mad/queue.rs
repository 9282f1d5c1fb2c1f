//! Requests for an event loop
//!
//! A queue has the retries, redirects and limits of a batch, but none of its calls blocks. The
//! program submits entries, and waits until `mad_queue_fd` is readable or `mad_queue_timeout` has
//! passed. It then calls `mad_queue_next` until that returns NULL. Edge-triggered epoll works.
//! Under ibsim, only poll does.
//!
//! An entry, and all that it points to, must stay valid and unchanged from its submission until it
//! is returned or cancelled. A queue belongs to one thread at a time, and to the process that made
//! it. Other queues and blocking calls may use its port from any thread, and lose none of its
//! replies. If the port is closed, its entries end with EBADF.
//!
//! On a multi-plane adapter, the one descriptor watches both devices of a port from
//! `mad_rpc_open_port`. A pair from `mad_rpc_open_port2` needs a queue for each of its ports.
//!
//! A queue reads everything that arrives on its port, and keeps up to 256 requests for
//! `mad_receive_via` without announcing them. A program that is also a server should therefore
//! serve on a second port: it watches that port's `mad_rpc_portid` in the same loop, and calls
//! `mad_receive_via` with a timeout of 1 when that is readable.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use super::batch::window_or;
use super::entry::{Entry, Kind};
use super::error::{Error, Mistake, required};
use super::handle::{self, OpenPort};
use super::report::{call, call_for_code, local};
use crate::capi::abi::{MadCall, MadQuery, MadQueue, Port};
use crate::capi::cancel::without_cancellation;
use crate::capi::transport::Libibumad;
use crate::client::fault::Cause;
use crate::client::{EventQueue, Job};
use crate::engine::{Id, Window};
use crate::sys::Errno;
use crate::sys::wake::in_whole_ms;

/// What a `struct mad_queue *` points to. None of its calls is a cancellation point, since the queue
/// outlives the thread.
struct Queue {
    events: EventQueue<Libibumad, Entry>,
    port: Arc<OpenPort>,
    by_address: BTreeMap<NonNull<()>, Id>,
}

/// # Safety
/// `queue` is NULL or came from `mad_queue_new`, and no other thread is using it.
unsafe fn borrow<'a>(queue: *const MadQueue) -> Result<&'a mut Queue, Mistake> {
    // SAFETY: `mad_queue_new` made it from a box, and this thread alone has it.
    required(unsafe { queue.cast::<Queue>().cast_mut().as_mut() }, "queue")
}

/// # Safety
/// As for [`borrow`], and the entry stays valid until it is returned or cancelled.
unsafe fn submit(queue: *mut MadQueue, kind: Result<Kind, Mistake>, timeout_ms: c_uint) -> c_int {
    call_for_code(|| {
        // SAFETY: `queue` is NULL or this thread's.
        let (Queue { events, port, by_address }, kind) = (unsafe { borrow(queue) }?, kind?);
        if by_address.contains_key(&kind.address()) {
            return Err(Mistake::AlreadyQueued.into());
        }
        // SAFETY: the entry stays valid until it is returned or cancelled.
        let entry = unsafe { Entry::new(kind, port, port.timing(timeout_ms as c_int)?) };
        port.agent(entry.request()?.mad.class())?;
        let id = without_cancellation(|| events.submit(entry)).map_err(|(_, mistake)| mistake)?;
        by_address.insert(kind.address(), id);
        Ok(())
    })
}

/// Makes a queue on `port`, which never has more than `window` requests under way. With a `window`
/// of 0 it keeps `MAD_DEF_SMP_WINDOW` SMPs and `MAD_DEF_GMP_WINDOW` other requests under way, and
/// does not count those that have been silent for 10 ms.
///
/// Returns the queue, to be passed to `mad_queue_free`, or NULL on failure.
///
/// # Errors
/// - EINVAL: `port` is NULL.
/// - EBADF: the port is not open.
/// - EMFILE, ENFILE: descriptors have run out. A queue takes two.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_new(port: *const Port, window: c_uint) -> *mut MadQueue {
    call(ptr::null_mut(), || {
        // SAFETY: `port` is NULL or open.
        let port = Arc::clone(unsafe { handle::borrow(port, "port") }?);
        port.check_open()?;
        let window = window_or(window, || Window::ByClass);
        let events = without_cancellation(|| EventQueue::new(port.connection(), window));
        let events = events.map_err(|errno| Error::from(Cause::System(errno)))?;
        Ok(Box::into_raw(Box::new(Queue { events, port, by_address: BTreeMap::new() })).cast())
    })
}

/// Submits a query as `smp_query_batch` takes it. The request is sent at once if the limits allow,
/// and otherwise by a later call on the queue. A `timeout_ms` of 0 means the port's timeout.
///
/// Returns 0, or -1 on failure. The entry is then untouched and not in the queue.
///
/// # Errors
/// - EINVAL: a pointer is NULL, a value is out of range, or the port has not registered the class.
/// - EBUSY: the entry is already in the queue.
/// - EBADF: the port has been closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_smp(
    queue: *mut MadQueue,
    query: *mut MadQuery,
    timeout_ms: c_uint,
) -> c_int {
    // SAFETY: `queue` is NULL or this thread's, and `query` stays valid while it is queued.
    unsafe { submit(queue, required(NonNull::new(query), "query").map(Kind::Smp), timeout_ms) }
}

/// Does the same as `mad_queue_smp`, for a query as `pma_query_batch` takes it.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// The errors are those of `mad_queue_smp`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_pma(
    queue: *mut MadQueue,
    query: *mut MadQuery,
    timeout_ms: c_uint,
) -> c_int {
    // SAFETY: `queue` is NULL or this thread's, and `query` stays valid while it is queued.
    unsafe { submit(queue, required(NonNull::new(query), "query").map(Kind::Pma), timeout_ms) }
}

/// Does the same as `mad_queue_smp`, for a call as `mad_rpc_batch` takes it.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// The errors are those of `mad_queue_smp`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_rpc(
    queue: *mut MadQueue,
    call: *mut MadCall,
    timeout_ms: c_uint,
) -> c_int {
    // SAFETY: `queue` is NULL or this thread's, and `call` stays valid while it is queued.
    unsafe { submit(queue, required(NonNull::new(call), "call").map(Kind::Call), timeout_ms) }
}

/// Gives the descriptor that the loop watches for input. It stays the same for the queue's life, and
/// the program must neither read nor close it.
///
/// Returns the descriptor, or -1 on failure.
///
/// # Errors
/// - EINVAL: `queue` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_fd(queue: *const MadQueue) -> c_int {
    // SAFETY: `queue` is NULL or this thread's.
    local(-1, || Ok(unsafe { borrow(queue) }?.events.descriptor()))
}

/// Tells how long the loop may wait for the descriptor before it calls `mad_queue_next`. Any other
/// call on the queue may change that, so ask before each wait.
///
/// Returns the time in milliseconds, which is 0 if there is work to do. It returns -1 if the queue
/// holds no entry, and on failure.
///
/// # Errors
/// - EINVAL: `queue` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_timeout(queue: *const MadQueue) -> c_int {
    // SAFETY: `queue` is NULL or this thread's.
    local(-1, || Ok(in_whole_ms(unsafe { borrow(queue) }?.events.timeout())))
}

/// Reads what has arrived, sends what is due, and takes one finished entry out of the queue. The
/// entry's `error` and `status` hold its outcome, and `mad_last_error` explains a failed one.
///
/// Returns the pointer that was submitted, or NULL if no entry has finished.
///
/// # Errors
/// - EAGAIN: no entry has finished, so the loop may wait.
/// - EINVAL: `queue` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_next(queue: *mut MadQueue) -> *mut c_void {
    local(ptr::null_mut(), || {
        // SAFETY: `queue` is NULL or this thread's.
        let Queue { events, port, by_address } = unsafe { borrow(queue) }?;
        let ended = without_cancellation(|| {
            std::iter::from_fn(|| events.poll())
                .find_map(|progress| Entry::conclude(progress, port))
        });
        let Some((kind, _)) = ended else {
            Errno::EAGAIN.set();
            return Ok(ptr::null_mut());
        };
        by_address.remove(&kind.address());
        Ok(kind.address().as_ptr().cast())
    })
}

/// Takes an entry out of the queue, which never touches or returns it again. A Set that has been
/// sent may still take effect. A request that has been sent keeps its place in the window until it
/// is answered, for at most 10 ms.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// - ENOENT: the entry is not in the queue.
/// - EINVAL: `queue` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_cancel(queue: *mut MadQueue, entry: *mut c_void) -> c_int {
    local(-1, || {
        // SAFETY: `queue` is NULL or this thread's.
        let Queue { events, by_address, .. } = unsafe { borrow(queue) }?;
        let id = NonNull::new(entry.cast()).and_then(|address| by_address.remove(&address));
        let cancelled = id.and_then(|id| without_cancellation(|| events.cancel(id)));
        cancelled.map(|_| 0).ok_or(Mistake::NotQueued)
    })
}

/// Cancels every entry, closes the descriptor and frees the queue. NULL does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_free(queue: *mut MadQueue) {
    if !queue.is_null() {
        // SAFETY: `mad_queue_new` made it from a box, and the program does not use it again.
        without_cancellation(|| drop(unsafe { Box::from_raw(queue.cast::<Queue>()) }));
    }
}
