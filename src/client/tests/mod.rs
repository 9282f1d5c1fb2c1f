//! The driver and its jobs, on a device in memory.

mod counters;
mod loopback;
mod threads;
