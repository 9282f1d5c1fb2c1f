//! A port's counters, each from the widest attribute that has it.

mod counter;
mod reader;
mod sources;

pub use counter::{Counter, CounterValues};
pub use reader::{CounterOptions, Outcome};
pub(crate) use reader::{CounterReader, Readout};
