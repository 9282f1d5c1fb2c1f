//! The C exports, one folder per library. An export checks its pointers, calls the safe core and
//! sets `errno`.
//!
//! Every export has the same safety contract: a pointer is NULL, or valid for as much as the
//! function's comment says. The `SAFETY` comments call this "the C contract".

// The comments become the C headers, which state the contract once.
#![allow(clippy::missing_safety_doc)]

pub mod abi;
#[cfg(feature = "common")]
pub mod common;
pub mod log;
#[cfg(feature = "mad")]
pub mod mad;
pub mod pointers;
pub mod text;
#[cfg(feature = "umad")]
pub mod umad;
