//! libibumad as the other libraries see it: through its C interface, so that a process has one copy
//! of its state.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_ulong, c_void};
use std::ptr;

use super::abi::CaPair;
use super::pointers::Buffer;
use crate::client::fault::{Cause, OpenStep};
use crate::sys::Errno;
use crate::sys::ioctl::MethodMask;
use crate::wire::class;
use crate::wire::text::until_nul;
use crate::wire::umad::{Address, FULL_SIZE, Header};

unsafe extern "C" {
    safe fn umad_init() -> c_int;
    safe fn umad_size() -> usize;
    fn umad_close_port(fd: c_int) -> c_int;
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
    fn umad_unregister(fd: c_int, agent: c_int) -> c_int;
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

impl Refusal {
    /// Of a call that opens a port, whose code tells how far it got.
    pub fn cause(self, needs_smi: bool) -> Cause {
        let step = match self.code {
            Errno::EOPNOTSUPP => OpenStep::Driver,
            Errno::EIO => OpenStep::Device,
            _ => OpenStep::Choice,
        };
        Cause::Open { step, errno: self.errno, needs_smi }
    }
}

fn checked(result: c_int) -> Result<c_int, Refusal> {
    let code = Errno::from_raw(result.wrapping_neg());
    match (result, Errno::last()) {
        (0.., _) => Ok(result),
        // rdma-core's libibumad does not always set it.
        (_, Errno::UnknownErrno) => Err(Refusal { code, errno: Errno::EIO }),
        (_, errno) => Err(Refusal { code, errno }),
    }
}

fn with_name<T>(name: Option<&[u8]>, call: impl FnOnce(*const c_char) -> T) -> T {
    let name = name.and_then(|name| CString::new(until_nul(name)).ok());
    call(name.as_deref().map_or(ptr::null(), CStr::as_ptr))
}

pub fn init() {
    umad_init();
}

pub fn header_size() -> usize {
    umad_size().min(FULL_SIZE)
}

pub fn open(adapter: Option<&[u8]>, port: c_int) -> Result<c_int, Refusal> {
    // SAFETY: the name is NULL or terminated.
    with_name(adapter, |name| checked(unsafe { umad_open_port(name, port) }))
}

/// # Safety
/// `fd` is an open port, which nothing uses from now on.
pub unsafe fn close(fd: c_int) {
    // SAFETY: the caller gives the port up.
    unsafe { umad_close_port(fd) };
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

impl Agent<'_> {
    pub fn client(class: u8, rmpp_version: u8) -> Self {
        Self { class, version: class::version(class), rmpp_version, oui: None, methods: None }
    }
}

/// # Safety
/// `fd` is negative, or a port that stays open during the call.
pub unsafe fn register(fd: c_int, agent: &Agent<'_>) -> Result<c_int, Errno> {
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

/// # Safety
/// As for [`register`], and the agent is the caller's.
pub unsafe fn unregister(fd: c_int, agent: c_int) {
    // SAFETY: the port and the agent are the caller's.
    unsafe { umad_unregister(fd, agent) };
}

/// Writes an address into the header of a umad buffer, in a way that `umad_debug` traces.
pub fn set_address(umad: Buffer<'_>, address: &Address) {
    let Address { lid, qp, qkey, sl, .. } = *address;
    let Some(start) = umad.start().filter(|_| umad.size() >= FULL_SIZE) else { return };
    // SAFETY: there is room for the largest header.
    unsafe { umad_set_addr(start, lid.into(), qp, sl.into(), qkey) };
    let size = header_size();
    umad.overlay(|bytes: &mut [u8; FULL_SIZE]| {
        if let Some(mut header) = Header::new(bytes.split_at_mut(size).0) {
            header.set_global_route(address.global_route);
            header.set_pkey_index(address.pkey_index);
        }
    });
}

pub fn dump_address(header: &[u8; FULL_SIZE]) {
    const ADDRESS_OFFSET: usize = 20;
    // SAFETY: these bytes are a whole `ib_mad_addr_t`, which is read without alignment.
    unsafe { umad_addr_dump(header[ADDRESS_OFFSET..].as_ptr().cast()) };
}

fn mad_length(buffer: &[u8]) -> Result<c_int, Errno> {
    buffer.len().checked_sub(umad_size()).and_then(|n| n.try_into().ok()).ok_or(Errno::EINVAL)
}

/// # Safety
/// `fd` is negative, or a port that stays open during the call.
pub unsafe fn send(
    fd: c_int,
    agent: c_int,
    buffer: &mut [u8],
    timeout_ms: c_int,
) -> Result<(), Errno> {
    let length = mad_length(buffer)?;
    // SAFETY: the buffer holds a header and `length` bytes.
    let result = unsafe { umad_send(fd, agent, buffer.as_mut_ptr(), length, timeout_ms, 0) };
    checked(result).map(drop).map_err(|refusal| refusal.errno)
}

/// Returns the MAD's length. If that is more than fits, the buffer holds the first segment and
/// the message is still queued.
///
/// # Safety
/// `fd` is negative, or a port that stays open during the call.
pub unsafe fn receive(fd: c_int, buffer: &mut [u8], timeout_ms: c_int) -> Result<usize, Errno> {
    let mut length = mad_length(buffer)?;
    let room = length;
    // SAFETY: the buffer has room for a header and `length` bytes.
    match checked(unsafe { umad_recv(fd, buffer.as_mut_ptr(), &mut length, timeout_ms) }) {
        Err(refusal) if refusal.errno != Errno::ENOSPC || length <= room => Err(refusal.errno),
        _ => Ok(length as usize),
    }
}
