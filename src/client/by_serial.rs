//! A queue's jobs, by their serial numbers.

use std::collections::{BTreeMap, VecDeque};

/// How many gaps are never worth removing.
const SLACK: usize = 64;

/// Serial numbers count up from 0, so most jobs are found by their position.
pub(super) struct BySerial<J> {
    /// The serial number of the first of `recent`.
    first: u64,
    recent: VecDeque<Option<J>>,
    /// Jobs that have outlived most of their successors, whose gaps would otherwise pile up.
    stragglers: BTreeMap<u64, J>,
    len: usize,
}

impl<J> BySerial<J> {
    pub(super) fn new() -> Self {
        Self { first: 0, recent: VecDeque::new(), stragglers: BTreeMap::new(), len: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn push(&mut self, serial: u64, job: J) {
        debug_assert_eq!(serial, self.first + self.recent.len() as u64, "a serial was skipped");
        while matches!(self.recent.front(), Some(None)) || self.recent.len() > 2 * self.len + SLACK
        {
            self.stragglers.extend(self.recent.pop_front().flatten().map(|job| (self.first, job)));
            self.first += 1;
        }
        self.recent.push_back(Some(job));
        self.len += 1;
    }

    pub(super) fn get(&self, serial: u64) -> Option<&J> {
        match serial.checked_sub(self.first) {
            Some(position) => self.recent.get(position.try_into().ok()?)?.as_ref(),
            None => self.stragglers.get(&serial),
        }
    }

    pub(super) fn remove(&mut self, serial: u64) -> Option<J> {
        let job = match serial.checked_sub(self.first) {
            Some(position) => self.recent.get_mut(position.try_into().ok()?)?.take(),
            None => self.stragglers.remove(&serial),
        }?;
        self.len -= 1;
        Some(job)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_straggler_is_kept_without_the_gaps_behind_it() {
        let mut jobs = BySerial::new();
        for serial in 0..10_000 {
            jobs.push(serial, serial);
            if serial % 5_000 != 0 {
                assert_eq!((jobs.remove(serial), jobs.remove(serial)), (Some(serial), None));
            }
            assert!(jobs.recent.len() < 2 * SLACK);
        }
        assert_eq!((jobs.len(), jobs.get(0), jobs.get(1)), (2, Some(&0), None));
        assert_eq!((jobs.remove(5_000), jobs.remove(10_000), jobs.len()), (Some(5_000), None, 1));
    }
}
