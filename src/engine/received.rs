//! A message as the driver delivers it.

use crate::sys::Errno;
use crate::wire::bytes::padded;
use crate::wire::packet::Mad;
use crate::wire::umad::{FULL_SIZE, Header};

/// A message from the driver: a MAD, or the notice that a send went unanswered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Received {
    header: [u8; FULL_SIZE],
    header_size: usize,
    /// The first segment, padded with zeros.
    pub mad: Mad,
    length: usize,
    /// The whole buffer of a message that is longer than one MAD.
    long: Vec<u8>,
}

impl Received {
    /// `buffer` starts with a header, and the message after it has `length` bytes. Of a long
    /// message, this keeps the first segment.
    pub(crate) fn new(buffer: &[u8], header_size: usize, length: usize) -> Box<Self> {
        let (head, body) = buffer.split_at(header_size.min(buffer.len()));
        let mad = Mad(padded(body.get(..length).unwrap_or(body)));
        Box::new(Self { header: padded(head), header_size, mad, length, long: Vec::new() })
    }

    /// As [`new`](Self::new), keeping every segment.
    pub(crate) fn with_segments(buffer: Vec<u8>, header_size: usize, length: usize) -> Box<Self> {
        let first = Self::new(&buffer, header_size, length);
        Box::new(Self { long: buffer, ..*first })
    }

    /// The driver's header.
    pub(crate) fn header(&self) -> &[u8] {
        self.header.get(..self.header_size).unwrap_or(&self.header)
    }

    /// The length of the message, without the driver's header.
    pub(crate) fn length(&self) -> usize {
        self.length
    }

    /// Exactly what was received, without the driver's header.
    pub(crate) fn bytes(&self) -> &[u8] {
        let start = self.long.get(self.header_size..).unwrap_or(&self.mad.0);
        start.get(..self.length).unwrap_or(start)
    }

    /// Whether this is the driver's notice of a timeout. Old kernels mark a reply that they had to
    /// cut with ENOMEM.
    pub(crate) fn is_notice(&self) -> bool {
        let status = Header::new(self.header()).map_or(0, |header| header.status());
        status != 0 && status != Errno::ENOMEM as u32
    }

    /// Whether this ends a transaction, as opposed to starting one.
    pub(crate) fn is_answer(&self) -> bool {
        self.mad.is_response() || self.is_notice()
    }
}
