//! A port that drives the engine, and the jobs that run on it.
//!
//! It works on any [`Transport`], so that Rust and C programs run the same code.

mod caller;
mod connection;
pub mod counters;
mod driver;
pub mod error;
mod event_driver;
mod exchange;
pub mod explain;
pub mod fault;
mod job;
mod listen;
mod roster;
pub mod sa;
mod sender;
#[cfg(test)]
mod tests;
pub mod timing;
mod transport;
pub mod traps;

pub use connection::Connection;
pub(crate) use driver::Driver;
pub(crate) use event_driver::EventDriver;
pub(crate) use exchange::{Exchange, Question};
pub(crate) use job::{Job, Step, Tag};
pub(crate) use listen::{Interest, Receive};
pub(crate) use roster::{JobId, Progress};
pub(crate) use sender::Sender;
pub use transport::{Devices, Transport};
