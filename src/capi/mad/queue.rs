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
//! Counters, SA tables, a discovery and a server's requests are entries too: see
//! `mad_queue_counters`, `mad_queue_sa_table`, `ibnd_queue_discover` and `mad_queue_receive`. All
//! share the queue's window, and the port's limits for each node. A queue reads everything that
//! arrives on its port, so a server on that port must not wait on `mad_rpc_portid` itself.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint, c_void};
use std::os::fd::AsRawFd;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use super::batch::window_or;
use super::entry::{Entry, Kind};
use super::error::{CallError, Mistake, Parameter, required};
use super::handle::{self, OpenPort};
use super::report::{attempt, call, call_for_code, local, record};
use crate::capi::abi::{MadCall, MadPort, MadQuery, MadQueue};
use crate::capi::cancel::without_cancellation;
use crate::capi::errno::{keeping_errno, setting_errno};
use crate::capi::libibumad::Libibumad;
use crate::client::fault::Cause;
use crate::client::{EventDriver, Exchange, Job, Progress, ToRequest, Transport};
use crate::engine::{JobId, RequestFailure, Window};
use crate::sys::Errno;
use crate::sys::wake::in_whole_ms;

/// Writes what a job has come to into its entry. That waits until the entry is returned, so that a
/// cancelled one is given nothing that the program would have to free.
pub(crate) type Conclusion = Box<dyn FnOnce(&OpenPort)>;

/// An entry's address, by which the program knows its job.
type EntryAddress = NonNull<()>;

/// What a `struct mad_queue *` points to. None of its calls is a cancellation point, since the queue
/// outlives the thread.
struct EntryQueue {
    driver: EventDriver<Libibumad, Box<dyn Job<Output = (EntryAddress, Conclusion)>>>,
    port: Arc<OpenPort>,
    jobs: BTreeMap<EntryAddress, JobId>,
}

impl EntryQueue {
    /// Fills in one finished entry. EAGAIN is no failure, so it does not become the last error.
    fn next_finished(&mut self) -> Result<EntryAddress, Errno> {
        let Some(Progress { output: (entry, conclude), is_last, .. }) = self.driver.poll() else {
            let errno = self.driver.read_error().filter(|_| self.jobs.is_empty());
            let failure = RequestFailure::Receive(errno.ok_or(Errno::EAGAIN)?);
            let error = self.port.error(Cause::Request(failure));
            record(&error);
            return Err(error.errno());
        };
        if is_last {
            self.jobs.remove(&entry);
        }
        conclude(&self.port);
        Ok(entry)
    }
}

/// # Safety
/// `queue` is NULL or came from `mad_queue_new`, and no other thread is using it.
unsafe fn borrow<'a>(queue: *const MadQueue) -> Result<&'a mut EntryQueue, Mistake> {
    // SAFETY: `mad_queue_new` made it from a box, and this thread alone has it.
    required(unsafe { queue.cast::<EntryQueue>().cast_mut().as_mut() }, "queue")
}

/// Queues the job that `start` makes of an entry, and gives the export's result.
///
/// # Safety
/// As for [`borrow`].
pub(crate) unsafe fn submit<E, J: Job<Output = Conclusion> + 'static>(
    queue: *mut MadQueue,
    (entry, name): (*mut E, Parameter),
    start: impl FnOnce(NonNull<E>, &Arc<OpenPort>) -> Result<J, CallError>,
) -> c_int {
    call_for_code(|| {
        // SAFETY: `queue` is NULL or this thread's.
        let EntryQueue { driver, port, jobs } = unsafe { borrow(queue) }?;
        let entry = required(NonNull::new(entry), name)?;
        let key = entry.cast();
        if jobs.contains_key(&key) {
            return Err(Mistake::AlreadyQueued.into());
        }
        without_cancellation(|| {
            let job = start(entry, port)?.map(move |conclusion| (key, conclusion));
            port.update_local_lid();
            jobs.insert(key, driver.submit(Box::new(job)));
            Ok(())
        })
    })
}

/// # Safety
/// As for [`borrow`], and the entry stays valid until it is returned or cancelled.
unsafe fn submit_request<E>(
    queue: *mut MadQueue,
    entry: (*mut E, Parameter),
    kind: fn(NonNull<E>) -> Kind,
    timeout_ms: c_uint,
) -> c_int {
    let start = |entry, port: &Arc<OpenPort>| {
        // SAFETY: the entry stays valid until it is returned or cancelled.
        let entry = unsafe { Entry::new(kind(entry), port, port.timing(timeout_ms as c_int)?) };
        let request = entry.request()?;
        port.agent(request.mad.class())?;
        Ok(Exchange::new(request, ()).map(move |completion| -> Conclusion {
            Box::new(move |port| _ = entry.conclude(Ok(&completion), port))
        }))
    };
    // SAFETY: `queue` is NULL or this thread's.
    unsafe { submit(queue, entry, start) }
}

