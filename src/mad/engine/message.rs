//! A MAD with the driver's header, on its way out or in.

use std::ffi::c_int;

use crate::capi::abi::IB_MAD_SIZE;
use crate::capi::abi::umad_header::{FULL_SIZE, Header};
use crate::mad::{method, packet};
use crate::sys::memory::header_of;
use crate::wire::class;
use crate::wire::field::Field::*;
use crate::wire::place::copy_prefix;

/// What pairs a reply with its request: the class, and the half of the TID that the kernel keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(u64);

#[derive(Clone)]
pub struct Message {
    /// The MAD always starts at `FULL_SIZE`. A shorter header leaves a gap at the start.
    bytes: [u8; FULL_SIZE + IB_MAD_SIZE],
    header_size: usize,
    /// The MAD's length as received. Beyond it, `mad()` holds zeros.
    length: usize,
    /// The header and all segments of a message that is longer than one MAD.
    long: Vec<u8>,
}

impl Message {
    #[inline]
    pub fn new(header_size: usize) -> Self {
        let bytes = [0; FULL_SIZE + IB_MAD_SIZE];
        Self {
            bytes,
            header_size: header_size.min(FULL_SIZE),
            length: IB_MAD_SIZE,
            long: Vec::new(),
        }
    }

    #[inline]
    pub fn header_size(&self) -> usize {
        self.header_size
    }

    /// The header and one MAD, as libibumad takes them.
    #[inline]
    pub fn buffer(&self) -> &[u8] {
        self.bytes.get(FULL_SIZE - self.header_size..).unwrap_or_default()
    }

    #[inline]
    pub fn buffer_mut(&mut self) -> &mut [u8] {
        self.bytes.get_mut(FULL_SIZE - self.header_size..).unwrap_or_default()
    }

    /// The first `IB_MAD_SIZE` bytes.
    #[inline]
    pub fn mad(&self) -> &[u8] {
        &self.bytes[FULL_SIZE..]
    }

    #[inline]
    pub fn mad_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[FULL_SIZE..]
    }

    /// Exactly what was received, without the header.
    pub fn whole(&self) -> &[u8] {
        let start = self.long.get(self.header_size..).unwrap_or(self.mad());
        start.get(..self.length).unwrap_or(start)
    }

    #[inline]
    pub fn length(&self) -> usize {
        self.length
    }

    /// Notes that `length` bytes of MAD were received into the buffer.
    #[inline]
    pub(super) fn set_length(&mut self, length: usize) {
        self.length = length;
        self.long = Vec::new();
        if length < IB_MAD_SIZE {
            self.mad_mut().get_mut(length..).unwrap_or_default().fill(0);
        }
    }

    pub(super) fn set_long(&mut self, buffer: Vec<u8>, length: usize) {
        copy_prefix(self.buffer_mut(), &buffer);
        self.set_length(length);
        self.long = buffer;
    }

    pub(super) fn renew_tid(&mut self) {
        IB_MAD_TRID_F.set64(self.mad_mut(), packet::new_tid().into());
    }

    pub(super) fn clear_header(&mut self) {
        self.bytes[..FULL_SIZE].fill(0);
    }

    #[inline]
    pub fn class(&self) -> u8 {
        IB_MAD_MGMTCLASS_F.get(self.mad()) as u8
    }

    /// With the response bit.
    #[inline]
    pub fn method(&self) -> c_int {
        self.bytes[FULL_SIZE + 3].into()
    }

    /// Without the top bit, which is the direction in a directed SMP.
    #[inline]
    pub fn status(&self) -> u16 {
        IB_DRSMP_STATUS_F.get(self.mad()) as u16
    }

    #[inline]
    pub fn key(&self) -> Key {
        Key(u64::from(self.class()) << 32 | IB_MAD_TRID_F.get64(self.mad()) & 0xffff_ffff)
    }

    /// Whether this is the driver's notice that a send went unanswered. Old kernels mark a
    /// reply that they had to cut with ENOMEM.
    #[inline]
    pub fn is_notice(&self) -> bool {
        let status = header_of(self.buffer()).map_or(0, |header: &Header| header.status);
        !matches!(status, 0 | libc::ENOMEM)
    }

    /// Whether this ends a transaction, as opposed to starting one.
    #[inline]
    pub fn is_answer(&self) -> bool {
        let is_baseboard_response =
            || self.class() == class::BASEBOARD && IB_MAD_ATTRMOD_F.get(self.mad()) & 1 != 0;
        self.method() & method::RESPONSE != 0
            || self.method() == method::TRAP_REPRESS
            || self.is_notice()
            || (self.method() == method::SEND && is_baseboard_response())
    }
}
