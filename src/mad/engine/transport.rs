//! What the engine needs of the world, so that tests can simulate it.

use std::ffi::c_int;
use std::time::Instant;

use crate::sys::{Errno, libibumad};

pub trait Transport {
    fn now(&self) -> Instant;

    /// The size of the driver's header in every buffer.
    fn header_size(&self) -> usize;

    /// As `umad_send`, without retries.
    fn send(&self, agent: c_int, buffer: &mut [u8], timeout_ms: c_int) -> Result<(), Errno>;

    /// As `umad_recv`, returning the MAD's length. If that is more than fits, the buffer holds
    /// the first segment and the message is still queued.
    fn receive(&self, buffer: &mut [u8], timeout_ms: c_int) -> Result<usize, Errno>;
}

/// An open libibumad port.
pub struct Device(pub c_int);

impl Transport for Device {
    #[inline]
    fn now(&self) -> Instant {
        Instant::now()
    }

    #[inline]
    fn header_size(&self) -> usize {
        libibumad::header_size()
    }

    #[inline]
    fn send(&self, agent: c_int, buffer: &mut [u8], timeout_ms: c_int) -> Result<(), Errno> {
        libibumad::send(self.0, agent, buffer, timeout_ms)
    }

    #[inline]
    fn receive(&self, buffer: &mut [u8], timeout_ms: c_int) -> Result<usize, Errno> {
        libibumad::receive(self.0, buffer, timeout_ms)
    }
}
