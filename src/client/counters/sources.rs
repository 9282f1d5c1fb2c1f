//! Which attribute has each counter, given what a node supports.

use super::counter::Counter::{self, *};
use super::counter::CounterValues;
use crate::wire::attribute::Layout;
use crate::wire::attribute::{
    ClassPortInfo, PortCounters, PortCountersExtended, PortRcvErrorDetails, PortXmitDiscardDetails,
};
use crate::wire::field::*;

// Bits of ClassPortInfo's CapabilityMask.
const EXTENDED_WIDTH: u16 = 1 << 9;
const EXTENDED_WIDTH_WITHOUT_CASTS: u16 = 1 << 10;
const XMIT_WAIT: u16 = 1 << 12;
const QP1_DROPPED: u16 = 1 << 15;
// A bit of its CapabilityMask2.
const EXTENDED_ERRORS: u32 = 1 << 1;

const OCTETS_IN_A_UNIT: u64 = 4;

/// An attribute that holds counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Extended,
    Basic,
    DiscardDetails,
    ErrorDetails,
}

/// A counter, its field, and the bit that selects it for a reset. CounterSelect2 starts at bit 16.
type Row = (Counter, Field, u32);

const EXTENDED: &[Row] = &[
    (XmitBytes, IB_PC_EXT_XMT_BYTES_F, 0),
    (RcvBytes, IB_PC_EXT_RCV_BYTES_F, 1),
    (XmitPackets, IB_PC_EXT_XMT_PKTS_F, 2),
    (RcvPackets, IB_PC_EXT_RCV_PKTS_F, 3),
    (UnicastXmitPackets, IB_PC_EXT_XMT_UPKTS_F, 4),
    (UnicastRcvPackets, IB_PC_EXT_RCV_UPKTS_F, 5),
    (MulticastXmitPackets, IB_PC_EXT_XMT_MPKTS_F, 6),
    (MulticastRcvPackets, IB_PC_EXT_RCV_MPKTS_F, 7),
    (SymbolErrors, IB_PC_EXT_ERR_SYM_F, 16),
    (LinkRecoveries, IB_PC_EXT_LINK_RECOVERS_F, 17),
    (LinkDowned, IB_PC_EXT_LINK_DOWNED_F, 18),
    (RcvErrors, IB_PC_EXT_ERR_RCV_F, 19),
    (RcvRemotePhysicalErrors, IB_PC_EXT_ERR_PHYSRCV_F, 20),
    (RcvSwitchRelayErrors, IB_PC_EXT_ERR_SWITCH_REL_F, 21),
    (XmitDiscards, IB_PC_EXT_XMT_DISCARDS_F, 22),
    (XmitConstraintErrors, IB_PC_EXT_ERR_XMTCONSTR_F, 23),
    (RcvConstraintErrors, IB_PC_EXT_ERR_RCVCONSTR_F, 24),
    (LinkIntegrityErrors, IB_PC_EXT_ERR_LOCALINTEG_F, 25),
    (BufferOverruns, IB_PC_EXT_ERR_EXCESS_OVR_F, 26),
    (Vl15Dropped, IB_PC_EXT_VL15_DROPPED_F, 27),
    (XmitWaitTicks, IB_PC_EXT_XMT_WAIT_F, 28),
    (Qp1Dropped, IB_PC_EXT_QP1_DROP_F, 29),
];

const BASIC: &[Row] = &[
    (SymbolErrors, IB_PC_ERR_SYM_F, 0),
    (LinkRecoveries, IB_PC_LINK_RECOVERS_F, 1),
    (LinkDowned, IB_PC_LINK_DOWNED_F, 2),
    (RcvErrors, IB_PC_ERR_RCV_F, 3),
    (RcvRemotePhysicalErrors, IB_PC_ERR_PHYSRCV_F, 4),
    (RcvSwitchRelayErrors, IB_PC_ERR_SWITCH_REL_F, 5),
    (XmitDiscards, IB_PC_XMT_DISCARDS_F, 6),
    (XmitConstraintErrors, IB_PC_ERR_XMTCONSTR_F, 7),
    (RcvConstraintErrors, IB_PC_ERR_RCVCONSTR_F, 8),
    (LinkIntegrityErrors, IB_PC_ERR_LOCALINTEG_F, 9),
    (BufferOverruns, IB_PC_ERR_EXCESS_OVR_F, 10),
    (Vl15Dropped, IB_PC_VL15_DROPPED_F, 11),
    (XmitBytes, IB_PC_XMT_BYTES_F, 12),
    (RcvBytes, IB_PC_RCV_BYTES_F, 13),
    (XmitPackets, IB_PC_XMT_PKTS_F, 14),
    (RcvPackets, IB_PC_RCV_PKTS_F, 15),
    (XmitWaitTicks, IB_PC_XMT_WAIT_F, 16),
    (Qp1Dropped, IB_PC_QP1_DROP_F, 17),
];

