//! libibumad as libibmad sees it: through its C interface, so that a process has one copy of
//! its state.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_ulong, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use super::ioctl::MethodMask;
use super::{Errno, last_errno};
use crate::capi::abi::umad_header::{FULL_SIZE, Header};
use crate::capi::abi::{CaPair, DeviceNode, UmadCa, UmadPort};
use crate::wire::text::until_nul;

unsafe extern "C" {
    safe fn umad_init() -> c_int;
    safe fn umad_size() -> usize;
    safe fn umad_close_port(fd: c_int) -> c_int;
    safe fn umad_class_str(class: u8) -> *const c_char;
    safe fn umad_method_str(class: u8, method: u8) -> *const c_char;
    safe fn umad_attribute_str(class: u8, id: u16) -> *const c_char;
    safe fn umad_get_ca_device_list() -> *mut DeviceNode;
    fn umad_free_ca_device_list(head: *mut DeviceNode);
    fn umad_get_ca(name: *const c_char, ca: *mut UmadCa) -> c_int;
    fn umad_release_ca(ca: *mut UmadCa) -> c_int;
    fn umad_get_port(name: *const c_char, number: c_int, port: *mut UmadPort) -> c_int;
    fn umad_release_port(port: *mut UmadPort) -> c_int;
    fn umad_get_issm_path(name: *const c_char, port: c_int, path: *mut u8, max: c_int) -> c_int;
    fn umad_get_smi_gsi_pair_by_ca_name(
        name: *const c_char,
        port: u8,
        pair: *mut CaPair,
        needs_smi: c_uint,
    ) -> c_int;
    fn umad_open_port(name: *const c_char, port: c_int) -> c_int;
    fn umad_register(
        fd: c_int,
        class: c_int,
        version: c_int,
        rmpp_version: u8,
        methods: *const c_ulong,
    ) -> c_int;
    fn umad_register_oui(
        fd: c_int,
        class: c_int,
        rmpp_version: u8,
        oui: *const u8,
        methods: *const c_ulong,
    ) -> c_int;
    fn umad_set_addr(umad: *mut u8, lid: c_int, qp: u32, sl: c_int, qkey: u32) -> c_int;
    fn umad_addr_dump(address: *const c_void);
    fn umad_send(
        fd: c_int,
        agent: c_int,
        umad: *mut u8,
        length: c_int,
        timeout_ms: c_int,
        retries: c_int,
    ) -> c_int;
    fn umad_recv(fd: c_int, umad: *mut u8, length: *mut c_int, timeout_ms: c_int) -> c_int;
}

/// A call's negative result, with its `errno`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refusal {
    pub code: Errno,
    pub errno: Errno,
}

fn checked(result: c_int) -> Result<c_int, Refusal> {
    match result {
        0.. => Ok(result),
        _ => Err(Refusal { code: Errno::from_raw(result.wrapping_neg()), errno: last_errno() }),
    }
}

fn with_name<T>(name: Option<&[u8]>, call: impl FnOnce(*const c_char) -> T) -> T {
    let name = name.map(|name| CString::new(until_nul(name)).unwrap_or_default());
    call(name.as_deref().map_or(ptr::null(), CStr::as_ptr))
}

pub fn init() {
    umad_init();
}

#[inline]
pub fn header_size() -> usize {
    umad_size().min(FULL_SIZE)
}

pub fn open(adapter: Option<&[u8]>, port: c_int) -> Result<c_int, Refusal> {
    // SAFETY: the name is NULL or terminated.
    with_name(adapter, |name| checked(unsafe { umad_open_port(name, port) }))
}

pub fn close(fd: c_int) {
    umad_close_port(fd);
}

pub fn find_pair(adapter: Option<&[u8]>, port: u8, needs_smi: bool) -> Result<CaPair, Refusal> {
    let mut pair = CaPair::default();
    with_name(adapter, |name| {
        // SAFETY: the name is NULL or terminated, and `pair` is valid for writing.
        checked(unsafe {
            umad_get_smi_gsi_pair_by_ca_name(name, port, &mut pair, needs_smi.into())
        })
    })?;
    Ok(pair)
}

/// An agent, with an OUI or else a class version.
pub struct Agent<'a> {
    pub class: u8,
    pub version: u8,
    pub rmpp_version: u8,
    pub oui: Option<[u8; 3]>,
    pub methods: Option<&'a MethodMask>,
}

pub fn register(fd: c_int, agent: &Agent<'_>) -> Result<c_int, Errno> {
    let methods = agent.methods.map_or(ptr::null(), |methods| methods.as_ptr());
    let (class, rmpp_version) = (agent.class.into(), agent.rmpp_version);
    // SAFETY: the OUI has three bytes, and the mask is NULL or has sixteen.
    let result = unsafe {
        match &agent.oui {
            Some(oui) => umad_register_oui(fd, class, rmpp_version, oui.as_ptr(), methods),
            None => umad_register(fd, class, agent.version.into(), rmpp_version, methods),
        }
    };
    checked(result).map_err(|refusal| refusal.errno)
}

