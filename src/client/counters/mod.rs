//! A port's counters, each from the widest attribute that has it.

mod counter;
mod options;
mod reader;
mod schedule;
mod sources;

pub use counter::{Counter, CounterValues};
pub use options::CounterOptions;
pub use reader::Outcome;
pub(crate) use reader::{CounterReader, Readout};
