//! The numbers and wire formats that all management classes share (`umad_types.h`).

use super::{Be16, Be32, Be64};

/// The `base_version` of every InfiniBand MAD.
pub const UMAD_BASE_VERSION: u8 = 1;
/// The `Q_Key` of queue pair 1.
pub const UMAD_QKEY: u32 = 0x8001_0000;
/// The `rmpp_version` of a MAD that uses RMPP.
pub const UMAD_RMPP_VERSION: u8 = 1;

/// Management classes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UmadClass {
    UMAD_CLASS_SUBN_LID_ROUTED = 0x01,
    UMAD_CLASS_SUBN_DIRECTED_ROUTE = 0x81,
    UMAD_CLASS_SUBN_ADM = 0x03,
    UMAD_CLASS_PERF_MGMT = 0x04,
    UMAD_CLASS_BM = 0x05,
    UMAD_CLASS_DEVICE_MGMT = 0x06,
    UMAD_CLASS_CM = 0x07,
    UMAD_CLASS_SNMP = 0x08,
    UMAD_CLASS_VENDOR_RANGE1_START = 0x09,
    UMAD_CLASS_VENDOR_RANGE1_END = 0x0f,
    UMAD_CLASS_APPLICATION_START = 0x10,
    UMAD_CLASS_BOOT_MGMT = 0x11,
    UMAD_CLASS_BIS = 0x12,
    UMAD_CLASS_CONG_MGMT = 0x21,
    UMAD_CLASS_APPLICATION_END = 0x2f,
    UMAD_CLASS_VENDOR_RANGE2_START = 0x30,
    UMAD_CLASS_VENDOR_RANGE2_END = 0x4f,
}

/// Methods of every class.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UmadMethod {
    UMAD_METHOD_GET = 0x01,
    UMAD_METHOD_SET = 0x02,
    UMAD_METHOD_GET_RESP = 0x81,
    UMAD_METHOD_SEND = 0x03,
    UMAD_METHOD_TRAP = 0x05,
    UMAD_METHOD_REPORT = 0x06,
    UMAD_METHOD_REPORT_RESP = 0x86,
    UMAD_METHOD_TRAP_REPRESS = 0x07,
    /// The bit that makes a method a response.
    UMAD_METHOD_RESP_MASK = 0x80,
}

/// A MAD's status, in host order.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UmadStatus {
    UMAD_STATUS_SUCCESS = 0x0000,
    UMAD_STATUS_BUSY = 0x0001,
    UMAD_STATUS_REDIRECT = 0x0002,
    UMAD_STATUS_BAD_VERSION = 1 << 2,
    UMAD_STATUS_METHOD_NOT_SUPPORTED = 2 << 2,
    UMAD_STATUS_ATTR_NOT_SUPPORTED = 3 << 2,
    UMAD_STATUS_INVALID_ATTR_VALUE = 7 << 2,
    /// The bits whose meaning depends on the class.
    UMAD_STATUS_CLASS_MASK = 0xff00,
}

/// Attributes that several classes share.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UmadAttribute {
    UMAD_ATTR_CLASS_PORT_INFO = 0x0001,
    UMAD_ATTR_NOTICE = 0x0002,
    UMAD_ATTR_INFORM_INFO = 0x0003,
}

/// Bits of `rmpp_rtime_flags`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UmadRmppFlag {
    /// The rest of the RMPP header is in use.
    UMAD_RMPP_FLAG_ACTIVE = 1,
}

/// Bytes of data in each of the packets below.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UmadDataLength {
    UMAD_LEN_DATA = 232,
    UMAD_LEN_RMPP_DATA = 220,
    UMAD_LEN_DM_DATA = 192,
    UMAD_LEN_VENDOR_DATA = 216,
}

/// The OUI in the vendor MADs of `ibping` and `ibsysstat`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UmadOui {
    UMAD_OPENIB_OUI = 0x00_1405,
}

/// The bits of `cap_mask2_resp_time` that hold the response time.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UmadResponseTime {
    UMAD_CLASS_RESP_TIME_MASK = 0x1f,
}

/// The 24 bytes that begin every MAD.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct umad_hdr {
    pub base_version: u8,
    pub mgmt_class: u8,
    pub class_version: u8,
    pub method: u8,
    pub status: Be16,
    pub class_specific: Be16,
    /// The transaction id. The kernel replaces the upper half in a request.
    pub tid: Be64,
    pub attr_id: Be16,
    pub resv: Be16,
    pub attr_mod: Be32,
}

/// The 12 bytes that follow in the classes that can spread a message over several MADs.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct umad_rmpp_hdr {
    pub rmpp_version: u8,
    pub rmpp_type: u8,
    /// The response time (5 bits), then the flags (3).
    pub rmpp_rtime_flags: u8,
    pub rmpp_status: u8,
    pub seg_num: Be32,
    /// The payload's length in data, the window's new end in an acknowledgement.
    pub paylen_newwin: Be32,
}

/// A MAD of any class.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct umad_packet {
    pub mad_hdr: umad_hdr,
    pub data: [u8; 232],
}

/// A MAD with an RMPP header.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct umad_rmpp_packet {
    pub mad_hdr: umad_hdr,
    pub rmpp_hdr: umad_rmpp_hdr,
    pub data: [u8; 220],
}

/// A device management MAD.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct umad_dm_packet {
    pub mad_hdr: umad_hdr,
    pub reserved: [u8; 40],
    pub data: [u8; 192],
}

/// A MAD of the vendor classes 0x30 to 0x4f.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct umad_vendor_packet {
    pub mad_hdr: umad_hdr,
    pub rmpp_hdr: umad_rmpp_hdr,
    pub reserved: u8,
    /// The most significant byte comes first.
    pub oui: [u8; 3],
    pub data: [u8; 216],
}
