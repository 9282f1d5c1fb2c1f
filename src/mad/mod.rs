//! libibmad: fields, formatters, packets, and requests in each management class.

pub mod address;
pub mod baseboard;
pub mod batch;
pub mod congestion;
pub mod dump;
pub mod engine;
pub mod error;
pub mod explain;
pub mod method;
pub mod open;
pub mod packet;
pub mod pma;
pub mod port;
pub mod register;
pub mod resolve;
pub mod rpc;
pub mod sa;
pub mod server;
pub mod settings;
pub mod smp;
pub mod vendor;
pub mod warnings;

pub use error::{Error, Failure};
