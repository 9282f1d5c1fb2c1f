//! Discovery in an event loop
//!
//! A daemon can discover the fabric on a queue of `mad_ext.h`, beside its other entries and within
//! the same limits.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};

use super::discover::{DEFAULTS, draft, options, saturated};
use super::mirror::Draft;
use super::origin::Origin;
use crate::capi::abi::netdisc::NetConfig;
use crate::capi::abi::netdisc_ext::NetDiscovery;
use crate::capi::abi::{LOCAL_PORT, MadQueue};
use crate::capi::cancel::without_cancellation;
use crate::capi::crawler::{Answer, Crawler, Next, PROTOCOL, QueueHead, Smp};
use crate::client::timing::Timing;
use crate::client::{Job, Step};
use crate::discovery::Failure;
use crate::discovery::driver::{Discovery, Plan};
use crate::discovery::walk::Event;
use crate::engine::Target;
use crate::sys::Errno;

/// A crawler's state.
struct Lent {
    discovery: Discovery<fn(Event<'_>)>,
    /// Once the discovery has ended.
    found: Option<Result<Draft, Errno>>,
    origin: Origin,
    entry: NonNull<NetDiscovery>,
}

/// Submits what `ibnd_discover_fabric` does to a queue, whose port needs `IB_SMI_DIRECT_CLASS`, and
/// `IB_SMI_CLASS` to start at a LID. When `mad_queue_next` returns the entry, it has a `fabric` for
/// `ibnd_destroy_fabric`, or NULL and an `error` of `ibnd_discover_fabric`. A cancelled entry has
/// nothing to free.
///
/// It prints nothing: `ibnd_problems` tells what went wrong with single nodes. The queue's window
/// holds in place of `max_smps`. A `timeout_ms`, `retries` or `mkey` of 0 means the port's.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
///
/// - EINVAL: a pointer is NULL, `from` is out of range, or the port has not registered the class.
/// - EBUSY: the entry is already in the queue.
/// - EBADF: the port has been closed.
/// - ENOTSUP: libibmad is of another release than libibnetdisc.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_queue_discover(
    queue: *mut MadQueue,
    discovery: *mut NetDiscovery,
) -> c_int {
    // SAFETY: `queue` is NULL or this thread's, and the entry stays valid while it is queued.
    without_cancellation(|| unsafe { submit(queue, discovery) }).unwrap_or_else(|errno| {
        errno.set();
        -1
    })
}

/// # Safety
/// `queue` is NULL or this thread's. The entry is NULL, or has its inputs set and stays valid until
/// it is returned or cancelled.
unsafe fn submit(queue: *mut MadQueue, entry: *mut NetDiscovery) -> Result<c_int, Errno> {
    let entry = NonNull::new(entry).filter(|_| !queue.is_null()).ok_or(Errno::EINVAL)?;
    // SAFETY: a queue of any release has eight bytes, and with these it starts with the whole head.
    // The entry's two inputs are NULL or whole structures.
    let (&QueueHead { local_lid, submit, .. }, from, config) = unsafe {
        (queue.cast::<u64>().read() == PROTOCOL).then_some(()).ok_or(Errno::ENOTSUP)?;
        let (from, config) = ((*entry.as_ptr()).from, (*entry.as_ptr()).config);
        (&*queue.cast::<QueueHead>(), from.as_ref().copied(), config.as_ref().copied())
    };
    let config: NetConfig = config.unwrap_or(DEFAULTS);
    let mut origin = Origin::new(from.unwrap_or(LOCAL_PORT)).ok_or(Errno::EINVAL)?;
    if origin.start.lid().is_some() {
        // SAFETY: `queue` is this thread's.
        origin.local_lid = unsafe { local_lid(queue) };
    }
    // The queue's side times the SMPs.
    let plan =
        Plan::new(options(origin.start, &config), Timing::DEFAULT, config.mkey, origin.local_lid);
    let lent = Lent { discovery: Discovery::new(plan, |_| {}), found: None, origin, entry };
    let crawler = Crawler {
        state: Box::into_raw(Box::new(lent)).cast(),
        timeout_ms: saturated(config.timeout_ms),
        tries: if config.retries == 0 { 0 } else { config.retries.saturating_add(1) },
        poll,
        smp,
        answer,
        conclude,
        free,
    };
    // SAFETY: `queue` is this thread's, and the functions below take that state.
    Ok(unsafe { submit(queue, entry.as_ptr().cast(), crawler) })
}

/// # Safety
/// `state` is that of a crawler from `submit`, which nothing else is using.
unsafe fn lent<'a>(state: *mut c_void) -> &'a mut Lent {
    // SAFETY: `submit` made it from a box.
    unsafe { &mut *state.cast() }
}

unsafe extern "C" fn poll(state: *mut c_void) -> Next {
    // SAFETY: the queue passes the crawler's state.
    let Lent { discovery, found, origin, .. } = unsafe { lent(state) };
    if let Some(found) = found {
        return if found.as_mut().is_ok_and(Draft::step) { Next::Continue } else { Next::Done };
    }
    match discovery.poll() {
        Step::Ask(tag) => Next::Ask(tag),
        Step::Continue => Next::Continue,
        Step::Done(outcome) => {
            *found = Some(
                outcome.map_err(|fault| fault.cause.errno()).and_then(|all| draft(all, origin)),
            );
            Next::Continue
        }
        _ => Next::Wait,
    }
}

unsafe extern "C" fn smp(state: *mut c_void, tag: u64, smp: &mut Smp) -> bool {
    // SAFETY: the queue passes the crawler's state.
    let Some(request) = unsafe { lent(state) }.discovery.request(tag) else { return false };
    let (knows_node, node) = match request.target {
        Target::Node(guid) => (true, guid),
        Target::Unknown => (false, 0),
    };
    *smp = Smp { mad: request.mad.0, lid: request.address.lid, node, knows_node };
    true
}

unsafe extern "C" fn answer(state: *mut c_void, tag: u64, answer: Answer) {
    let outcome = match answer {
        Answer::Data(data) => Ok(data),
        Answer::Refused(status) => Err(Failure::Refused(status.into())),
        Answer::TimedOut => Err(Failure::TimedOut),
        Answer::Malformed => Err(Failure::Malformed),
    };
    // SAFETY: the queue passes the crawler's state.
    unsafe { lent(state) }.discovery.answer(tag, outcome);
}

unsafe extern "C" fn conclude(state: *mut c_void, errno: c_int) {
    // SAFETY: the queue passes the crawler's state.
    let Lent { found, entry, .. } = unsafe { lent(state) };
    let outcome = match found.take().filter(|_| errno == 0) {
        Some(Ok(draft)) => (draft.publish(), 0),
        Some(Err(errno)) => (ptr::null_mut(), errno as c_int),
        None => (ptr::null_mut(), errno),
    };
    // SAFETY: the entry stays valid until it is returned, which is now.
    unsafe { ((*entry.as_ptr()).fabric, (*entry.as_ptr()).error) = outcome };
}

unsafe extern "C" fn free(state: *mut c_void) {
    // SAFETY: `submit` made it from a box, and the queue calls nothing after this.
    drop(unsafe { Box::from_raw(state.cast::<Lent>()) });
}
