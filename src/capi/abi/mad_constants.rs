//! The numbers of `mad.h`: sizes, offsets, classes, methods and attribute ids.

use std::ffi::c_int;

/// The bits of a call's `mgtclass` that give the version of its structure.
pub const IB_MAD_RPC_VERSION_MASK: c_int = 0x0f00;
/// Set in `mgtclass` when the call is an `ib_rpc_v1_t`, which has an `error` member.
pub const IB_MAD_RPC_VERSION1: c_int = 1 << 8;

/// Entries in a directed route. Entry 0 is not a hop.
pub const IB_SUBNET_PATH_HOPS_MAX: usize = 64;
/// The link-local GID prefix.
pub const IB_DEFAULT_SUBN_PREFIX: u64 = 0xfe80_0000_0000_0000;
/// The `Q_Key` of queue pair 1, which carries every class but subnet management.
pub const IB_DEFAULT_QP1_QKEY: u32 = 0x8001_0000;

/// Bytes in one management datagram (MAD).
pub const IB_MAD_SIZE: usize = 256;
/// Where the attribute starts in a subnet management packet (SMP).
pub const IB_SMP_DATA_OFFS: usize = 64;
/// Bytes in an SMP's attribute.
pub const IB_SMP_DATA_SIZE: usize = 64;
/// Where the data starts in the vendor classes 0x09 to 0x0f.
pub const IB_VENDOR_RANGE1_DATA_OFFS: usize = 24;
/// Bytes of data in the vendor classes 0x09 to 0x0f.
pub const IB_VENDOR_RANGE1_DATA_SIZE: usize = IB_MAD_SIZE - IB_VENDOR_RANGE1_DATA_OFFS;
/// Where the data starts in the vendor classes 0x30 to 0x4f.
pub const IB_VENDOR_RANGE2_DATA_OFFS: usize = 40;
/// Bytes of data in the vendor classes 0x30 to 0x4f.
pub const IB_VENDOR_RANGE2_DATA_SIZE: usize = IB_MAD_SIZE - IB_VENDOR_RANGE2_DATA_OFFS;
/// Where the records start in a subnet administration (SA) MAD.
pub const IB_SA_DATA_OFFS: usize = 56;
/// Bytes of records in one SA MAD.
pub const IB_SA_DATA_SIZE: usize = 200;
/// Where the attribute starts in a performance management MAD.
pub const IB_PC_DATA_OFFS: usize = 64;
/// Bytes in a performance management attribute.
pub const IB_PC_DATA_SZ: usize = IB_MAD_SIZE - IB_PC_DATA_OFFS;
/// Bytes that hold an `MCMemberRecord`.
pub const IB_SA_MCM_RECSZ: usize = 53;
/// Bytes in a `PathRecord`.
pub const IB_SA_PR_RECSZ: usize = 64;
/// Bytes in a `NodeRecord`.
pub const IB_SA_NR_RECSZ: usize = 108;
/// Bytes in a `GUIDInfoRecord`.
pub const IB_SA_GIR_RECSZ: usize = 72;
/// Where the attribute starts in a baseboard management MAD.
pub const IB_BM_DATA_OFFS: usize = 64;
/// Bytes in a baseboard management attribute.
pub const IB_BM_DATA_SZ: usize = IB_MAD_SIZE - IB_BM_DATA_OFFS;
/// Where the `B_Key` starts in a baseboard management MAD.
pub const IB_BM_BKEY_OFFS: usize = 24;
/// Bytes from the `B_Key` to the end of the MAD.
pub const IB_BM_BKEY_AND_DATA_SZ: usize = IB_MAD_SIZE - IB_BM_BKEY_OFFS;
/// Where the attribute starts in a congestion control MAD.
pub const IB_CC_DATA_OFFS: usize = 64;
/// Bytes in a congestion control attribute.
pub const IB_CC_DATA_SZ: usize = IB_MAD_SIZE - IB_CC_DATA_OFFS;
/// Where `CongestionLog` starts, ahead of the other attributes of its class.
pub const IB_CC_LOG_DATA_OFFS: usize = 32;
/// Bytes in `CongestionLog`.
pub const IB_CC_LOG_DATA_SZ: usize = IB_MAD_SIZE - IB_CC_LOG_DATA_OFFS;

