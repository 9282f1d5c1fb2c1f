//! The numbers and wire format of subnet administration (`umad_sa.h`).

use super::umad_types::{umad_hdr, umad_rmpp_hdr};
use super::{Be16, Be64};

/// Where the selector starts in a rate, MTU or packet lifetime byte.
pub const UMAD_SA_SELECTOR_SHIFT: u8 = 6;
/// The bits of a selector, once shifted down.
pub const UMAD_SA_SELECTOR_MASK: u8 = 0x3;
/// The bits of the value in a rate, MTU or packet lifetime byte.
pub const UMAD_SA_RATE_MTU_PKT_LIFE_MASK: u8 = 0x3f;

/// The SA's class version, and the methods that only it has.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaMethod {
    UMAD_SA_CLASS_VERSION = 2,
    UMAD_SA_METHOD_GET_TABLE = 0x12,
    UMAD_SA_METHOD_GET_TABLE_RESP = 0x92,
    UMAD_SA_METHOD_DELETE = 0x15,
    UMAD_SA_METHOD_DELETE_RESP = 0x95,
    UMAD_SA_METHOD_GET_MULTI = 0x14,
    UMAD_SA_METHOD_GET_MULTI_RESP = 0x94,
    UMAD_SA_METHOD_GET_TRACE_TABLE = 0x13,
}

/// The SA's codes, in the high byte of a MAD's status.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaStatus {
    UMAD_SA_STATUS_SUCCESS = 0,
    UMAD_SA_STATUS_NO_RESOURCES = 1,
    UMAD_SA_STATUS_REQ_INVALID = 2,
    UMAD_SA_STATUS_NO_RECORDS = 3,
    UMAD_SA_STATUS_TOO_MANY_RECORDS = 4,
    UMAD_SA_STATUS_INVALID_GID = 5,
    UMAD_SA_STATUS_INSUF_COMPS = 6,
    UMAD_SA_STATUS_REQ_DENIED = 7,
    UMAD_SA_STATUS_PRI_SUGGESTED = 8,
}

/// The kinds of record.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaAttribute {
    UMAD_SA_ATTR_NODE_REC = 0x0011,
    UMAD_SA_ATTR_PORT_INFO_REC = 0x0012,
    UMAD_SA_ATTR_SLVL_REC = 0x0013,
    UMAD_SA_ATTR_SWITCH_INFO_REC = 0x0014,
    UMAD_SA_ATTR_LINEAR_FT_REC = 0x0015,
    UMAD_SA_ATTR_RANDOM_FT_REC = 0x0016,
    UMAD_SA_ATTR_MCAST_FT_REC = 0x0017,
    UMAD_SA_ATTR_SM_INFO_REC = 0x0018,
    UMAD_SA_ATTR_LINK_SPD_WIDTH_TABLE_REC = 0x0019,
    UMAD_SA_ATTR_LINK_REC = 0x0020,
    UMAD_SA_ATTR_GUID_INFO_REC = 0x0030,
    UMAD_SA_ATTR_SERVICE_REC = 0x0031,
    UMAD_SA_ATTR_PKEY_TABLE_REC = 0x0033,
    UMAD_SA_ATTR_PATH_REC = 0x0035,
    UMAD_SA_ATTR_VL_ARB_REC = 0x0036,
    UMAD_SA_ATTR_MCMEMBER_REC = 0x0038,
    UMAD_SA_ATTR_TRACE_REC = 0x0039,
    UMAD_SA_ATTR_MULTI_PATH_REC = 0x003a,
    UMAD_SA_ATTR_SERVICE_ASSOC_REC = 0x003b,
    UMAD_SA_ATTR_HIERARCHY_INFO_REC = 0x003c,
    UMAD_SA_ATTR_CABLE_INFO_REC = 0x003d,
    UMAD_SA_ATTR_PORT_INFO_EXT_REC = 0x003e,
    UMAD_SA_ATTR_INFORM_INFO_REC = 0x00f3,
}

/// Bytes of records in one MAD.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaDataLength {
    UMAD_LEN_SA_DATA = 200,
}

/// Bits of `CapabilityMask` in the SA's `ClassPortInfo`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaCapability {
    UMAD_SA_CAP_MASK_IS_SUBNET_OPT_REC_SUP = 1 << 8,
    UMAD_SA_CAP_MASK_IS_UD_MCAST_SUP = 1 << 9,
    UMAD_SA_CAP_MASK_IS_MULTIPATH_SUP = 1 << 10,
    UMAD_SA_CAP_MASK_IS_REINIT_SUP = 1 << 11,
    UMAD_SA_CAP_MASK_IS_GID_SCOPED_MULTIPATH_SUP = 1 << 12,
    UMAD_SA_CAP_MASK_IS_PORTINFO_CAP_MASK_MATCH_SUP = 1 << 13,
    UMAD_SA_CAP_MASK_IS_LINK_SPEED_WIDTH_PAIRS_REC_SUP = 1 << 14,
    UMAD_SA_CAP_MASK_IS_PA_SERVICES_SUP = 1 << 15,
}

/// Bits of `CapabilityMask2` in the SA's `ClassPortInfo`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaCapability2 {
    UMAD_SA_CAP_MASK2_IS_UNPATH_REPATH_SUP = 1 << 0,
    UMAD_SA_CAP_MASK2_IS_QOS_SUP = 1 << 1,
    UMAD_SA_CAP_MASK2_IS_REV_PATH_PKEY_MEM_BIT_SUP = 1 << 2,
    UMAD_SA_CAP_MASK2_IS_MCAST_TOP_SUP = 1 << 3,
    UMAD_SA_CAP_MASK2_IS_HIERARCHY_INFO_SUP = 1 << 4,
    UMAD_SA_CAP_MASK2_IS_ADDITIONAL_GUID_SUP = 1 << 5,
    UMAD_SA_CAP_MASK2_IS_FULL_PORTINFO_REC_SUP = 1 << 6,
    UMAD_SA_CAP_MASK2_IS_EXT_SPEEDS_SUP = 1 << 7,
    UMAD_SA_CAP_MASK2_IS_MCAST_SERVICE_REC_SUP = 1 << 8,
    UMAD_SA_CAP_MASK2_IS_CABLE_INFO_REC_SUP = 1 << 9,
    UMAD_SA_CAP_MASK2_IS_PORT_INFO_CAPMASK2_MATCH_SUP = 1 << 10,
    UMAD_SA_CAP_MASK2_IS_PORT_INFO_EXT_REC_SUP = 1 << 11,
}

/// How a query's rate, MTU or packet lifetime is compared with a record's.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaSelector {
    UMAD_SA_SELECTOR_GREATER_THAN = 0,
    UMAD_SA_SELECTOR_LESS_THAN = 1,
    UMAD_SA_SELECTOR_EXACTLY = 2,
    /// The best on offer: the largest rate or MTU, the smallest lifetime.
    UMAD_SA_SELECTOR_LARGEST_AVAIL = 3,
}

/// A subnet administration MAD.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct umad_sa_packet {
    pub mad_hdr: umad_hdr,
    pub rmpp_hdr: umad_rmpp_hdr,
    /// A big-endian 64-bit key, in bytes because its offset is no multiple of 8.
    pub sm_key: [u8; 8],
    /// The distance from one record to the next, in units of 8 bytes.
    pub attr_offset: Be16,
    pub reserved: Be16,
    /// Which components of the record in a query count.
    pub comp_mask: Be64,
    pub data: [u8; 200],
}
