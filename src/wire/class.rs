//! Management classes, and what the specification fixes for each.

pub const SMP: u8 = 0x01;
pub const DIRECTED_SMP: u8 = 0x81;
pub const SA: u8 = 0x03;
pub const PERFORMANCE: u8 = 0x04;
pub const BASEBOARD: u8 = 0x05;
pub const DEVICE: u8 = 0x06;
pub const CONNECTION: u8 = 0x07;
pub const SNMP: u8 = 0x08;
pub const DEVICE_ADMINISTRATION: u8 = 0x10;
pub const BOOT: u8 = 0x11;
pub const BOOT_INFORMATION: u8 = 0x12;
pub const CONGESTION: u8 = 0x21;

/// Where the data starts in an SMP, a performance MAD and most others.
pub const DATA_OFFSET: usize = 64;
pub const SA_DATA_OFFSET: usize = 56;
const VENDOR_RANGE2_DATA_OFFSET: usize = 40;

pub fn is_smp(class: u8) -> bool {
    matches!(class, SMP | DIRECTED_SMP)
}

pub fn is_vendor_range1(class: u8) -> bool {
    matches!(class, 0x09..=0x0f)
}

/// The vendor classes that carry an OUI.
pub fn is_vendor_range2(class: u8) -> bool {
    matches!(class, 0x30..=0x4f)
}

pub fn is_vendor(class: u8) -> bool {
    is_vendor_range1(class) || is_vendor_range2(class)
}

pub fn version(class: u8) -> u8 {
    if matches!(class, SA | CONGESTION) { 2 } else { 1 }
}

/// The size of the headers that every segment repeats, in a class that has RMPP.
pub fn rmpp_data_offset(class: u8) -> Option<usize> {
    match class {
        SA => Some(SA_DATA_OFFSET),
        DEVICE | DEVICE_ADMINISTRATION | BOOT_INFORMATION => Some(DATA_OFFSET),
        _ if is_vendor_range2(class) => Some(VENDOR_RANGE2_DATA_OFFSET),
        _ => None,
    }
}
