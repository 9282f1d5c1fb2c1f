//! Management classes, and what the specification fixes for each.

use crate::capi::abi::MAD_CLASSES::*;

pub const SMP: u8 = IB_SMI_CLASS as u8;
pub const DIRECTED_SMP: u8 = IB_SMI_DIRECT_CLASS as u8;
pub const SA: u8 = IB_SA_CLASS as u8;
pub const PERFORMANCE: u8 = IB_PERFORMANCE_CLASS as u8;
pub const BASEBOARD: u8 = IB_BOARD_MGMT_CLASS as u8;
pub const DEVICE: u8 = IB_DEVICE_MGMT_CLASS as u8;
pub const CONNECTION: u8 = IB_CM_CLASS as u8;
pub const SNMP: u8 = IB_SNMP_CLASS as u8;
pub const DEVICE_ADMINISTRATION: u8 = 0x10;
pub const BOOT: u8 = 0x11;
pub const BOOT_INFORMATION: u8 = 0x12;
pub const CONGESTION: u8 = IB_CC_CLASS as u8;

pub fn is_smp(class: u8) -> bool {
    matches!(class, SMP | DIRECTED_SMP)
}

pub fn is_vendor_range1(class: u8) -> bool {
    (IB_VENDOR_RANGE1_START_CLASS as u8..=IB_VENDOR_RANGE1_END_CLASS as u8).contains(&class)
}

/// The vendor classes that carry an OUI.
pub fn is_vendor_range2(class: u8) -> bool {
    (IB_VENDOR_RANGE2_START_CLASS as u8..=IB_VENDOR_RANGE2_END_CLASS as u8).contains(&class)
}

pub fn is_vendor(class: u8) -> bool {
    is_vendor_range1(class) || is_vendor_range2(class)
}

/// The size of the headers that every segment repeats, in a class that has RMPP.
pub fn rmpp_data_offset(class: u8) -> Option<usize> {
    match class {
        SA => Some(crate::capi::abi::IB_SA_DATA_OFFS),
        DEVICE | DEVICE_ADMINISTRATION | BOOT_INFORMATION => Some(64),
        _ if is_vendor_range2(class) => Some(crate::capi::abi::IB_VENDOR_RANGE2_DATA_OFFS),
        _ => None,
    }
}
