//! The numbers and wire format of multicast membership (`umad_sa_mcm.h`).

use super::{Be16, Be32};

/// Bits of `comp_mask`, in host order, for the components of an `MCMemberRecord`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum McMemberComponent {
    UMAD_SA_MCM_COMP_MASK_MGID = 1 << 0,
    UMAD_SA_MCM_COMP_MASK_PORT_GID = 1 << 1,
    UMAD_SA_MCM_COMP_MASK_QKEY = 1 << 2,
    UMAD_SA_MCM_COMP_MASK_MLID = 1 << 3,
    UMAD_SA_MCM_COMP_MASK_MTU_SEL = 1 << 4,
    UMAD_SA_MCM_COMP_MASK_MTU = 1 << 5,
    UMAD_SA_MCM_COMP_MASK_TCLASS = 1 << 6,
    UMAD_SA_MCM_COMP_MASK_PKEY = 1 << 7,
    UMAD_SA_MCM_COMP_MASK_RATE_SEL = 1 << 8,
    UMAD_SA_MCM_COMP_MASK_RATE = 1 << 9,
    UMAD_SA_MCM_COMP_MASK_LIFE_TIME_SEL = 1 << 10,
    UMAD_SA_MCM_COMP_MASK_LIFE_TIME = 1 << 11,
    UMAD_SA_MCM_COMP_MASK_SL = 1 << 12,
    UMAD_SA_MCM_COMP_MASK_FLOW_LABEL = 1 << 13,
    UMAD_SA_MCM_COMP_MASK_HOP_LIMIT = 1 << 14,
    UMAD_SA_MCM_COMP_MASK_SCOPE = 1 << 15,
    UMAD_SA_MCM_COMP_MASK_JOIN_STATE = 1 << 16,
    UMAD_SA_MCM_COMP_MASK_PROXY_JOIN = 1 << 17,
}

/// Bits of the join state.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum McJoinState {
    UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER = 1 << 0,
    UMAD_SA_MCM_JOIN_STATE_NON_MEMBER = 1 << 1,
    UMAD_SA_MCM_JOIN_STATE_SEND_ONLY_NON_MEMBER = 1 << 2,
    UMAD_SA_MCM_JOIN_STATE_SEND_ONLY_FULL_MEMBER = 1 << 3,
}

/// How far a multicast GID reaches.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum McScope {
    UMAD_SA_MCM_ADDR_SCOPE_LINK_LOCAL = 0x2,
    UMAD_SA_MCM_ADDR_SCOPE_SITE_LOCAL = 0x5,
    UMAD_SA_MCM_ADDR_SCOPE_ORG_LOCAL = 0x8,
    UMAD_SA_MCM_ADDR_SCOPE_GLOBAL = 0xe,
}

/// One port's membership of one multicast group.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct umad_sa_mcmember_record {
    /// The group's GID.
    pub mgid: [u8; 16],
    /// The member's GID.
    pub portgid: [u8; 16],
    pub qkey: Be32,
    pub mlid: Be16,
    /// A selector (2 bits), then the value (6), as in `rate` and `pkt_life`.
    pub mtu: u8,
    pub tclass: u8,
    pub pkey: Be16,
    pub rate: u8,
    pub pkt_life: u8,
    /// The service level (4 bits), the flow label (20) and the hop limit (8).
    pub sl_flow_hop: Be32,
    /// The scope (4 bits), then the join state (4).
    pub scope_state: u8,
    /// The SA sets the top bit when another port made the join.
    pub proxy_join: u8,
    pub reserved: [u8; 2],
    /// Brings the size to a multiple of 8, as in a table.
    pub pad: [u8; 4],
}
