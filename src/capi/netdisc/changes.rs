//! What has changed in a fabric
//!
//! A node is known by its GUID, and a port by its node and its number. So two fabrics may have been
//! discovered from different places, and either may come from a cache file. A change's sentence is
//! as safe to print as those of `ibnd_problems`.

use std::ffi::c_int;

use super::list::{self, List, Pointers};
use super::mirror::Mirror;
use crate::capi::abi::netdisc::NetFabric;
use crate::capi::abi::netdisc_ext::NetChange;
use crate::capi::abi::netdisc_ext::NetChangeKind::{self, *};
use crate::discovery::{Change, ChangeKind, diff};
use crate::sys::Errno;

/// Lists what has changed from the fabric `earlier` to the fabric `later`: nodes first, then
/// cables, then ports. A change of a link is listed once, and a link that came or went has no other
/// change. It sends nothing, prints nothing and takes linear time. It goes by what was discovered
/// or loaded, and not by what the program has changed since.
///
/// Returns the number of changes, and stores the first in `*changes`, or NULL if there is none. Pass
/// that pointer to `free`, which frees the whole list. Its nodes and ports are the two fabrics'. On
/// failure it returns -1 and stores NULL.
///
/// # Errors
///
/// - EINVAL: a pointer is NULL.
/// - ENOMEM: there is no memory for the list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_diff(
    earlier: *mut NetFabric,
    later: *mut NetFabric,
    changes: *mut *mut NetChange,
) -> c_int {
    // SAFETY: each fabric is NULL or live, and `changes` is NULL or valid for writing.
    unsafe {
        let old = Mirror::of(earlier).ok_or(Errno::EINVAL);
        list::deliver(later, changes, |new| list_changes(old?, new))
    }
}

fn list_changes(old: &Mirror, new: &Mirror) -> List<NetChange> {
    let convert = |change: &Change<'_>, own: Pointers<NetChange>| NetChange {
        next: own.next,
        kind: kind(change.kind),
        old_node: old.node(change.old_node.map(|node| node.index)),
        new_node: new.node(change.new_node.map(|node| node.index)),
        old_port: old.port(change.old_port.map(|port| port.index)),
        new_port: new.port(change.new_port.map(|port| port.index)),
        text: own.text,
        summary: own.summary,
        next_alike: own.next_alike,
    };
    list::publish(&diff::changes(&old.graph, &new.graph), |_| [&[], &[]], convert)
}

fn kind(kind: ChangeKind) -> NetChangeKind {
    match kind {
        ChangeKind::NodeAdded => IBND_CHANGE_NODE_ADDED,
        ChangeKind::NodeRemoved => IBND_CHANGE_NODE_REMOVED,
        ChangeKind::LinkAdded => IBND_CHANGE_LINK_ADDED,
        ChangeKind::LinkRemoved => IBND_CHANGE_LINK_REMOVED,
        ChangeKind::CableMoved => IBND_CHANGE_CABLE_MOVED,
        ChangeKind::Lid => IBND_CHANGE_LID,
        ChangeKind::Width => IBND_CHANGE_WIDTH,
        ChangeKind::Speed => IBND_CHANGE_SPEED,
        ChangeKind::State => IBND_CHANGE_STATE,
        ChangeKind::Description => IBND_CHANGE_DESCRIPTION,
        ChangeKind::Mtu => IBND_CHANGE_MTU,
        ChangeKind::VirtualLanes => IBND_CHANGE_VIRTUAL_LANES,
    }
}