/// The vendor class that `ibping` speaks.
pub const IB_VENDOR_OPENIB_PING_CLASS: c_int = 0x32;
/// The vendor class that `ibsysstat` speaks.
pub const IB_VENDOR_OPENIB_SYSSTAT_CLASS: c_int = 0x33;
/// The OUI that those two classes carry.
pub const IB_OPENIB_OUI: u32 = 0x00_1405;

/// The lowest unicast LID.
pub const IB_MIN_UCAST_LID: c_int = 1;
/// The highest unicast LID.
pub const IB_MAX_UCAST_LID: c_int = 0xbfff;
/// The lowest multicast LID.
pub const IB_MIN_MCAST_LID: c_int = 0xc000;
/// The highest multicast LID. The next, 0xffff, is the permissive LID.
pub const IB_MAX_MCAST_LID: c_int = 0xfffe;

/// How often a request is sent by default, the first try included.
pub const MAD_DEF_RETRIES: c_int = 3;
/// How long each try waits by default, in milliseconds.
pub const MAD_DEF_TIMEOUT_MS: c_int = 1000;

/// The room for a field's label, and the width to which dumps pad it.
pub const IB_FIELD_NAME_LEN: usize = 32;

/// Management classes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MAD_CLASSES {
    /// Subnet management, routed by LID.
    IB_SMI_CLASS = 0x01,
    /// Subnet management, by directed route.
    IB_SMI_DIRECT_CLASS = 0x81,
    /// Subnet administration.
    IB_SA_CLASS = 0x03,
    /// Performance management.
    IB_PERFORMANCE_CLASS = 0x04,
    /// Baseboard management.
    IB_BOARD_MGMT_CLASS = 0x05,
    /// Device management.
    IB_DEVICE_MGMT_CLASS = 0x06,
    /// Communication management.
    IB_CM_CLASS = 0x07,
    /// SNMP tunnelling.
    IB_SNMP_CLASS = 0x08,
    /// The first vendor class without an OUI.
    IB_VENDOR_RANGE1_START_CLASS = 0x09,
    /// The last vendor class without an OUI.
    IB_VENDOR_RANGE1_END_CLASS = 0x0f,
    /// Congestion control.
    IB_CC_CLASS = 0x21,
    /// The first vendor class with an OUI and RMPP.
    IB_VENDOR_RANGE2_START_CLASS = 0x30,
    /// The last vendor class with an OUI and RMPP.
    IB_VENDOR_RANGE2_END_CLASS = 0x4f,
}

/// Methods. Those from 0x12 to 0x15, and their responses, belong to the SA.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MAD_METHODS {
    IB_MAD_METHOD_GET = 0x01,
    IB_MAD_METHOD_SET = 0x02,
    /// Answers a Set as well as a Get.
    IB_MAD_METHOD_GET_RESPONSE = 0x81,
    IB_MAD_METHOD_SEND = 0x03,
    IB_MAD_METHOD_TRAP = 0x05,
    IB_MAD_METHOD_TRAP_REPRESS = 0x07,
    IB_MAD_METHOD_REPORT = 0x06,
    IB_MAD_METHOD_REPORT_RESPONSE = 0x86,
    IB_MAD_METHOD_GET_TABLE = 0x12,
    IB_MAD_METHOD_GET_TABLE_RESPONSE = 0x92,
    IB_MAD_METHOD_GET_TRACE_TABLE = 0x13,
    IB_MAD_METHOD_GET_TRACE_TABLE_RESPONSE = 0x93,
    IB_MAD_METHOD_GETMULTI = 0x14,
    IB_MAD_METHOD_GETMULTI_RESPONSE = 0x94,
    IB_MAD_METHOD_DELETE = 0x15,
    IB_MAD_METHOD_DELETE_RESPONSE = 0x95,
    /// The bit that makes a method a response.
    IB_MAD_RESPONSE = 0x80,
}

/// Attributes that several classes share.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MAD_ATTR_ID {
    CLASS_PORT_INFO = 0x01,
    NOTICE = 0x02,
    INFORM_INFO = 0x03,
}

/// The low byte of a MAD's status: two flags, and a code in bits 2 to 4.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MAD_STATUS {
    IB_MAD_STS_OK = 0,
    /// The request was dropped; it may be sent again.
    IB_MAD_STS_BUSY = 1 << 0,
    /// The reply is a `ClassPortInfo` that says whom to ask.
    IB_MAD_STS_REDIRECT = 1 << 1,
    /// The base version, class or class version is not supported.
    IB_MAD_STS_BAD_BASE_VER_OR_CLASS = 1 << 2,
    IB_MAD_STS_METHOD_NOT_SUPPORTED = 2 << 2,
    /// The method is not supported with this attribute.
    IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED = 3 << 2,
    /// The attribute or its modifier holds an invalid value.
    IB_MAD_STS_INV_ATTR_VALUE = 7 << 2,
}

