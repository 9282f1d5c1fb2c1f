//! Sending and receiving single messages on a port's `umadN` devices.
//!
//! Most ports have one device. A multi-plane adapter has two: its SMI device carries the SMPs, and
//! its GSI device carries all other classes.

use std::os::fd::RawFd;
use std::time::Duration;

use crate::engine::{Received, RequestFailure};
use crate::sys::Errno;
use crate::sys::wake::{self, EventFd};
use crate::wire::class;
use crate::wire::packet::{MAD_SIZE, Mad};
use crate::wire::umad::{Address, FULL_SIZE, Header};

/// An open `umadN`: the Rust API's own, or one that libibumad has opened for a C program.
pub(crate) trait Transport {
    fn descriptor(&self) -> RawFd;

    /// The size of the driver's header in every buffer.
    fn header_size(&self) -> usize;

    /// The id of the agent that sends this class, if one is registered.
    fn agent(&self, class: u8) -> Option<u32>;

    /// Sends a header and a MAD, once.
    fn send(&self, agent: u32, buffer: &mut [u8], timeout_ms: u32) -> Result<(), Errno>;

    /// Receives a message if one comes within `timeout`, and gives its length without the header.
    /// If that is more than fits, the buffer holds the first segment and the message stays queued.
    fn receive(&self, buffer: &mut [u8], timeout: Option<Duration>)
    -> Result<Option<usize>, Errno>;

    /// Closes the device before it is dropped. No call is running on it, and none follows.
    fn close(&self) {}
}

/// The device of a port, or the two of a multi-plane adapter.
pub(crate) struct Devices<D> {
    /// This device carries every class, except for the SMPs if there is an `smi`.
    pub gsi: D,
    pub smi: Option<D>,
}

impl<D> From<D> for Devices<D> {
    fn from(device: D) -> Self {
        Self { gsi: device, smi: None }
    }
}

impl<D: Transport> Devices<D> {
    pub(crate) fn for_class(&self, class: u8) -> &D {
        self.smi.as_ref().filter(|_| class::is_smp(class)).unwrap_or(&self.gsi)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &D> {
        self.smi.iter().chain([&self.gsi])
    }

    /// Builds what is written to the device: the driver's header with `address`, and then `message`.
    pub(crate) fn buffer(&self, class: u8, address: &Address, message: &[u8]) -> Vec<u8> {
        let mut buffer = vec![0; self.for_class(class).header_size()];
        if let Some(mut header) = Header::new(buffer.as_mut_slice()) {
            header.set_address(address);
        }
        buffer.extend_from_slice(message);
        buffer
    }

    pub(super) fn send(
        &self,
        mad: &Mad,
        address: &Address,
        timeout_ms: u32,
    ) -> Result<(), RequestFailure> {
        let (class, mut bytes) = (mad.class(), [0; FULL_SIZE + MAD_SIZE]);
        bytes[FULL_SIZE..].copy_from_slice(&mad.0);
        let header_size = self.for_class(class).header_size().min(FULL_SIZE);
        let (_, buffer) = bytes.split_at_mut(FULL_SIZE - header_size);
        if let Some(mut header) = Header::new(buffer.split_at_mut(header_size).0) {
            header.set_address(address);
        }
        self.send_buffer(class, buffer, timeout_ms)
    }

    pub(super) fn send_buffer(
        &self,
        class: u8,
        buffer: &mut [u8],
        timeout_ms: u32,
    ) -> Result<(), RequestFailure> {
        let device = self.for_class(class);
        let agent = device.agent(class).ok_or(RequestFailure::NotRegistered(class))?;
        device.send(agent, buffer, timeout_ms).map_err(RequestFailure::Send)
    }

    /// Whether a wait has to watch more than one device's descriptor.
    pub(super) fn needs_poll(&self) -> bool {
        self.smi.is_some() || !wake::is_single_threaded()
    }

    /// Reads the first segment of a waiting message, without blocking, and returns it with its device.
    pub(super) fn try_receive(&self) -> Result<Option<(&D, Box<Received>)>, Errno> {
        let mut attempts = self.iter().map(|device| receive(device, Some(Duration::ZERO)));
        attempts.find_map(Result::transpose).transpose()
    }

    /// Does as `try_receive`, but waits until `timeout` or until another thread sets `interrupt`.
    pub(super) fn receive(
        &self,
        timeout: Option<Duration>,
        interrupt: Option<&EventFd>,
    ) -> Result<Option<(&D, Box<Received>)>, Errno> {
        if interrupt.is_none() && self.smi.is_none() {
            return receive(&self.gsi, timeout);
        }
        let watched = [
            Some(self.gsi.descriptor()),
            self.smi.as_ref().map(D::descriptor),
            interrupt.map(EventFd::descriptor),
        ];
        let [gsi, smi, was_interrupted] = wake::poll(watched, timeout)?;
        if let Some(interrupt) = interrupt.filter(|_| was_interrupted) {
            interrupt.clear();
        }
        if gsi || smi { self.try_receive() } else { Ok(None) }
    }
}

fn receive<D: Transport>(
    device: &D,
    timeout: Option<Duration>,
) -> Result<Option<(&D, Box<Received>)>, Errno> {
    let (mut bytes, header_size) = ([0; FULL_SIZE + MAD_SIZE], device.header_size().min(FULL_SIZE));
    let (buffer, _) = bytes.split_at_mut(header_size + MAD_SIZE);
    let length = device.receive(buffer, timeout)?;
    Ok(length.map(|length| (device, Received::new(buffer, header_size, length))))
}

/// Reads the whole of a long message. Until that is done, the kernel gives out no later message.
#[cold]
pub(super) fn receive_whole(
    device: &impl Transport,
    first: &Received,
) -> Result<Option<Box<Received>>, Errno> {
    let (mut buffer, header_size) = (Vec::new(), first.header().len());
    buffer.try_reserve_exact(header_size + first.length()).map_err(|_| Errno::ENOMEM)?;
    buffer.resize(header_size + first.length(), 0);
    let length = device.receive(&mut buffer, Some(Duration::ZERO))?;
    // If it is longer now, another process took the message, and this is the next.
    let length = length.filter(|&length| length <= first.length());
    Ok(length.map(|length| Received::with_segments(buffer, header_size, length)))
}
