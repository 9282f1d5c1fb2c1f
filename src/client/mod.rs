//! The layer that connects the engine to an open port, and the jobs that run on it.
//!
//! A [`Connection`] is the port's shared state. A [`Job`] is one piece of work, such as a request or
//! a subscription. A [`Driver`] runs one job and blocks meanwhile. An [`EventDriver`] runs any number
//! on such a driver, from an event loop. All of it works on any [`Transport`], so Rust and C programs
//! run the same code.

mod batch;
mod caller;
mod connection;
pub(crate) mod counters;
mod driver;
pub(crate) mod error;
mod event_driver;
mod exchange;
pub(crate) mod explain;
pub(crate) mod fault;
mod growth;
mod inbox;
mod job;
mod listen;
mod listeners;
mod roster;
pub(crate) mod sa;
mod sender;
#[cfg(test)]
mod tests;
pub(crate) mod timing;
mod transport;
pub(crate) mod traps;

pub(crate) use batch::{Batch, ToRequest};
pub(crate) use connection::Connection;
pub(crate) use driver::Driver;
pub(crate) use event_driver::EventDriver;
pub(crate) use exchange::{Exchange, Observer};
pub use growth::Growth;
pub(crate) use inbox::Interest;
pub(crate) use job::{Job, Step};
pub(crate) use listen::Receive;
pub(crate) use roster::Progress;
pub(crate) use sender::Sender;
pub(crate) use transport::{Devices, Transport};