#[inline]
pub fn set_address(buffer: &mut [u8], lid: c_int, qp: u32, sl: u8, qkey: u32) {
    if let Some(header) = buffer.first_chunk_mut::<FULL_SIZE>() {
        // SAFETY: there is room for the largest header.
        unsafe { umad_set_addr(header.as_mut_ptr(), lid, qp, sl.into(), qkey) };
    }
}

pub fn dump_address(buffer: &[u8]) {
    let offset = std::mem::offset_of!(Header, address);
    if let Some(address) = buffer.get(offset..FULL_SIZE) {
        // SAFETY: these bytes are a whole `ib_mad_addr_t`, which is read without alignment.
        unsafe { umad_addr_dump(address.as_ptr().cast()) };
    }
}

fn mad_length(buffer: &[u8]) -> Result<c_int, Errno> {
    buffer.len().checked_sub(umad_size()).and_then(|n| n.try_into().ok()).ok_or(Errno::EINVAL)
}

pub fn send(fd: c_int, agent: c_int, buffer: &mut [u8], timeout_ms: c_int) -> Result<(), Errno> {
    let length = mad_length(buffer)?;
    // SAFETY: the buffer holds a header and `length` bytes.
    let result = unsafe { umad_send(fd, agent, buffer.as_mut_ptr(), length, timeout_ms, 0) };
    checked(result).map(drop).map_err(|refusal| refusal.errno)
}

/// Returns the MAD's length. If that is more than fits, the buffer holds the first segment and
/// the message is still queued.
pub fn receive(fd: c_int, buffer: &mut [u8], timeout_ms: c_int) -> Result<usize, Errno> {
    let mut length = mad_length(buffer)?;
    let room = length;
    // SAFETY: the buffer has room for a header and `length` bytes.
    match checked(unsafe { umad_recv(fd, buffer.as_mut_ptr(), &mut length, timeout_ms) }) {
        Err(refusal) if refusal.errno != Errno::ENOSPC || length <= room => Err(refusal.errno),
        _ => Ok(length as usize),
    }
}

/// The names of a class, a method and an attribute.
pub fn names(class: u8, method: u8, attribute: u16) -> [&'static [u8]; 3] {
    let attribute = umad_attribute_str(class, attribute.to_be());
    // SAFETY: all three are constant C strings.
    [umad_class_str(class), umad_method_str(class, method), attribute]
        .map(|name| unsafe { CStr::from_ptr(name) }.to_bytes())
}

/// The adapters' names, sorted.
pub fn adapter_names() -> Vec<Vec<u8>> {
    let (head, mut names) = (umad_get_ca_device_list(), Vec::new());
    let mut next = head;
    // SAFETY: the list is ours, and each node has a terminated name.
    unsafe {
        while let Some(node) = next.as_ref() {
            names.push(CStr::from_ptr(node.ca_name).to_bytes().to_vec());
            next = node.next;
        }
        umad_free_ca_device_list(head);
    }
    names.sort();
    names
}

/// An adapter's ports, without their P_Key tables.
pub fn ports_of(adapter: &[u8]) -> Vec<UmadPort> {
    let mut ca = MaybeUninit::<UmadCa>::zeroed();
    // SAFETY: zeros are a valid `UmadCa`, and its ports are read before they are released.
    with_name(Some(adapter), |name| unsafe {
        if umad_get_ca(name, ca.as_mut_ptr()) < 0 {
            return Vec::new();
        }
        let ports = ca.assume_init_ref().ports.iter().filter_map(|port| port.as_ref());
        let ports = ports.map(|port| UmadPort { pkeys: ptr::null_mut(), ..*port }).collect();
        umad_release_ca(ca.as_mut_ptr());
        ports
    })
}

/// The port that these arguments choose, without its P_Key table.
pub fn port(adapter: Option<&[u8]>, number: c_int) -> Option<UmadPort> {
    let mut port = MaybeUninit::<UmadPort>::zeroed();
    // SAFETY: zeros are a valid `UmadPort`, and releasing it leaves no dangling pointer.
    with_name(adapter, |name| unsafe {
        checked(umad_get_port(name, number, port.as_mut_ptr())).ok()?;
        umad_release_port(port.as_mut_ptr());
        Some(port.assume_init())
    })
}

/// The device node of the port that these arguments choose. It has the number of `issmN`.
pub fn device_path(adapter: Option<&[u8]>, number: c_int) -> Option<String> {
    let mut path = [0; 64];
    // SAFETY: the name is NULL or terminated, and `path` has the size given.
    let find = |name| unsafe { umad_get_issm_path(name, number, path.as_mut_ptr(), 64) };
    checked(with_name(adapter, find)).ok()?;
    Some(String::from_utf8_lossy(until_nul(&path)).replace("issm", "umad"))
}
