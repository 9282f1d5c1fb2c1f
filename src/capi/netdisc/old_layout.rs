//! Serves programs that were built on an older `ibnd_node_t`.
//!
//! rdma-core 43 gave `nodedesc` a 65th byte and kept the soname, which moved `ports` and all that
//! follows by one pointer. Older programs look for `ports` where that terminator and its padding are
//! now, so a pointer whose first byte is 0 serves as both. The other members have no such gap. They
//! are moved back for a [`Program`] that is known to be old.

use std::ffi::c_char;
use std::mem::{MaybeUninit, offset_of, replace};
use std::ptr;

use super::array::Array;
use super::program::Program;
use crate::capi::abi::IB_SMP_DATA_SIZE;
use crate::capi::abi::netdisc::{NetChassis, NetNode, NetPort};
use crate::capi::stdio::Stream;
use crate::wire::NodeType;

const PORTS: usize = offset_of!(NetNode, ports);
const OLD_PORTS: usize = offset_of!(NetNode, nodedesc) + IB_SMP_DATA_SIZE;
const _: () = assert!(OLD_PORTS + size_of::<*mut *mut NetPort>() == PORTS);
/// The size of the members that have moved.
const MOVED: usize = size_of::<NetNode>() - PORTS;

/// A piece of a node's `ports` array. Its alignment makes the low byte of its address 0.
#[repr(C, align(256))]
pub(super) struct PortBlock(pub(super) [*mut NetPort; Self::LENGTH]);

impl PortBlock {
    pub(super) const LENGTH: usize = 256 / size_of::<*mut NetPort>();
}

/// Lays a finished node out for the running program. From then on it must not move, since that
/// would lose what lies in its padding, and only [`read`] gives its members from `ports` on.
pub(super) fn adapt(node: &mut NetNode) {
    let count = match node.ports.addr().to_ne_bytes() {
        _ if Program::running() == Program::OldTool => MOVED,
        // Big-endian machines start with the high byte, which is 0 wherever addresses have 64 bits.
        [0, ..] => size_of_val(&node.ports),
        _ => 0,
    };
    let bytes = ptr::from_mut(node).cast::<u8>();
    // SAFETY: both ranges are inside the node, whose members take any bits.
    unsafe { ptr::copy(bytes.add(PORTS), bytes.add(OLD_PORTS), count) };
}

/// A copy of a node that the program has been given, in today's layout.
pub(super) fn read(node: &NetNode) -> NetNode {
    let mut copy = MaybeUninit::<NetNode>::uninit();
    let (from, to) = (ptr::from_ref(node).cast::<u8>(), copy.as_mut_ptr().cast::<u8>());
    // SAFETY: each range is inside its node, and the two copies fill all of the new one.
    unsafe {
        ptr::copy_nonoverlapping(from, to, PORTS);
        ptr::copy_nonoverlapping(from.add(PORTS - shift()), to.add(PORTS), MOVED);
        copy.assume_init()
    }
}

/// Where a node that the program has been given has its `ch_type_str`.
pub(super) fn chassis_type(node: *const NetNode) -> *const c_char {
    node.wrapping_byte_add(offset_of!(NetNode, ch_type_str) - shift()).cast()
}

fn shift() -> usize {
    if Program::running() == Program::OldTool { PORTS - OLD_PORTS } else { 0 }
}

/// Finds out the layout of a doubtful `ibnetdiscover -g` before the wrong one can crash it.
///
/// A chassis's `nodes` then start with a node of no type, which the tool passes over. In today's
/// layout the real ones follow. In the old one, an empty switch follows, and the tool asks
/// `ibnd_get_chassis_type` about that.
pub(super) struct Tripwire {
    _nodes: Array<NetNode>,
}

impl Tripwire {
    pub(super) fn lay(chassis: &mut NetChassis) -> Option<Self> {
        (Program::running() == Program::DoubtfulTool).then(|| {
            // SAFETY: a node holds only numbers and pointers.
            let mut nodes = unsafe { Array::<NetNode>::zeroed(2) };
            nodes[0].next_chassis_node = replace(&mut chassis.nodes, nodes.pointer(0));
            // The old `next_chassis_node` is here.
            nodes[0].ports = nodes.pointer(1).cast();
            nodes[1].r#type = u8::from(NodeType::Switch).into();
            Self { _nodes: nodes }
        })
    }

    /// Ends the program if it has come to the empty switch, from which it cannot go on.
    pub(super) fn check(node: &NetNode) {
        if node.ports.is_null() && Program::running() == Program::DoubtfulTool {
            Stream::stderr().write(
                b"libibnetdisc: this program was built on an ibnetdisc.h from before rdma-core 43, \
                so rebuild it to show chassis.\n",
            );
            std::process::exit(1);
        }
    }
}
