//! Properties that hold for any input. The tests feed them from a seed, and the fuzz targets
//! from libFuzzer.

// The fuzz package exports this module.
#![allow(unreachable_pub)]

pub mod addresses;
pub mod engine;
pub mod formatters;
mod kernel;
mod source;
pub mod sysfs;

pub use source::Source;
