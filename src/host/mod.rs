//! libibumad: adapters and ports from sysfs, and MADs through the `ib_umad` driver.

pub mod adapter;
pub mod agents;
pub mod capture;
pub mod choice;
pub mod debug;
pub mod device;
pub mod error;
pub mod nodes;
pub mod pairs;
pub mod sysfs;

pub use error::Error;
