//! The Rust API's port, on devices that it opens itself.

mod device;
mod port;
mod query;
mod queue;
mod readings;

pub use port::{Port, adapters};
pub use queue::{Queue, Reply, RequestId};
pub use readings::Counters;
