//! Opening ports
//!
//! A port id is a non-blocking file descriptor of /dev/infiniband/umadN.

use std::ffi::{c_char, c_int};

use super::{code, required};
use crate::capi::pointers;
use crate::capi::text::Shown;
use crate::host::choice::Wish;
use crate::host::debug::trace;
use crate::host::device;
use crate::sys::fd::Fd;

/// Returns 0. The library needs no initialisation.
#[unsafe(no_mangle)]
pub extern "C" fn umad_init() -> c_int {
    trace!("umad_init", "umad_init");
    0
}

/// Returns 0. It closes no port.
#[unsafe(no_mangle)]
pub extern "C" fn umad_done() -> c_int {
    trace!("umad_done", "umad_done");
    0
}

/// Opens a port and returns its id. Pass that to `umad_close_port`.
///
/// It returns -EOPNOTSUPP if ib_umad is not loaded; -ENODEV if no port fits a default; -EINVAL if
/// the driver has no device for the port; -EIO if the device cannot be opened, with the reason,
/// such as EACCES, in errno. The first success changes `umad_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_open_port(ca_name: *const c_char, portnum: c_int) -> c_int {
    // SAFETY: the C contract.
    let adapter = unsafe { pointers::string(ca_name) };
    code(|| Ok(device::open(Wish::new(adapter, portnum))?.0))
}

/// As `umad_open_port`, but a default is a port that takes subnet management packets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_open_smi_port(ca_name: *const c_char, portnum: c_int) -> c_int {
    // SAFETY: the C contract.
    let adapter = unsafe { pointers::string(ca_name) };
    code(|| Ok(device::open(Wish { adapter, port: portnum, needs_smi: true })?.0))
}

/// Closes a port, which unregisters its agents. Returns 0.
#[unsafe(no_mangle)]
pub extern "C" fn umad_close_port(portid: c_int) -> c_int {
    device::close(Fd(portid));
    0
}

/// Returns the port's descriptor, for use with poll or epoll. It stays the library's.
#[unsafe(no_mangle)]
pub extern "C" fn umad_get_fd(portid: c_int) -> c_int {
    trace!("umad_get_fd", "fd {portid}");
    portid
}

/// Writes to `path`, cut to `max` bytes, the name of the device that a subnet manager holds open
/// to set the port's IsSM capability.
///
/// Returns 0; -ENODEV if no port fits a default; -EINVAL if the driver has no device for the port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_issm_path(
    ca_name: *const c_char,
    portnum: c_int,
    path: *mut c_char,
    max: c_int,
) -> c_int {
    code(|| {
        // SAFETY: the C contract.
        let adapter = unsafe { pointers::string(ca_name) };
        trace!("umad_get_issm_path", "ca {} port {portnum}", Shown(adapter));
        let found = device::issm_path(Wish::new(adapter, portnum))?;
        // SAFETY: the C contract.
        let mut text = required(unsafe { pointers::text(path, pointers::size(max)) })?;
        text.push(found);
        text.finish();
        Ok(0)
    })
}
