//! The job of many requests that do not depend on each other.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::job::{Job, Step};
use crate::engine::{Completion, Map, Request, RequestEvent, Tag, Window};
use crate::wire::Mad;

/// What a request is built from, such as an entry of a C program's array. It may be built twice.
pub(crate) trait ToRequest {
    /// Why it is no valid request.
    type Error;

    fn request(&self) -> Result<Request, Self::Error>;
}

/// `conclude` is given each entry's index, the entry and its outcome, as they end.
pub(crate) struct Batch<Q: ToRequest, F> {
    entries: Vec<Q>,
    conclude: F,
    /// The entries' indices, in the order in which they are submitted.
    order: Vec<usize>,
    /// The different MADs that have been submitted since the job last waited.
    mads: BTreeSet<Arc<Mad>>,
    asked: usize,
    ended: usize,
    /// In a window of one, an entry is read only once the one before has ended. Its payload may be
    /// that one's reply.
    is_serial: bool,
}

impl<Q: ToRequest, F: FnMut(usize, &Q, Result<&Completion, Q::Error>)> Batch<Q, F> {
    pub(crate) fn new(entries: Vec<Q>, window: Window, conclude: F) -> Self {
        let is_serial = window.is_serial();
        let order =
            if is_serial { (0..entries.len()).collect() } else { busiest_lids_first(&entries) };
        Self { entries, conclude, order, mads: BTreeSet::new(), asked: 0, ended: 0, is_serial }
    }

    /// The entry that is to be submitted now, and its index.
    fn next(&self) -> Option<(usize, &Q)> {
        let is_due = !self.is_serial || self.ended == self.asked;
        let &index = self.order.get(self.asked).filter(|_| is_due)?;
        Some((index, self.entries.get(index)?))
    }

    /// A sweep sends the same few MADs to every node. Its requests share them while they wait, which
    /// saves a third of their memory. The engine makes a copy when it writes the TID.
    fn share_mad(&mut self, mut request: Request) -> Request {
        match self.mads.get(&request.mad) {
            Some(same) => request.mad = Arc::clone(same),
            None => _ = self.mads.insert(Arc::clone(&request.mad)),
        }
        request
    }

    fn end(&mut self, index: usize, outcome: Result<&Completion, Q::Error>) {
        self.ended += 1;
        if let Some(entry) = self.entries.get(index) {
            (self.conclude)(index, entry, outcome);
        }
    }
}

impl<Q: ToRequest, F: FnMut(usize, &Q, Result<&Completion, Q::Error>)> Job for Batch<Q, F> {
    type Output = ();

    fn poll(&mut self) -> Step<()> {
        let Some((index, entry)) = self.next() else {
            self.mads.clear();
            return if self.ended == self.entries.len() { Step::Done(()) } else { Step::Wait };
        };
        let request = entry.request();
        self.asked += 1;
        match request {
            Ok(request) => Step::Ask(index as Tag, self.share_mad(request)),
            Err(error) => {
                self.end(index, Err(error));
                Step::Continue
            }
        }
    }

    fn handle(&mut self, tag: Tag, event: RequestEvent) {
        if let RequestEvent::Done(completion) = event {
            self.end(tag as usize, Ok(&completion));
        }
    }
}

/// A node answers one request at a time, so a switch that began last would go on alone when all
/// others are done. LIDs with equally many entries, and the entries of one LID, keep their order.
fn busiest_lids_first(entries: &[impl ToRequest]) -> Vec<usize> {
    let lids = Vec::from_iter(entries.iter().map(|entry| Some(entry.request().ok()?.address.lid)));
    let mut counts = Map::<Option<u16>, u32>::default();
    for &lid in &lids {
        *counts.entry(lid).or_default() += 1;
    }
    let mut order = Vec::from_iter(lids.iter().map(|lid| counts.get(lid).copied()).zip(0..));
    order.sort_by_key(|&(count, _)| Reverse(count));
    order.into_iter().map(|(_, index)| index).collect()
}
