//! Lets programs that were built on an older `ibnd_node_t` find a node's ports.
//!
//! rdma-core 43 gave `nodedesc` a 65th byte and kept the soname. Older programs look for `ports`
//! where that terminator and its padding are now, so a pointer whose first byte is 0 serves as both.
//! The members that follow have no such gap, and are wrong in those programs.

use std::mem::offset_of;
use std::ptr;

use crate::capi::abi::IB_SMP_DATA_SIZE;
use crate::capi::abi::netdisc::{NetNode, NetPort};

type PortTable = *mut *mut NetPort;

const OLD_PORTS: usize = offset_of!(NetNode, nodedesc) + IB_SMP_DATA_SIZE;
const _: () = assert!(OLD_PORTS + size_of::<PortTable>() == offset_of!(NetNode, ports));

/// A piece of a node's `ports` array. Its alignment makes the low byte of its address 0.
#[repr(C, align(256))]
pub(super) struct PortBlock(pub(super) [*mut NetPort; Self::LENGTH]);

impl PortBlock {
    pub(super) const LENGTH: usize = 256 / size_of::<*mut NetPort>();
}

/// Repeats `ports` at its old place. A move of the node would lose it, since it lies in padding.
pub(super) fn repeat_ports(node: &mut NetNode) {
    let ports = node.ports;
    // Big-endian machines start with the high byte, which is 0 wherever addresses have 64 bits.
    if let [0, ..] = ports.addr().to_ne_bytes() {
        // SAFETY: the place is inside the node, and one pointer before the aligned `ports`.
        unsafe { ptr::from_mut(node).byte_add(OLD_PORTS).cast::<PortTable>().write(ports) };
    }
}
