//! A received MAD with its sender, as the Rust API returns it.

use std::fmt;

use crate::engine::Received;
use crate::wire::packet::MAD_SIZE;
use crate::wire::umad::{Address, DEFAULT_QKEY, Header};
use crate::wire::{Destination, Mad, class};

/// A reply or a request, as it has come from another port.
#[derive(Clone, PartialEq, Eq)]
pub struct Message {
    pub(super) mad: Box<Mad>,
    /// The whole message, unless it is exactly one MAD.
    pub(super) other_length: Option<Vec<u8>>,
    /// Where an answer goes.
    pub(super) sender: Address,
    pub(super) was_redirected: bool,
}

impl Message {
    pub(super) fn new(received: &Received) -> Self {
        let from = Header::new(received.header()).map(|one| one.address()).unwrap_or_default();
        // The driver reports no Q_Key that could be echoed.
        let (qp, qkey) = if class::is_smp(received.mad.class()) {
            (0, 0)
        } else {
            (from.qp.max(1), DEFAULT_QKEY)
        };
        Self {
            mad: Box::new(received.mad.clone()),
            other_length: (received.length() != MAD_SIZE).then(|| received.bytes().to_vec()),
            sender: Address { qp, qkey, ..from },
            was_redirected: false,
        }
    }

    /// The MAD. Of a longer message this is the start, and a shorter one is padded with zeros.
    pub fn mad(&self) -> &Mad {
        &self.mad
    }

    /// Exactly what has come. In a class with RMPP, the kernel has joined the segments' data.
    pub fn bytes(&self) -> &[u8] {
        self.other_length.as_deref().unwrap_or(&self.mad.0)
    }

    /// Whether the request was redirected, so that the next can go to the [`sender`](Self::sender)
    /// at once.
    pub fn was_redirected(&self) -> bool {
        self.was_redirected
    }

    /// The port that has sent it.
    pub fn sender(&self) -> Destination {
        Destination::of(&self.mad, &self.sender)
    }
}

/// It shows the MAD, which hides its keys, and not the bare bytes.
impl fmt::Debug for Message {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Message")
            .field("sender", &self.sender())
            .field("length", &self.bytes().len())
            .field("mad", &self.mad)
            .finish_non_exhaustive()
    }
}
