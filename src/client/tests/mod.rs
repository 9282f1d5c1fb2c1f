//! The driver and its jobs, on a device in memory.

mod batch;
mod counters;
mod inbox;
mod loopback;
mod refill;
mod threads;
