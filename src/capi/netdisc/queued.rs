//! Discovery in an event loop
//!
//! A daemon can discover the fabric on a queue of `mad_ext.h`, beside its other entries and within
//! the same limits.

use std::ffi::c_int;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::discover::{DEFAULTS, draft, options, saturated};
use super::mirror::Draft;
use super::origin::Origin;
use crate::capi::abi::netdisc_ext::NetDiscovery;
use crate::capi::abi::{LOCAL_PORT, MadQueue};
use crate::capi::mad::error::Mistake;
use crate::capi::mad::handle::OpenPort;
use crate::capi::mad::queue::{self, Conclusion};
use crate::capi::mad::report::record;
use crate::client::fault::Fault;
use crate::client::{Job, Step};
use crate::discovery::Event;
use crate::discovery::driver::{Discovery, Plan};
use crate::engine::{self, Tag};
use crate::host::status::PortStatus;
use crate::sys::Errno;
use crate::wire::class;

/// A discovery, followed by the copying of its result, which takes too long for one step.
struct QueuedDiscovery {
    discovery: Discovery<fn(Event<'_>)>,
    origin: Origin,
    /// What the discovery has found, while that is being copied.
    draft: Option<Draft>,
}

impl Job for QueuedDiscovery {
    /// The outer error is the port's, and the inner one means that the start is missing.
    type Output = Result<Result<Draft, Errno>, Fault>;

    fn poll(&mut self) -> Step<Self::Output> {
        if let Some(whole) = self.draft.take_if(|draft| !draft.step()) {
            return Step::Done(Ok(Ok(whole)));
        } else if self.draft.is_some() {
            return Step::Continue;
        }
        match self.discovery.poll() {
            Step::Ask(tag, request) => Step::Ask(tag, request),
            Step::Continue => Step::Continue,
            Step::Done(found) => match found.map(|found| draft(found, &self.origin)) {
                Ok(Ok(begun)) => {
                    self.draft = Some(begun);
                    Step::Continue
                }
                failed => Step::Done(failed),
            },
            _ => Step::Wait,
        }
    }

    fn handle(&mut self, tag: Tag, event: engine::RequestEvent) {
        self.discovery.handle(tag, event);
    }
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
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_queue_discover(
    queue: *mut MadQueue,
    discovery: *mut NetDiscovery,
) -> c_int {
    let start = |entry: NonNull<NetDiscovery>, port: &Arc<OpenPort>| {
        // SAFETY: the entry is valid, and its two inputs are NULL or whole structures.
        let (from, config) = unsafe {
            let NetDiscovery { from, config, .. } = *entry.as_ptr();
            (from.as_ref().map_or(LOCAL_PORT, |from| *from), *config.as_ref().unwrap_or(&DEFAULTS))
        };
        let mut origin = Origin::new(from).ok_or(Mistake::OutOfRange("from"))?;
        port.agent(class::DIRECTED_SMP)?;
        if origin.start.lid().is_some() {
            let status = port.entry().ok().and_then(|entry| PortStatus::read(&entry).ok());
            origin.local_lid = status.map_or(0, |status| status.lid);
        }
        let mut timing = port.timing(saturated(config.timeout_ms))?;
        if config.retries != 0 {
            (timing.tries, timing.are_tries_chosen) = (config.retries.saturating_add(1), true);
        }
        let m_key = if config.mkey == 0 { port.m_key.load(Relaxed) } else { config.mkey };
        let plan = Plan::new(options(origin.start, &config), timing, m_key, origin.local_lid)
            .with_keys(port.keys());
        let job = QueuedDiscovery { discovery: Discovery::new(plan, |_| {}), origin, draft: None };
        Ok(job.map(move |outcome| -> Conclusion {
            Box::new(move |port| {
                let outcome = outcome.map_err(|fault| port.error(fault)).inspect_err(record);
                let filled = match outcome.unwrap_or_else(|error| Err(error.errno())) {
                    Ok(draft) => (draft.publish(), 0),
                    Err(errno) => (ptr::null_mut(), errno as c_int),
                };
                // SAFETY: the entry stays valid until it is returned, which is now.
                unsafe { ((*entry.as_ptr()).fabric, (*entry.as_ptr()).error) = filled };
            })
        }))
    };
    // SAFETY: `queue` is NULL or this thread's.
    unsafe { queue::submit(queue, (discovery, "discovery"), start) }
}
