//! Finding and visiting nodes and ports
//!
//! A look-up by GUID or LID takes constant time. It knows the GUIDs and LIDs that the fabric had
//! when it was discovered or loaded.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::mirror::Mirror;
use super::report;
use crate::capi::abi::netdisc::{NetFabric, NetNode, NetPort, NodeVisitor, PortVisitor};
use crate::capi::pointers;
use crate::sys::Errno;
use crate::wire::{NodeType, address_text};

/// # Safety
/// `fabric` is NULL or one of ours that has not been destroyed.
unsafe fn find<T>(fabric: *mut NetFabric, search: impl FnOnce(&Mirror) -> *mut T) -> *mut T {
    // SAFETY: the caller promises the same of `fabric`.
    unsafe { Mirror::of(fabric) }.map_or_else(|| report::null("fabric", ptr::null_mut()), search)
}

/// The exits of a route. An entry of 0 stands for staying at a node.
///
/// # Safety
/// `route` is NULL or terminated.
unsafe fn exits(route: *const c_char) -> Option<Vec<u8>> {
    // SAFETY: the caller promises that `route` is NULL or terminated.
    let text = unsafe { pointers::string(route) }.or_else(|| report::null("dr_str", None))?;
    let entries = address_text::route(text).inspect_err(|_| Errno::EINVAL.set()).ok()?;
    Some(entries.into_iter().filter(|&port| port != 0).collect())
}

/// Returns the node that has this node GUID, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_find_node_guid(fabric: *mut NetFabric, guid: u64) -> *mut NetNode {
    // SAFETY: `fabric` is NULL or one of ours that has not been destroyed.
    unsafe { find(fabric, |mirror| mirror.node_by_guid(guid)) }
}

/// Follows a route such as `0,1,5` from the fabric's `from_node`.
///
/// Returns the node at its end, or NULL if it leads nowhere.
///
/// # Errors
///
/// - EINVAL: the text is no route.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_find_node_dr(
    fabric: *mut NetFabric,
    route: *mut c_char,
) -> *mut NetNode {
    // SAFETY: `fabric` is NULL or one of ours that has not been destroyed, and `route` is NULL or
    // terminated.
    unsafe {
        find(fabric, |mirror| mirror.node(exits(route).and_then(|by| mirror.graph.node_at(&by))))
    }
}

/// Returns the port that has this port GUID, or NULL. Of a switch's ports, it is the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_find_port_guid(fabric: *mut NetFabric, guid: u64) -> *mut NetPort {
    // SAFETY: `fabric` is NULL or one of ours that has not been destroyed.
    unsafe { find(fabric, |mirror| mirror.port_by_guid(guid)) }
}

/// Follows a route such as `0,1,5` from the fabric's `from_node`.
///
/// Returns the port at which it arrives, or NULL if it leads nowhere or has no hops.
///
/// # Errors
///
/// - EINVAL: the text is no route.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_find_port_dr(
    fabric: *mut NetFabric,
    route: *mut c_char,
) -> *mut NetPort {
    // SAFETY: `fabric` is NULL or one of ours that has not been destroyed, and `route` is NULL or
    // terminated.
    unsafe {
        find(fabric, |mirror| mirror.port(exits(route).and_then(|by| mirror.graph.port_at(&by))))
    }
}

/// Returns the port that answers to this LID, by its LMC, or NULL. Of a switch's ports, it is
/// port 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_find_port_lid(fabric: *mut NetFabric, lid: u16) -> *mut NetPort {
    // SAFETY: `fabric` is NULL or one of ours that has not been destroyed.
    unsafe { find(fabric, |mirror| mirror.port(mirror.graph.port_by_lid(lid))) }
}

/// Calls `visitor` for each item of some of a fabric's lists. No reference is held meanwhile, so it
/// may write to them.
///
/// # Safety
/// `fabric` is NULL or has not been destroyed, and `heads` and `next` give its own links. `visitor`
/// takes the items and `user_data`.
unsafe fn visit<T, const N: usize>(
    fabric: *mut NetFabric,
    heads: impl FnOnce(&NetFabric) -> [*mut T; N],
    next: impl Fn(&T) -> *mut T,
    visitor: Option<unsafe extern "C" fn(*mut T, *mut c_void)>,
    user_data: *mut c_void,
) {
    // SAFETY: the caller promises that `fabric` is NULL or live.
    let Some((heads, visitor)) = unsafe { fabric.as_ref() }.map(heads).zip(visitor) else {
        return report::null("fabric or func", ());
    };
    for mut item in heads {
        while !item.is_null() {
            // SAFETY: the item is the fabric's, and the caller promises that the visitor takes it.
            unsafe {
                visitor(item, user_data);
                item = next(&*item);
            }
        }
    }
}

/// Calls `visitor` with `user_data` for each node, starting with the one that was found last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_iter_nodes(
    fabric: *mut NetFabric,
    visitor: NodeVisitor,
    user_data: *mut c_void,
) {
    // SAFETY: `fabric` is NULL or has not been destroyed, and the program's visitor takes nodes.
    unsafe { visit(fabric, |fabric| [fabric.nodes], |node| node.next, visitor, user_data) }
}

/// As `ibnd_iter_nodes`, for the nodes of one type: `IB_NODE_CA`, `IB_NODE_SWITCH` or
/// `IB_NODE_ROUTER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_iter_nodes_type(
    fabric: *mut NetFabric,
    visitor: NodeVisitor,
    node_type: c_int,
    user_data: *mut c_void,
) {
    let first = |fabric: &NetFabric| match u8::try_from(node_type).map(NodeType::from) {
        Ok(NodeType::Switch) => fabric.switches,
        Ok(NodeType::ChannelAdapter) => fabric.ch_adapters,
        Ok(NodeType::Router) => fabric.routers,
        _ => ptr::null_mut(),
    };
    // SAFETY: `fabric` is NULL or has not been destroyed, and the program's visitor takes nodes.
    unsafe { visit(fabric, |fabric| [first(fabric)], |node| node.type_next, visitor, user_data) }
}

/// Calls `visitor` with `user_data` for each port that gave its PortInfo, in the order of `portstbl`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_iter_ports(
    fabric: *mut NetFabric,
    visitor: PortVisitor,
    user_data: *mut c_void,
) {
    // SAFETY: `fabric` is NULL or has not been destroyed, and the program's visitor takes ports.
    unsafe { visit(fabric, |fabric| fabric.portstbl, |port| port.htnext, visitor, user_data) }
}