const DISCARD_DETAILS: &[Row] = &[
    (InactiveDiscards, IB_PC_XMT_INACT_DISC_F, 0),
    (NeighborMtuDiscards, IB_PC_XMT_NEIGH_MTU_DISC_F, 1),
    (SwitchLifetimeDiscards, IB_PC_XMT_SW_LIFE_DISC_F, 2),
    (HeadOfQueueDiscards, IB_PC_XMT_SW_HOL_DISC_F, 3),
];

const ERROR_DETAILS: &[Row] = &[
    (LocalPhysicalErrors, IB_PC_RCV_LOCAL_PHY_ERR_F, 0),
    (MalformedPacketErrors, IB_PC_RCV_MALFORMED_PKT_ERR_F, 1),
    (BufferOverrunErrors, IB_PC_RCV_BUF_OVR_ERR_F, 2),
    (DlidMappingErrors, IB_PC_RCV_DLID_MAP_ERR_F, 3),
    (VlMappingErrors, IB_PC_RCV_VL_MAP_ERR_F, 4),
    (LoopingErrors, IB_PC_RCV_LOOPING_ERR_F, 5),
];

impl Source {
    pub(super) const ALL: [Self; 4] =
        [Self::Extended, Self::Basic, Self::DiscardDetails, Self::ErrorDetails];

    pub(super) fn attribute(self) -> u16 {
        match self {
            Self::Extended => PortCountersExtended::ID,
            Self::Basic => PortCounters::ID,
            Self::DiscardDetails => PortXmitDiscardDetails::ID,
            Self::ErrorDetails => PortRcvErrorDetails::ID,
        }
    }

    fn rows(self) -> &'static [Row] {
        match self {
            Self::Extended => EXTENDED,
            Self::Basic => BASIC,
            Self::DiscardDetails => DISCARD_DETAILS,
            Self::ErrorDetails => ERROR_DETAILS,
        }
    }

    /// Writes CounterSelect and CounterSelect2 into the data of a Set.
    pub(super) fn select(self, data: &mut [u8], selection: u32) {
        let selection = u64::from(selection);
        IB_PC_COUNTER_SELECT_F.write(data, selection);
        match self {
            Self::Extended => IB_PC_EXT_COUNTER_SELECT2_F.write(data, selection >> 16),
            Self::Basic => IB_PC_COUNTER_SELECT2_F.write(data, selection >> 16),
            Self::DiscardDetails | Self::ErrorDetails => {}
        }
    }
}

/// What a node's performance agent supports. The default is what every agent does.
#[derive(Clone, Copy, Default)]
pub(super) struct Capabilities {
    mask: u16,
    mask2: u32,
}

impl Capabilities {
    pub(super) fn new(info: &ClassPortInfo) -> Self {
        Self { mask: info.capability_mask(), mask2: info.capability_mask2() }
    }

    /// For a port that refuses PortCountersExtended, although its node claims to have it.
    pub(super) fn without_extended(self) -> Self {
        Self { mask: self.mask & !(EXTENDED_WIDTH | EXTENDED_WIDTH_WITHOUT_CASTS), mask2: 0 }
    }

    fn has(self, counter: Counter) -> bool {
        match counter {
            XmitWaitTicks => self.mask & XMIT_WAIT != 0,
            Qp1Dropped => self.mask & QP1_DROPPED != 0,
            _ => true,
        }
    }

    fn is_extended(self, counter: Counter) -> bool {
        let has_traffic = self.mask & (EXTENDED_WIDTH | EXTENDED_WIDTH_WITHOUT_CASTS) != 0;
        match counter {
            XmitBytes | RcvBytes | XmitPackets | RcvPackets => has_traffic,
            UnicastXmitPackets | UnicastRcvPackets | MulticastXmitPackets | MulticastRcvPackets => {
                self.mask & EXTENDED_WIDTH != 0
            }
            _ => self.mask2 & EXTENDED_ERRORS != 0,
        }
    }

    /// The counters for which `source` is the widest attribute.
    fn rows(self, source: Source) -> impl Iterator<Item = Row> {
        source.rows().iter().copied().filter(move |&(counter, ..)| match source {
            Source::Extended => self.has(counter) && self.is_extended(counter),
            Source::Basic => self.has(counter) && !self.is_extended(counter),
            Source::DiscardDetails | Source::ErrorDetails => true,
        })
    }

    pub(super) fn needs(self, source: Source) -> bool {
        self.rows(source).next().is_some()
    }

    /// Takes the counters from a reply's data, and returns the bits that select them for a reset.
    pub(super) fn read(self, source: Source, data: &[u8], values: &mut CounterValues) -> u32 {
        self.rows(source).fold(0, |selection, (counter, field, bit)| {
            let (count, highest) = (field.read(data), u64::MAX >> (64 - field.bits()));
            let unit = if matches!(counter, XmitBytes | RcvBytes) { OCTETS_IN_A_UNIT } else { 1 };
            let value = count.saturating_mul(unit);
            values.set(counter, value, count == highest || value == u64::MAX);
            selection | 1 << bit
        })
    }
}