/// Subnet management attributes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SMI_ATTR_ID {
    IB_ATTR_NODE_DESC = 0x10,
    IB_ATTR_NODE_INFO = 0x11,
    IB_ATTR_SWITCH_INFO = 0x12,
    IB_ATTR_GUID_INFO = 0x14,
    IB_ATTR_PORT_INFO = 0x15,
    IB_ATTR_PKEY_TBL = 0x16,
    IB_ATTR_SLVL_TABLE = 0x17,
    IB_ATTR_VL_ARBITRATION = 0x18,
    IB_ATTR_LINEARFORWTBL = 0x19,
    IB_ATTR_MULTICASTFORWTBL = 0x1b,
    IB_ATTR_LINKSPEEDWIDTHPAIRSTBL = 0x1c,
    IB_ATTR_VENDORMADSTBL = 0x1d,
    IB_ATTR_SMINFO = 0x20,
    IB_ATTR_PORT_INFO_EXT = 0x33,
    /// One past the standard attributes above.
    IB_ATTR_LAST,
    /// A vendor attribute of Mellanox devices.
    IB_ATTR_MLNX_EXT_PORT_INFO = 0xff90,
}

/// Subnet administration attributes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SA_ATTR_ID {
    IB_SA_ATTR_NOTICE = 0x02,
    IB_SA_ATTR_INFORMINFO = 0x03,
    IB_SA_ATTR_NODERECORD = 0x11,
    IB_SA_ATTR_PORTINFORECORD = 0x12,
    IB_SA_ATTR_SL2VLTABLERECORD = 0x13,
    IB_SA_ATTR_SWITCHINFORECORD = 0x14,
    IB_SA_ATTR_LFTRECORD = 0x15,
    IB_SA_ATTR_RFTRECORD = 0x16,
    IB_SA_ATTR_MFTRECORD = 0x17,
    IB_SA_ATTR_SMINFORECORD = 0x18,
    IB_SA_ATTR_LINKRECORD = 0x20,
    IB_SA_ATTR_GUIDINFORECORD = 0x30,
    IB_SA_ATTR_SERVICERECORD = 0x31,
    IB_SA_ATTR_PKEYTABLERECORD = 0x33,
    IB_SA_ATTR_PATHRECORD = 0x35,
    IB_SA_ATTR_VLARBTABLERECORD = 0x36,
    IB_SA_ATTR_MCRECORD = 0x38,
    IB_SA_ATTR_MULTIPATH = 0x3a,
    IB_SA_ATTR_INFORMINFORECORD = 0xf3,
    IB_SA_ATTR_LAST,
}

/// Performance management attributes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GSI_ATTR_ID {
    IB_GSI_PORT_SAMPLES_CONTROL = 0x10,
    IB_GSI_PORT_SAMPLES_RESULT = 0x11,
    /// Error and traffic counters of up to 32 bits, which stop at their maximum.
    IB_GSI_PORT_COUNTERS = 0x12,
    IB_GSI_PORT_RCV_ERROR_DETAILS = 0x15,
    IB_GSI_PORT_XMIT_DISCARD_DETAILS = 0x16,
    IB_GSI_PORT_PORT_OP_RCV_COUNTERS = 0x17,
    IB_GSI_PORT_PORT_FLOW_CTL_COUNTERS = 0x18,
    IB_GSI_PORT_PORT_VL_OP_PACKETS = 0x19,
    IB_GSI_PORT_PORT_VL_OP_DATA = 0x1a,
    IB_GSI_PORT_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS = 0x1b,
    IB_GSI_PORT_PORT_VL_XMIT_WAIT_COUNTERS = 0x1c,
    /// 64-bit counters. `ClassPortInfo` says whether a node has them.
    IB_GSI_PORT_COUNTERS_EXT = 0x1d,
    IB_GSI_PORT_EXT_SPEEDS_COUNTERS = 0x1f,
    IB_GSI_SW_PORT_VL_CONGESTION = 0x30,
    IB_GSI_PORT_RCV_CON_CTRL = 0x31,
    IB_GSI_PORT_SL_RCV_FECN = 0x32,
    IB_GSI_PORT_SL_RCV_BECN = 0x33,
    IB_GSI_PORT_XMIT_CON_CTRL = 0x34,
    IB_GSI_PORT_VL_XMIT_TIME_CONG = 0x35,
    IB_GSI_PORT_XMIT_DATA_SL = 0x36,
    IB_GSI_PORT_RCV_DATA_SL = 0x37,
    IB_GSI_ATTR_LAST,
}

