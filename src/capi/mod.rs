//! The C interface. Each library's exports have a folder, and the files here are what they share.
//!
//! An export checks its pointers, calls the Rust core, and turns the outcome into a return value,
//! `errno` and the warnings that rdma-core prints. Its doc comment becomes its comment in the
//! header and its manual page, and says how large each buffer must be. Each `unsafe` block names
//! the part of that promise on which it relies.

// The comments become the C headers, which state the promises about pointers in their own way.
#![allow(clippy::missing_safety_doc)]

pub mod abi;
pub mod cancel;
#[cfg(feature = "common")]
pub mod common;
pub mod errno;
#[cfg(feature = "mad")]
pub mod fork;
#[cfg(feature = "mad")]
mod libibumad;
pub mod log;
#[cfg(feature = "mad")]
pub mod mad;
#[cfg(feature = "mad")]
pub mod mad_field;
pub mod memory;
#[cfg(feature = "mad")]
pub mod netdisc;
#[cfg(feature = "mad")]
pub mod place;
pub mod pointers;
pub mod stdio;
pub mod text;
#[cfg(feature = "umad")]
pub mod umad;
