//! A discovery that libibnetdisc has lent to a queue, as a job.

use std::ffi::{c_int, c_void};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::handle::OpenPort;
use super::queue::{self, Conclusion};
use super::report::record;
use crate::capi::abi::MadQueue;
use crate::capi::crawler::{Answer, Crawler, Next, PROTOCOL, QueueHead, Smp};
use crate::client::fault::Fault;
use crate::client::timing::Timing;
use crate::client::{Job, Step, Tag};
use crate::discovery::{Failure, driver};
use crate::engine::{Event, Request};
use crate::host::status::PortStatus;
use crate::wire::packet::MAD_SIZE;
use crate::wire::umad::Address;
use crate::wire::{Guid, Mad, class};

pub(super) const HEAD: QueueHead = QueueHead { protocol: PROTOCOL, local_lid, submit };

/// A crawler whose functions may be called with its state, until this frees it.
struct Owned(Crawler);

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the state is the crawler's own, and nothing is called after this.
        unsafe { (self.0.free)(self.0.state) }
    }
}

struct LentDiscovery {
    /// The conclusion shares it, since it outlives the job.
    crawler: Rc<Owned>,
    timing: Timing,
    m_key: u64,
    fault: Option<Fault>,
}

impl LentDiscovery {
    fn conclusion(&self) -> Conclusion {
        let (crawler, fault) = (Rc::clone(&self.crawler), self.fault);
        Box::new(move |port| {
            let error = fault.map(|fault| port.error(fault)).inspect(record);
            let errno = error.map_or(0, |error| error.errno() as c_int);
            // SAFETY: the state is the crawler's own, and its entry is valid until it is returned.
            unsafe { (crawler.0.conclude)(crawler.0.state, errno) }
        })
    }
}

impl Job for LentDiscovery {
    type Output = Conclusion;

    fn poll(&mut self) -> Step<Conclusion> {
        let Crawler { state, poll, .. } = self.crawler.0;
        // SAFETY: the state is the crawler's own.
        match self.fault.map_or_else(|| unsafe { poll(state) }, |_| Next::Done) {
            Next::Ask(tag) => Step::Ask(tag),
            Next::Continue => Step::Continue,
            Next::Wait => Step::Wait,
            Next::Done => Step::Done(self.conclusion()),
        }
    }

    fn request(&mut self, tag: Tag) -> Option<Request> {
        let mut smp = Smp { mad: [0; MAD_SIZE], lid: 0, node: 0, knows_node: false };
        // SAFETY: the state is the crawler's own.
        unsafe { (self.crawler.0.smp)(self.crawler.0.state, tag, &mut smp) }.then_some(())?;
        let (mad, address) = (Mad(smp.mad), Address { lid: smp.lid, ..Address::default() });
        let mad = if mad.key() == Some(0) { mad.with_key(self.m_key) } else { mad };
        Some(driver::request(mad, address, smp.knows_node.then_some(Guid(smp.node)), self.timing))
    }

    fn handle(&mut self, tag: Tag, event: Event) {
        let Event::Done(completion) = event else { return };
        let answer = match driver::outcome(&completion) {
            Ok(Ok(data)) => Answer::Data(data),
            Ok(Err(Failure::Refused(status))) => Answer::Refused(status.into()),
            Ok(Err(Failure::TimedOut)) => Answer::TimedOut,
            Ok(Err(Failure::Malformed)) => Answer::Malformed,
            Err(fault) => return self.fault = Some(fault),
        };
        // SAFETY: the state is the crawler's own.
        unsafe { (self.crawler.0.answer)(self.crawler.0.state, tag, answer) }
    }
}

/// # Safety
/// `queue` is this thread's.
unsafe extern "C" fn local_lid(queue: *mut MadQueue) -> u16 {
    // SAFETY: `queue` is this thread's.
    let port = unsafe { queue::port_of(queue) };
    port.and_then(|port| PortStatus::read(&port.entry().ok()?).ok()).map_or(0, |status| status.lid)
}

/// # Safety
/// `queue` is this thread's, and the crawler is as its type describes.
unsafe extern "C" fn submit(queue: *mut MadQueue, entry: *mut c_void, crawler: Crawler) -> c_int {
    let crawler = Rc::new(Owned(crawler));
    let start = |_, port: &Arc<OpenPort>| {
        port.agent(class::DIRECTED_SMP)?;
        let timing = port.timing(crawler.0.timeout_ms)?;
        let timing = match crawler.0.tries {
            0 => timing,
            tries => Timing { tries, are_tries_chosen: true, ..timing },
        };
        Ok(LentDiscovery { crawler, timing, m_key: port.m_key.load(Relaxed), fault: None })
    };
    // SAFETY: `queue` is this thread's.
    unsafe { queue::submit(queue, (entry, "discovery"), start) }
}
