//! Listing adapters
//!
//! Unlike `umad_get_cas_names`, the list has no limit on the number or length of names.

use std::ffi::c_int;
use std::{iter, ptr};

use crate::capi::abi::DeviceNode;
use crate::capi::pointers;
use crate::host::adapter::Adapter;
use crate::host::debug::trace;
use crate::sys::{Errno, memory};

/// A node and its name in one block, so that one `free` releases both.
fn new_node(name: &[u8], next: *mut DeviceNode) -> Result<*mut DeviceNode, Errno> {
    let node = memory::allocate::<DeviceNode>(size_of::<DeviceNode>() + name.len() + 1)?.as_ptr();
    // SAFETY: the zeroed block has room for the node, the name and its terminator.
    unsafe {
        let text = node.add(1).cast::<u8>();
        ptr::copy_nonoverlapping(name.as_ptr(), text, name.len());
        node.write(DeviceNode { next, ca_name: text.cast() });
    }
    Ok(node)
}

/// # Safety
/// `head` is NULL or starts a valid list.
unsafe fn nodes_from(head: *mut DeviceNode) -> impl Iterator<Item = *mut DeviceNode> {
    // `successors` reads a node's link before it yields the node, which may then be freed.
    // SAFETY: as the caller promises.
    iter::successors(Some(head), |node| unsafe { node.as_ref() }.map(|node| node.next))
        .take_while(|node| !node.is_null())
}

/// Returns a list of the adapters' names, in no particular order. Pass it to
/// `umad_free_ca_device_list`.
///
/// It returns NULL with errno 0 if there is no adapter, and NULL with errno set on failure.
#[unsafe(no_mangle)]
pub extern "C" fn umad_get_ca_device_list() -> *mut DeviceNode {
    let adapters: Vec<Adapter> = match Adapter::all() {
        Ok(adapters) => adapters.collect(),
        Err(Errno::ENOENT) => Vec::new(),
        Err(errno) => {
            errno.set();
            return ptr::null_mut();
        }
    };
    let mut head = ptr::null_mut();
    for adapter in adapters.iter().rev() {
        let Ok(node) = new_node(&adapter.name, head) else {
            // SAFETY: this is the list made so far.
            unsafe { umad_free_ca_device_list(head) };
            Errno::ENOMEM.set();
            return ptr::null_mut();
        };
        head = node;
    }
    trace!("umad_get_ca_device_list", "return {} cas", adapters.len());
    Errno::clear();
    head
}

/// Frees a list from `umad_get_ca_device_list`, names included. NULL is the empty list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_free_ca_device_list(head: *mut DeviceNode) {
    // SAFETY: the C contract.
    unsafe { nodes_from(head).for_each(|node| memory::free(node)) };
}

/// Sorts the list at `*head` by name. `size` is its length, or 0 to have it counted.
///
/// Returns 0, or EINVAL (positive) if `size` is above 1 and not the list's length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_sort_ca_device_list(
    head: *mut *mut DeviceNode,
    size: usize,
) -> c_int {
    let invalid = || {
        Errno::EINVAL.set();
        libc::EINVAL
    };
    // SAFETY: the C contract.
    let Some(head) = (unsafe { head.as_mut() }) else { return invalid() };
    if size == 1 {
        return 0;
    }
    // SAFETY: the C contract.
    let mut nodes: Vec<_> = unsafe { nodes_from(*head) }.collect();
    if size != 0 && size != nodes.len() {
        return invalid();
    }
    // SAFETY: the C contract: these are the list's nodes.
    nodes.sort_by_key(|&node| unsafe { pointers::string((*node).ca_name) });
    *head = nodes.into_iter().rfold(ptr::null_mut(), |next, node| {
        // SAFETY: as above.
        unsafe { (*node).next = next };
        node
    });
    0
}
