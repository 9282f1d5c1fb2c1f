//! Finding a subnet's nodes and cables, and keeping them in cache files.
//!
//! [`Port::discover`](crate::Port::discover) follows directed routes, so it needs no subnet manager.
//! It asks many nodes at once and each node little, and all silent nodes together cost one wait. A
//! bad node does not fail it, but becomes a [`Problem`] of the [`Fabric`].

// Progress, slots and FDR10 are shown by the C library alone.
#![cfg_attr(not(feature = "netdisc"), allow(dead_code))]

pub(crate) mod cache;
pub(crate) mod chassis;
mod crawl;
pub(crate) mod driver;
mod fabric;
pub(crate) mod graph;
mod options;
mod problem;
mod rules;
pub(crate) mod speed;
mod survey;
pub(crate) mod walk;

#[cfg(test)]
mod tests;

pub use fabric::{Fabric, Node, NodePort};
pub use options::Options;
pub use problem::{Failure, Problem};
