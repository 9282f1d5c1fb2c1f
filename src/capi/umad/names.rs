//! Names of classes, methods, attributes and statuses
//!
//! Each function returns a constant string, never NULL, also for a value that it does not know.

use std::ffi::c_char;

use crate::capi::abi::Be16;
use crate::wire::names;

/// Returns the name of a management class, such as "Perf".
#[unsafe(no_mangle)]
pub extern "C" fn umad_class_str(mgmt_class: u8) -> *const c_char {
    names::class(mgmt_class).as_ptr()
}

/// Returns the name of a method in a class, such as "GetResp".
#[unsafe(no_mangle)]
pub extern "C" fn umad_method_str(mgmt_class: u8, method: u8) -> *const c_char {
    names::method(mgmt_class, method).as_ptr()
}

/// Returns the name of an attribute in a class, such as "NodeInfo".
#[unsafe(no_mangle)]
pub extern "C" fn umad_attribute_str(mgmt_class: u8, attr_id: Be16) -> *const c_char {
    names::attribute(mgmt_class, u16::from_be(attr_id)).as_ptr()
}

/// Describes the bits of a MAD's status that all classes share.
#[unsafe(no_mangle)]
pub extern "C" fn umad_common_mad_status_str(status: Be16) -> *const c_char {
    names::common_status(u16::from_be(status)).as_ptr()
}

/// Describes the subnet administrator's own code in a MAD's status.
#[unsafe(no_mangle)]
pub extern "C" fn umad_sa_mad_status_str(status: Be16) -> *const c_char {
    names::sa_status(u16::from_be(status)).as_ptr()
}
