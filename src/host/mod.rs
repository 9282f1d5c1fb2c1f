//! The local host: adapters and ports from sysfs, the default port, and the `ib_umad` driver.

pub mod adapter;
pub mod agent;
pub mod capture;
pub mod choice;
pub mod device;
pub mod entry;
pub mod error;
pub mod nodes;
pub mod pairs;
pub(crate) mod status;
pub mod sysfs;

pub use adapter::{Adapter, LinkLayer, PortAttributes, adapters};
pub use agent::Agent;
pub use choice::{Choice, Selector, choose};
pub use device::Device;
pub use error::Error;
pub use pairs::{Pair, Side, choose_pair, sibling};
