//! The counters, and their values for one port.

use std::fmt;

macro_rules! counters {
    ($(#[doc = $doc:literal] $variant:ident = $name:literal;)*) => {
        /// Something that a port counts. Its name stays the same in every release.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Counter { $(#[doc = $doc] $variant,)* }

        impl Counter {
            /// Every counter.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The name and a NUL, so that the C face can hand out the same string.
            #[cfg(feature = "mad")]
            pub(crate) fn terminated_name(self) -> &'static str {
                match self { $(Self::$variant => concat!($name, "\0"),)* }
            }

            /// The name, such as `symbol_errors`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

// The order gives C its numbers, so a new counter goes last.
counters! {
    /// Octets sent.
    XmitBytes = "xmit_bytes";
    /// Octets received.
    RcvBytes = "rcv_bytes";
    /// Packets sent.
    XmitPackets = "xmit_packets";
    /// Packets received.
    RcvPackets = "rcv_packets";
    /// Unicast packets sent.
    UnicastXmitPackets = "unicast_xmit_packets";
    /// Unicast packets received.
    UnicastRcvPackets = "unicast_rcv_packets";
    /// Multicast packets sent.
    MulticastXmitPackets = "multicast_xmit_packets";
    /// Multicast packets received.
    MulticastRcvPackets = "multicast_rcv_packets";
    /// Minor errors on a lane.
    SymbolErrors = "symbol_errors";
    /// Times that the link recovered from errors.
    LinkRecoveries = "link_recoveries";
    /// Times that the link failed to recover, and went down.
    LinkDowned = "link_downed";
    /// Packets received with an error.
    RcvErrors = "rcv_errors";
    /// Packets received that an earlier hop had marked as bad.
    RcvRemotePhysicalErrors = "rcv_remote_physical_errors";
    /// Packets that the switch could not forward.
    RcvSwitchRelayErrors = "rcv_switch_relay_errors";
    /// Packets not sent, because the port was down or congested.
    XmitDiscards = "xmit_discards";
    /// Packets not sent, because of their partition or kind.
    XmitConstraintErrors = "xmit_constraint_errors";
    /// Packets received and dropped, because of their partition or kind.
    RcvConstraintErrors = "rcv_constraint_errors";
    /// Times that physical errors exceeded their threshold.
    LinkIntegrityErrors = "link_integrity_errors";
    /// Times that the receive buffer overran for too long.
    BufferOverruns = "buffer_overruns";
    /// SMPs dropped for lack of room.
    Vl15Dropped = "vl15_dropped";
    /// Ticks in which the port had data and could not send it.
    XmitWaitTicks = "xmit_wait_ticks";
    /// Other management packets dropped for lack of room.
    Qp1Dropped = "qp1_dropped";
    /// A detail of discards: the port was not active.
    InactiveDiscards = "inactive_discards";
    /// A detail of discards: the packet was longer than the neighbour's MTU.
    NeighborMtuDiscards = "neighbor_mtu_discards";
    /// A detail of discards: the packet was in the switch for too long.
    SwitchLifetimeDiscards = "switch_lifetime_discards";
    /// A detail of discards: the packet was at the head of its queue for too long.
    HeadOfQueueDiscards = "head_of_queue_discards";
    /// A detail of receive errors: a physical error, such as a wrong CRC.
    LocalPhysicalErrors = "local_physical_errors";
    /// A detail of receive errors: a malformed packet.
    MalformedPacketErrors = "malformed_packet_errors";
    /// A detail of receive errors: the buffer overran.
    BufferOverrunErrors = "buffer_overrun_errors";
    /// A detail of receive errors: the switch had no route for the LID.
    DlidMappingErrors = "dlid_mapping_errors";
    /// A detail of receive errors: the switch had no VL for the service level.
    VlMappingErrors = "vl_mapping_errors";
    /// A detail of receive errors: the packet would have left by the port that it came in on.
    LoopingErrors = "looping_errors";
}

impl Counter {
    /// Whether it counts errors or discards, as opposed to traffic or waiting.
    pub fn is_error(self) -> bool {
        self >= Self::SymbolErrors && self != Self::XmitWaitTicks
    }
}

impl fmt::Display for Counter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

/// The counters that a port has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CounterValues {
    pub values: [u64; Counter::ALL.len()],
    /// A bit for each counter, by its number.
    pub present: u64,
    pub saturated: u64,
}

impl CounterValues {
    pub(crate) fn get(&self, counter: Counter) -> Option<u64> {
        self.values
            .get(counter as usize)
            .copied()
            .filter(|_| self.present >> counter as u32 & 1 != 0)
    }

    pub(crate) fn is_saturated(&self, counter: Counter) -> bool {
        self.saturated >> counter as u32 & 1 != 0
    }

    pub(super) fn set(&mut self, counter: Counter, value: u64, is_saturated: bool) {
        if let Some(place) = self.values.get_mut(counter as usize) {
            *place = value;
            self.present |= 1 << counter as u32;
            self.saturated |= u64::from(is_saturated) << counter as u32;
        }
    }
}
