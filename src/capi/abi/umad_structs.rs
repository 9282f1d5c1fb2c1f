//! The structures of `umad.h`.

use std::ffi::{c_char, c_int, c_uint};

use super::umad_constants::{UMAD_CA_MAX_PORTS, UMAD_CA_NAME_LEN};

pub type Be16 = u16;
pub type Be32 = u32;
pub type Be64 = u64;
/// A byte of a C string. The same layout as `char`, without its varying sign.
pub type Char = u8;

/// `ib_mad_addr_t`, which Rust reads through `wire::umad::Header`.
pub enum MadAddress {}

/// A port, as sysfs described it at the time of the call.
#[repr(C)]
pub struct UmadPort {
    pub ca_name: [Char; UMAD_CA_NAME_LEN],
    pub portnum: c_int,
    pub base_lid: c_uint,
    pub lmc: c_uint,
    pub sm_lid: c_uint,
    pub sm_sl: c_uint,
    /// 1 Down, 2 Initialize, 3 Armed, 4 Active.
    pub state: c_uint,
    /// 2 Polling, 3 Disabled, 5 LinkUp, and so on.
    pub phys_state: c_uint,
    /// Whole Gb/s, or 0 if unknown.
    pub rate: c_uint,
    pub capmask: Be32,
    pub gid_prefix: Be64,
    pub port_guid: Be64,
    /// The number of entries in `pkeys`.
    pub pkeys_size: c_uint,
    /// The P_Key table, in host byte order.
    pub pkeys: *mut u16,
    /// "InfiniBand" or "Ethernet"; "IB" where the kernel does not say.
    pub link_layer: [Char; UMAD_CA_NAME_LEN],
}

/// An adapter, as sysfs described it at the time of the call.
#[repr(C)]
pub struct UmadCa {
    pub ca_name: [Char; UMAD_CA_NAME_LEN],
    /// 1 channel adapter, 2 switch, 3 router.
    pub node_type: c_uint,
    /// The highest port number.
    pub numports: c_int,
    pub fw_ver: [Char; 20],
    pub ca_type: [Char; 40],
    pub hw_ver: [Char; 20],
    pub node_guid: Be64,
    pub system_guid: Be64,
    /// By port number, NULL where there is none. Only a switch has port 0.
    pub ports: [*mut UmadPort; UMAD_CA_MAX_PORTS],
}

/// The devices that carry one port's subnet management (SMI) and general services (GSI).
/// They differ on multi-plane adapters. A missing side has an empty name.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CaPair {
    pub smi_name: [Char; UMAD_CA_NAME_LEN],
    pub smi_preferred_port: u32,
    pub gsi_name: [Char; UMAD_CA_NAME_LEN],
    pub gsi_preferred_port: u32,
}

/// An entry in a list of adapter names.
#[repr(C)]
pub struct DeviceNode {
    /// NULL at the end.
    pub next: *mut DeviceNode,
    pub ca_name: *const c_char,
}

/// What `umad_register2` registers.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct RegistrationAttributes {
    pub mgmt_class: u8,
    pub mgmt_class_version: u8,
    /// 0 or `UMAD_USER_RMPP`.
    pub flags: u32,
    /// Bit N asks for unsolicited MADs of method N.
    pub method_mask: [u64; 2],
    /// For vendor range 2: 24 bits, in host byte order.
    pub oui: u32,
    pub rmpp_version: u8,
}
