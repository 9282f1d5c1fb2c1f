//! Chassis and slots
//!
//! Nodes are in one chassis if they share a system image GUID, less the byte in which Topspin,
//! SilverStorm and Xsigo put the slot. The InfiniScale IV chips of a Mellanox director also name
//! their slots in their descriptions, as in `MF0;core:IS5100/L07/U1`. Voltaire's chips are grouped
//! like any others, and get no slots.
//!
//! # Errors
//!
//! - EINVAL: a pointer is NULL.

use std::ffi::{c_char, c_int, c_uchar};
use std::ptr;

use super::grouping::{LINE, SPINE};
use super::mirror::Mirror;
use super::report;
use crate::capi::abi::netdisc::{NetFabric, NetNode};
use crate::capi::pointers;
use crate::discovery::chassis::Xsigo;

/// Returns the GUID of the chassis that has this number, or 0 if none has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_get_chassis_guid(fabric: *mut NetFabric, number: c_uchar) -> u64 {
    // SAFETY: `fabric` is NULL or one of ours that has not been destroyed.
    let Some(mirror) = (unsafe { Mirror::of(fabric) }) else { return report::null("fabric", 0) };
    let mut all = (0..mirror.chassis.len()).map(|place| &mirror.chassis[place]);
    all.find(|chassis| chassis.chassisnum == number).map_or(0, |chassis| chassis.chassisguid)
}

/// Returns the model of the node's chassis, such as `IS5100`, or NULL if the node is in no slot.
/// The text belongs to the node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_get_chassis_type(node: *mut NetNode) -> *const c_char {
    // SAFETY: `node` is NULL or belongs to a fabric that has not been destroyed.
    let Some(node) = (unsafe { node.as_ref() }) else { return report::null("node", ptr::null()) };
    let has_type = !node.chassis.is_null() && node.ch_type_str[0] != 0;
    if has_type { node.ch_type_str.as_ptr().cast() } else { ptr::null() }
}

/// Writes the node's place in its chassis, such as `Line 7 Chip 1`, into the `size` bytes of `text`.
///
/// Returns `text`, or NULL if the node is in no slot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_get_chassis_slot_str(
    node: *mut NetNode,
    text: *mut c_char,
    size: usize,
) -> *mut c_char {
    // SAFETY: `node` is NULL or belongs to a fabric that has not been destroyed.
    let Some(node) = (unsafe { node.as_ref() }) else {
        return report::null("node", ptr::null_mut());
    };
    let board = match node.ch_slot {
        LINE if !node.chassis.is_null() => "Line",
        SPINE if !node.chassis.is_null() => "Spine",
        _ => return ptr::null_mut(),
    };
    // SAFETY: `text` is NULL or has room for `size` bytes.
    let Some(mut out) = (unsafe { pointers::text(text, size) }) else {
        return report::null("str", ptr::null_mut());
    };
    out.format(format_args!("{board} {} Chip {}", node.ch_slotnum, node.ch_anafanum));
    out.finish();
    text
}

/// Returns 1 if the GUID is one of Xsigo's, else 0.
#[unsafe(no_mangle)]
pub extern "C" fn ibnd_is_xsigo_guid(guid: u64) -> c_int {
    Xsigo::of(guid.into()).is_some().into()
}

/// Returns 1 if the GUID is that of the control processor of an Xsigo chassis, else 0.
#[unsafe(no_mangle)]
pub extern "C" fn ibnd_is_xsigo_hca(guid: u64) -> c_int {
    (Xsigo::of(guid.into()) == Some(Xsigo::HostAdapter)).into()
}

/// Returns 1 if the GUID is that of an I/O card of an Xsigo chassis, else 0.
#[unsafe(no_mangle)]
pub extern "C" fn ibnd_is_xsigo_tca(guid: u64) -> c_int {
    (Xsigo::of(guid.into()) == Some(Xsigo::TargetAdapter)).into()
}
