//! Names of classes, methods, attributes and statuses
//!
//! Each function returns a constant string, never NULL, also for a value that it does not know.

use std::ffi::c_char;

use crate::capi::abi::Be16;
use crate::wire::names;

/// Names a management class.
///
/// Returns a string such as "Perf".
#[unsafe(no_mangle)]
pub extern "C" fn umad_class_str(mgmt_class: u8) -> *const c_char {
    names::class(mgmt_class).as_ptr()
}

/// Names a method, whose meaning may depend on its class.
///
/// Returns a string such as "GetResp".
#[unsafe(no_mangle)]
pub extern "C" fn umad_method_str(mgmt_class: u8, method: u8) -> *const c_char {
    names::method(mgmt_class, method).as_ptr()
}

/// Names an attribute of a class. `attr_id` is in network byte order, as the MAD has it.
///
/// Returns a string such as "NodeInfo".
#[unsafe(no_mangle)]
pub extern "C" fn umad_attribute_str(mgmt_class: u8, attr_id: Be16) -> *const c_char {
    names::attribute(mgmt_class, u16::from_be(attr_id)).as_ptr()
}

/// Describes the bits of a MAD's status that all classes share. `status` is in network byte
/// order, as the MAD has it.
///
/// Returns a string such as "Busy".
#[unsafe(no_mangle)]
pub extern "C" fn umad_common_mad_status_str(status: Be16) -> *const c_char {
    names::common_status(u16::from_be(status)).as_ptr()
}

/// Describes the subnet administrator's own code in a MAD's status. `status` is in network byte
/// order, as the MAD has it.
///
/// Returns a string such as "No Records".
#[unsafe(no_mangle)]
pub extern "C" fn umad_sa_mad_status_str(status: Be16) -> *const c_char {
    names::sa_status(u16::from_be(status)).as_ptr()
}
