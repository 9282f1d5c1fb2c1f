//! The calls of libibumad that do not send or receive: finding a pair of devices, and writing and
//! tracing a MAD's address.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr;

use crate::capi::abi::CaPair;
use crate::capi::libibumad::{Refusal, checked, with_adapter};
use crate::capi::pointers::Buffer;
use crate::client::fault::PortName;
use crate::sys::Errno;
use crate::wire::umad::{Address, FULL_SIZE, Header};

/// Where `ib_mad_addr_t` starts in the header.
const ADDRESS_OFFSET: usize = 20;

unsafe extern "C" {
    fn umad_get_smi_gsi_pair_by_ca_name(
        name: *const c_char,
        port: u8,
        pair: *mut CaPair,
        needs_smi: c_uint,
    ) -> c_int;
    fn umad_set_addr(umad: *mut u8, lid: c_int, qp: u32, sl: c_int, qkey: u32) -> c_int;
    fn umad_set_grh(umad: *mut u8, address: *const c_void) -> c_int;
    fn umad_set_pkey(umad: *mut u8, index: c_int) -> c_int;
    fn umad_addr_dump(address: *const c_void);
    safe fn umad_debug(level: c_int) -> c_int;
    pub(super) safe fn umad_init() -> c_int;
}

pub(super) fn find_pair(wanted: PortName, needs_smi: bool) -> Result<CaPair, Refusal> {
    let no_such_port = Refusal { code: Errno::ENODEV, errno: Errno::ENODEV };
    let port = u8::try_from(wanted.number).map_err(|_| no_such_port)?;
    let mut pair = CaPair::default();
    with_adapter(wanted, |name| {
        // SAFETY: the name is NULL or terminated, and `pair` is valid for writing.
        checked(unsafe {
            umad_get_smi_gsi_pair_by_ca_name(name, port, &mut pair, needs_smi.into())
        })
    })?;
    Ok(pair)
}

/// Prints what libibumad's trace has always shown of a MAD's address.
pub(super) fn trace_address(address: &Address) {
    if umad_debug(-1) > 0 {
        set_address(Buffer::of(&mut [0; FULL_SIZE]), address);
    }
}

/// Writes an address into the header of a umad buffer, in a way that `umad_debug` traces.
pub(super) fn set_address(umad: Buffer<'_>, address: &Address) {
    let Address { lid, qp, qkey, sl, .. } = *address;
    let Some(start) = umad.start().filter(|_| umad.size() >= FULL_SIZE) else { return };
    let mut own = [0; FULL_SIZE];
    if let Some(mut header) = Header::new(&mut own) {
        header.set_global_route(address.global_route);
    }
    // Our routes have no flow label, whose byte order would differ.
    let route = address.global_route.map_or(ptr::null(), |_| own[ADDRESS_OFFSET..].as_ptr());
    // SAFETY: there is room for the largest header, and `route` is NULL or an `ib_mad_addr_t`.
    unsafe {
        umad_set_addr(start, lid.into(), qp, sl.into(), qkey);
        umad_set_grh(start, route.cast());
        umad_set_pkey(start, address.pkey_index.into());
    }
}

pub(super) fn dump_address(header: &[u8; FULL_SIZE]) {
    // SAFETY: these bytes are a whole `ib_mad_addr_t`, which is read without alignment.
    unsafe { umad_addr_dump(header[ADDRESS_OFFSET..].as_ptr().cast()) };
}