/// Baseboard management attributes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BM_ATTR_ID {
    IB_BM_ATTR_BKEYINFO = 0x10,
    IB_BM_ATTR_WRITE_VPD = 0x20,
    IB_BM_ATTR_READ_VPD = 0x21,
    IB_BM_ATTR_RESET_IBML = 0x22,
    IB_BM_ATTR_SET_MODULE_PM_CONTROL = 0x23,
    IB_BM_ATTR_GET_MODULE_PM_CONTROL = 0x24,
    IB_BM_ATTR_SET_UNIT_PM_CONTROL = 0x25,
    IB_BM_ATTR_GET_UNIT_PM_CONTROL = 0x26,
    IB_BM_ATTR_SET_IOC_PM_CONTROL = 0x27,
    IB_BM_ATTR_GET_IOC_PM_CONTROL = 0x28,
    IB_BM_ATTR_SET_MODULE_STATE = 0x29,
    IB_BM_ATTR_SET_MODULE_ATTENTION = 0x2a,
    IB_BM_ATTR_GET_MODULE_STATUS = 0x2b,
    IB_BM_ATTR_IB2IBML = 0x2c,
    IB_BM_ATTR_IB2CME = 0x2d,
    IB_BM_ATTR_IB2MME = 0x2e,
    IB_BM_ATTR_OEM = 0x2f,
    IB_BM_ATTR_LAST,
}

/// Congestion control attributes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CC_ATTRI_ID {
    IB_CC_ATTR_CONGESTION_INFO = 0x11,
    IB_CC_ATTR_CONGESTION_KEY_INFO = 0x12,
    IB_CC_ATTR_CONGESTION_LOG = 0x13,
    IB_CC_ATTR_SWITCH_CONGESTION_SETTING = 0x14,
    IB_CC_ATTR_SWITCH_PORT_CONGESTION_SETTING = 0x15,
    IB_CC_ATTR_CA_CONGESTION_SETTING = 0x16,
    IB_CC_ATTR_CONGESTION_CONTROL_TABLE = 0x17,
    IB_CC_ATTR_TIMESTAMP = 0x18,
}

/// Packet types of RMPP, the protocol that spreads one message over several MADs.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RMPP_TYPE_ENUM {
    IB_RMPP_TYPE_NONE,
    IB_RMPP_TYPE_DATA,
    IB_RMPP_TYPE_ACK,
    IB_RMPP_TYPE_STOP,
    IB_RMPP_TYPE_ABORT,
}

/// Flags in an RMPP header.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RMPP_FLAGS_ENUM {
    /// The rest of the header is in use.
    IB_RMPP_FLAG_ACTIVE = 1 << 0,
    /// The first segment of a message.
    IB_RMPP_FLAG_FIRST = 1 << 1,
    /// The last segment of a message.
    IB_RMPP_FLAG_LAST = 1 << 2,
}

/// Sizes in an SA MAD.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SA_SIZES_ENUM {
    /// Bytes between the RMPP header and the records.
    SA_HEADER_SZ = 20,
}

/// The forms that an address has as text.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MAD_DEST {
    /// A LID, such as `12` or `0xc`.
    IB_DEST_LID,
    /// A directed route from the local port, such as `0,1,7`.
    IB_DEST_DRPATH,
    /// A port GUID, which the SA turns into a LID.
    IB_DEST_GUID,
    /// A LID, and a directed route onwards from there.
    IB_DEST_DRSLID,
    /// A GID in IPv6 notation, which the SA turns into a LID.
    IB_DEST_GID,
}

/// Node types, as in `NodeInfo`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MAD_NODE_TYPE {
    /// A channel adapter.
    IB_NODE_CA = 1,
    IB_NODE_SWITCH,
    IB_NODE_ROUTER,
    /// An iWARP adapter.
    NODE_RNIC,
}