/// Makes a queue on `port`, which never has more than `window` requests in flight. With a `window`
/// of 0 it keeps `MAD_DEF_SMP_WINDOW` SMPs and `MAD_DEF_GMP_WINDOW` other requests in flight, and
/// does not count an overdue one once a later one has been answered.
///
/// Returns the queue, to be passed to `mad_queue_free`, or NULL on failure.
///
/// # Errors
/// - EINVAL: `port` is NULL.
/// - EBADF: the port is not open.
/// - EMFILE, ENFILE: descriptors have run out. A queue takes two.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_new(port: *const MadPort, window: c_uint) -> *mut MadQueue {
    call(ptr::null_mut(), || {
        // SAFETY: `port` is NULL or open.
        let port = unsafe { handle::share(port, "port") }?;
        port.check_open()?;
        let window = window_or(window, || Window::ByClass);
        let driver = without_cancellation(|| EventDriver::new(port.connection(), window));
        let driver = driver.map_err(|errno| CallError::from(Cause::System(errno)))?;
        let queue = EntryQueue { driver, port, jobs: BTreeMap::new() };
        Ok(Box::into_raw(Box::new(queue)).cast())
    })
}

/// Submits a query as `smp_query_batch` takes it. The request is sent at once if the limits allow
/// and no earlier entry is busy, and otherwise by a later call on the queue.
/// A `timeout_ms` of 0 means the port's timeout.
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
    unsafe { submit_request(queue, (query, "query"), Kind::Smp, timeout_ms) }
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
    unsafe { submit_request(queue, (query, "query"), Kind::Pma, timeout_ms) }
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
    unsafe { submit_request(queue, (call, "call"), Kind::Call, timeout_ms) }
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
    local(-1, || {
        // SAFETY: `queue` is NULL or this thread's.
        let EntryQueue { driver, port, .. } = unsafe { borrow(queue) }?;
        // ibsim's own descriptor shows the replies, to a program that watches it with `poll`.
        let simulated = driver.is_simulated.then(|| port.devices.gsi.descriptor());
        Ok(simulated.unwrap_or(driver.descriptor().as_raw_fd()))
    })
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
    local(-1, || Ok(in_whole_ms(unsafe { borrow(queue) }?.driver.timeout())))
}

/// Reads what has arrived, sends what is due, and takes one finished entry out of the queue. The
/// entry's `error` and `status` hold its outcome, and `mad_last_error` explains a failed one.
///
/// After about a millisecond of calls in a row it reads no more, and soon returns NULL, so that the
/// rest of the loop gets a turn. The descriptor is then readable anew, and the timeout 0.
///
/// Returns the pointer that was submitted, or NULL if there is no entry to return now.
///
/// # Errors
/// - EAGAIN: the loop may wait.
/// - EIO: the device is gone, and every entry has been returned. The descriptor stays quiet.
/// - EINVAL: `queue` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_next(queue: *mut MadQueue) -> *mut c_void {
    // SAFETY: `queue` is NULL or this thread's.
    let Some(queue) = attempt(|| unsafe { borrow(queue) }) else { return ptr::null_mut() };
    let next = setting_errno(|| without_cancellation(|| queue.next_finished()));
    next.map_or(ptr::null_mut(), |entry| entry.as_ptr().cast())
}

/// Takes an entry out of the queue, which never touches or returns it again. A Set that has been
/// sent may still take effect. A request that has been sent keeps its place in the window until it
/// is answered or overdue, which takes a few milliseconds.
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
        let EntryQueue { driver, jobs, .. } = unsafe { borrow(queue) }?;
        let job = NonNull::new(entry.cast()).and_then(|key| jobs.remove(&key));
        let job = job.ok_or(Mistake::NotQueued)?;
        without_cancellation(|| driver.cancel(job));
        Ok(0)
    })
}

/// Cancels every entry, closes the descriptor and frees the queue. NULL does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_free(queue: *mut MadQueue) {
    if !queue.is_null() {
        // SAFETY: `mad_queue_new` made it from a box, and the program does not use it again.
        let queue = unsafe { Box::from_raw(queue.cast::<EntryQueue>()) };
        keeping_errno(|| without_cancellation(|| drop(queue)));
    }
}
