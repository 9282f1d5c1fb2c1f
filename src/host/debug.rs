//! The output that `umad_debug` turns on.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use crate::capi::abi::umad_header::{Address, Header};
use crate::capi::log::ibwarn;

static LEVEL: AtomicI32 = AtomicI32::new(0);

pub fn level() -> c_int {
    LEVEL.load(Relaxed)
}

pub fn set_level(level: c_int) {
    LEVEL.store(level, Relaxed);
}

macro_rules! trace {
    ($($arguments:tt)+) => {
        if $crate::host::debug::level() != 0 {
            $crate::capi::log::ibwarn!($($arguments)+);
        }
    };
}
pub(crate) use trace;

pub fn dump_address(address: &Address, pkey_index: u16) {
    ibwarn!(
        "umad_addr_dump",
        "qpn {} qkey {:#x} lid {} sl {}\n\
         grh_present {} gid_index {} hop_limit {} traffic_class {} flow_label {:#x} \
         pkey_index {pkey_index:#x}\nGid 0x{:032x}",
        address.qp() as i32,
        u32::from_be_bytes(address.qkey),
        address.lid(),
        address.sl,
        address.grh_present,
        address.gid_index,
        address.hop_limit,
        address.traffic_class,
        // Not swapped: this is the figure that has always been printed.
        u32::from_ne_bytes(address.flow_label),
        u128::from_be_bytes(address.gid),
    );
}

pub fn dump_header(header: &Header, pkey_index: u16) {
    ibwarn!(
        "umad_dump",
        "agent id {} status {:x} timeout {}",
        { header.agent },
        { header.status },
        { header.timeout_ms }
    );
    dump_address(&header.address, pkey_index);
}
