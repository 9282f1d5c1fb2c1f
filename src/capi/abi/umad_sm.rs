//! The numbers and wire format of subnet management (`umad_sm.h`).

use super::{Be16, Be32, Be64};

/// The bit of a directed-route SMP's status that is set on the way back.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SmpDirection {
    UMAD_SMP_DIRECTION = 0x8000,
}

/// Subnet management attributes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SmAttribute {
    UMAD_SM_ATTR_NODE_DESC = 0x0010,
    UMAD_SM_ATTR_NODE_INFO = 0x0011,
    UMAD_SM_ATTR_SWITCH_INFO = 0x0012,
    UMAD_SM_ATTR_GUID_INFO = 0x0014,
    UMAD_SM_ATTR_PORT_INFO = 0x0015,
    UMAD_SM_ATTR_PKEY_TABLE = 0x0016,
    UMAD_SM_ATTR_SLVL_TABLE = 0x0017,
    UMAD_SM_ATTR_VL_ARB_TABLE = 0x0018,
    UMAD_SM_ATTR_LINEAR_FT = 0x0019,
    UMAD_SM_ATTR_RANDOM_FT = 0x001a,
    UMAD_SM_ATTR_MCAST_FT = 0x001b,
    UMAD_SM_ATTR_LINK_SPD_WIDTH_TABLE = 0x001c,
    UMAD_SM_ATTR_VENDOR_MADS_TABLE = 0x001d,
    UMAD_SM_ATTR_HIERARCHY_INFO = 0x001e,
    UMAD_SM_ATTR_SM_INFO = 0x0020,
    UMAD_SM_ATTR_VENDOR_DIAG = 0x0030,
    UMAD_SM_ATTR_LED_INFO = 0x0031,
    UMAD_SM_ATTR_CABLE_INFO = 0x0032,
    UMAD_SM_ATTR_PORT_INFO_EXT = 0x0033,
    /// A vendor attribute has all of these bits set.
    UMAD_SM_ATTR_VENDOR_MASK = 0xff00,
    UMAD_SM_ATTR_MLNX_EXT_PORT_INFO = 0xff90,
}

/// Trap numbers in a generic Notice.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SmTrap {
    UMAD_SM_GID_IN_SERVICE_TRAP = 64,
    UMAD_SM_GID_OUT_OF_SERVICE_TRAP = 65,
    UMAD_SM_MGID_CREATED_TRAP = 66,
    UMAD_SM_MGID_DESTROYED_TRAP = 67,
    UMAD_SM_UNPATH_TRAP = 68,
    UMAD_SM_REPATH_TRAP = 69,
    UMAD_SM_LINK_STATE_CHANGED_TRAP = 128,
    UMAD_SM_LINK_INTEGRITY_THRESHOLD_TRAP = 129,
    UMAD_SM_BUFFER_OVERRUN_THRESHOLD_TRAP = 130,
    UMAD_SM_WATCHDOG_TIMER_EXPIRED_TRAP = 131,
    UMAD_SM_LOCAL_CHANGES_TRAP = 144,
    UMAD_SM_SYS_IMG_GUID_CHANGED_TRAP = 145,
    UMAD_SM_BAD_MKEY_TRAP = 256,
    UMAD_SM_BAD_PKEY_TRAP = 257,
    UMAD_SM_BAD_QKEY_TRAP = 258,
    UMAD_SM_BAD_SWITCH_PKEY_TRAP = 259,
}

/// Bytes in an SMP's attribute, and in each of its two paths.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SmpLength {
    UMAD_LEN_SMP_DATA = 64,
}

/// A subnet management packet. The hops, `dr_` LIDs and paths serve directed routes alone.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct umad_smp {
    pub base_version: u8,
    pub mgmt_class: u8,
    pub class_version: u8,
    pub method: u8,
    pub status: Be16,
    pub hop_ptr: u8,
    pub hop_cnt: u8,
    pub tid: Be64,
    pub attr_id: Be16,
    pub resv: Be16,
    pub attr_mod: Be32,
    pub mkey: Be64,
    pub dr_slid: Be16,
    pub dr_dlid: Be16,
    pub reserved: [u8; 28],
    pub data: [u8; 64],
    /// The port by which to leave each node, from entry 1 on.
    pub initial_path: [u8; 64],
    /// The port by which the packet entered each node.
    pub return_path: [u8; 64],
}
