//! One port's counters.

use std::fmt;

use super::port::Port;
use crate::client::counters::{Counter, CounterValues, Outcome, Readout};
use crate::client::error::{Error, Result};
use crate::client::fault::Cause;
use crate::wire::Destination;
use crate::wire::umad::Address;

/// One port's counters, as [`Port::counters`](crate::Port::counters) read them.
pub struct Counters {
    pub(super) values: CounterValues,
    pub(super) reset_error: Option<Error>,
}

impl Counters {
    /// The value, or `None` if the port does not have this counter.
    pub fn get(&self, counter: Counter) -> Option<u64> {
        self.values.get(counter)
    }

    /// Whether the counter has stopped at its highest value, so that the true count is unknown.
    pub fn is_saturated(&self, counter: Counter) -> bool {
        self.values.is_saturated(counter)
    }

    /// The counters that the port has, with their values.
    pub fn iter(&self) -> impl Iterator<Item = (Counter, u64)> + '_ {
        Counter::ALL.iter().filter_map(|&counter| Some((counter, self.get(counter)?)))
    }

    /// Why the reset that was asked for failed. Some counters may have been reset all the same.
    pub fn reset_error(&self) -> Option<&Error> {
        self.reset_error.as_ref()
    }
}

impl fmt::Debug for Counters {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_map().entries(self.iter()).finish()
    }
}

/// The ports that a program has named, and the results for the first of them.
pub(super) struct Readings {
    port: Port,
    targets: Vec<(Destination, u8)>,
    results: Vec<Result<Counters>>,
}

impl Readings {
    pub(super) fn new(port: Port, targets: Vec<(Destination, u8)>) -> Self {
        Self { port, results: Vec::with_capacity(targets.len()), targets }
    }

    /// The reader passes over the ports that have no target.
    fn skip_to(&mut self, index: usize) {
        self.results.resize_with(index, || Err(Error::new(Cause::NeedsLid)));
    }
}

impl Readout for Readings {
    type Output = Vec<Result<Counters>>;

    fn count(&self) -> usize {
        self.targets.len()
    }

    fn target(&mut self, index: usize) -> Option<(Address, u8)> {
        let &(destination, number) = self.targets.get(index)?;
        Some((destination.general_services()?, number))
    }

    fn conclude(&mut self, index: usize, Outcome { values, fault, reset_fault }: Outcome) {
        self.skip_to(index);
        let reset_error = reset_fault.map(|fault| self.port.error(*fault));
        self.results.push(match fault {
            Some(fault) => Err(self.port.error(*fault)),
            None => Ok(Counters { values, reset_error }),
        });
    }

    fn finish(&mut self) -> Self::Output {
        self.skip_to(self.targets.len());
        std::mem::take(&mut self.results)
    }
}
