//! Debug output
//!
//! All of it goes to stderr.

use std::ffi::{c_int, c_void};

use crate::capi::abi::MadAddress;
use crate::capi::abi::umad_header::{Address, Header};
use crate::host::debug;
use crate::sys::Errno;

/// # Safety
/// `start` is NULL, or a `T` without alignment that a P_Key index follows.
unsafe fn dump<T>(start: *const T, print: impl FnOnce(&T, u16)) {
    if start.is_null() {
        return Errno::EINVAL.set();
    }
    // SAFETY: as the caller promises.
    unsafe { print(&*start, start.add(1).cast::<u16>().read_unaligned()) }
}

/// Sets the process's debug level, unless `level` is negative, and returns the level in force.
/// 1 traces calls, and 2 also dumps the header of each MAD sent.
#[unsafe(no_mangle)]
pub extern "C" fn umad_debug(level: c_int) -> c_int {
    if level >= 0 {
        debug::set_level(level);
    }
    debug::level()
}

/// Prints an address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_addr_dump(addr: *mut MadAddress) {
    // SAFETY: the C contract.
    unsafe { dump(addr.cast::<Address>(), debug::dump_address) }
}

/// Prints the header of a umad buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_dump(umad: *mut c_void) {
    // SAFETY: the C contract.
    unsafe { dump(umad.cast::<Header>(), debug::dump_header) }
}
