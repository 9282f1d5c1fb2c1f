//! A port that drives the engine: calls, batches, event loops, counters and SA tables.
//!
//! All but `api` works on any [`Device`], so that both faces run the same code.

pub mod api;
mod by_serial;
mod caller;
mod connection;
pub mod counters;
mod device;
pub mod error;
mod event_queue;
pub mod explain;
pub mod fault;
mod queue;
pub mod sa;
mod server;
mod single;
pub mod timing;

pub use connection::Connection;
pub use device::{Device, Devices};
pub use event_queue::EventQueue;
pub use queue::{Job, Progress, Queue};
pub use server::Server;
pub use single::SingleCall;
