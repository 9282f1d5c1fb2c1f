//! InfiniBand's management libraries, libibumad and libibmad, with their C interface.
//!
//! The product is the C interface in [`capi`]. The Rust modules are public for the header
//! generator and the fuzz targets, and are not a stable API.
//!
//! Calls flow one way: [`capi`] checks pointers, the core does the work in safe Rust,
//! and [`sys`] calls the C library.

#![deny(unsafe_code)]
// A panic would end the host program.
#![deny(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unreachable,
    clippy::unwrap_used
)]
// Rust's own streams are buffered apart from the program's.
#![deny(clippy::print_stderr, clippy::print_stdout)]

#[cfg(any(feature = "umad", feature = "mad", feature = "netdisc", feature = "common"))]
#[allow(unsafe_code)]
pub mod capi;
pub mod client;
pub mod discovery;
pub mod engine;
pub mod host;
#[allow(unsafe_code)]
pub mod sys;
pub mod wire;

pub use client::api::{Port, Queue};
pub use wire::{Destination, Gid, Guid, ParseAddressError, Route};
