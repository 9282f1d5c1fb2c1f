//! One port's counters.

use std::fmt;

use crate::client::counters::{Counter, CounterValues};
use crate::client::error::Error;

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
