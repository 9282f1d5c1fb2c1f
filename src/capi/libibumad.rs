//! How libibmad opens ports, sends and receives: through libibumad's C interface, as any program
//! does.
//!
//! It could call `host` directly. But programs mix the calls of both libraries on one port, and
//! ibsim asks libibumad for the header's size, so a process must have a single copy of libibumad's
//! state.

use std::ffi::{CStr, CString, c_char, c_int, c_ulong};
use std::os::fd::RawFd;
use std::ptr;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Duration;

use super::abi::MethodMask;
use super::cancel::without_cancellation;
use crate::client::Transport;
use crate::client::fault::PortName;
use crate::client::traps::Registrar;
use crate::host;
use crate::sys::wake::in_whole_ms;
use crate::sys::{Errno, fd};
use crate::wire::class;
use crate::wire::umad::FULL_SIZE;

unsafe extern "C" {
    safe fn umad_size() -> usize;
    fn umad_close_port(fd: c_int) -> c_int;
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

/// A failure of a libibumad call. `code` is the negative result as an error number, and often
/// differs from `errno`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Refusal {
    pub code: Errno,
    pub errno: Errno,
}

pub(super) fn checked(result: c_int) -> Result<c_int, Refusal> {
    if result >= 0 {
        return Ok(result);
    }
    let code = Errno::from_raw(result.wrapping_neg());
    match Errno::last() {
        // rdma-core's libibumad does not always set it.
        Errno::UnknownErrno => Err(Refusal { code, errno: Errno::EIO }),
        errno => Err(Refusal { code, errno }),
    }
}

/// Lends `call` the adapter's name as a C string, or NULL for the default.
pub(super) fn with_adapter<T>(name: PortName, call: impl FnOnce(*const c_char) -> T) -> T {
    let adapter = name.adapter().and_then(|adapter| CString::new(adapter).ok());
    call(adapter.as_deref().map_or(ptr::null(), CStr::as_ptr))
}

pub(super) fn header_size() -> usize {
    umad_size().min(FULL_SIZE)
}

fn mad_length(buffer: &[u8]) -> Result<c_int, Errno> {
    buffer.len().checked_sub(umad_size()).and_then(|n| n.try_into().ok()).ok_or(Errno::EINVAL)
}

/// An agent to be registered, in its class's usual version. With an OUI, libibumad uses version 1.
#[derive(Default)]
pub(super) struct UmadAgent<'a> {
    pub class: u8,
    pub rmpp_version: u8,
    pub oui: Option<[u8; 3]>,
    pub methods: Option<&'a MethodMask>,
}

const NONE: c_int = -1;

/// A port of libibumad's, with its agents. It is the `Transport` of C programs, and closes when it
/// is dropped.
pub(super) struct Libibumad {
    /// libibumad's port id, which is negative if the port is not open.
    fd: AtomicI32,
    /// The id of each class's agent, or `NONE`.
    agents: [AtomicI32; 256],
}

impl Libibumad {
    pub(super) fn open(name: PortName) -> Result<Self, Refusal> {
        // SAFETY: the adapter's name is NULL or terminated.
        with_adapter(name, |adapter| checked(unsafe { umad_open_port(adapter, name.number) }))
            .map(Self::with_id)
    }

    /// A device that is not open, and has this negative number for an id.
    pub(super) fn unopened(code: Errno) -> Self {
        Self::with_id(-(code as c_int))
    }

    fn with_id(fd: c_int) -> Self {
        Self { fd: AtomicI32::new(fd), agents: [const { AtomicI32::new(NONE) }; 256] }
    }

    pub(super) fn is_open(&self) -> bool {
        self.descriptor() >= 0
    }

    /// Registers an agent, which sends its class from then on, and returns its id.
    pub(super) fn register(&self, agent: &UmadAgent<'_>) -> Result<c_int, Errno> {
        self.new_agent(agent).inspect(|&id| self.agent_of(agent.class).store(id, Relaxed))
    }

    fn new_agent(&self, agent: &UmadAgent<'_>) -> Result<c_int, Errno> {
        let methods = agent.methods.map_or(ptr::null(), |methods| methods.as_ptr());
        let (class, version) = (agent.class.into(), class::version(agent.class).into());
        let (fd, rmpp_version) = (self.descriptor(), agent.rmpp_version);
        // SAFETY: the port is ours, and is not closed under a call. The OUI has three bytes, and the
        // mask is NULL or has sixteen.
        let result = unsafe {
            match &agent.oui {
                Some(oui) => umad_register_oui(fd, class, rmpp_version, oui.as_ptr(), methods),
                None => umad_register(fd, class, version, rmpp_version, methods),
            }
        };
        checked(result).map_err(|refusal| refusal.errno)
    }

    #[allow(clippy::indexing_slicing)] // There is an entry for every byte.
    fn agent_of(&self, class: u8) -> &AtomicI32 {
        &self.agents[usize::from(class)]
    }
}

impl Transport for Libibumad {
    fn descriptor(&self) -> RawFd {
        self.fd.load(Relaxed)
    }

    fn header_size(&self) -> usize {
        header_size()
    }

    fn agent(&self, class: u8) -> Option<u32> {
        self.agent_of(class).load(Relaxed).try_into().ok()
    }

    fn send(&self, agent: u32, buffer: &mut [u8], timeout_ms: u32) -> Result<(), Errno> {
        let (fd, length) = (self.descriptor(), mad_length(buffer)?);
        // SAFETY: the port is ours, and is not closed under a call. The buffer holds a header and
        // `length` bytes.
        let result = unsafe {
            umad_send(fd, agent as c_int, buffer.as_mut_ptr(), length, timeout_ms as c_int, 0)
        };
        checked(result).map(drop).map_err(|refusal| refusal.errno)
    }

    fn receive(
        &self,
        buffer: &mut [u8],
        timeout: Option<Duration>,
    ) -> Result<Option<usize>, Errno> {
        let (fd, room, timeout_ms) = (self.descriptor(), mad_length(buffer)?, in_whole_ms(timeout));
        let mut length = room;
        // SAFETY: the port is ours, and is not closed under a call. The buffer has room for a header
        // and `length` bytes.
        let result = unsafe { umad_recv(fd, buffer.as_mut_ptr(), &mut length, timeout_ms) };
        match checked(result).map_err(|refusal| refusal.errno) {
            Ok(_) => Ok(Some(length as usize)),
            // The buffer holds the first segment, and the message is still queued.
            Err(Errno::ENOSPC) if length > room => Ok(Some(length as usize)),
            Err(Errno::ETIMEDOUT | Errno::EAGAIN) => Ok(None),
            Err(errno) => Err(errno),
        }
    }

    fn close(&self) {
        if let Ok(fd) = self.fd.fetch_update(Relaxed, Relaxed, |fd| (fd >= 0).then_some(NONE)) {
            // SAFETY: the port is ours, and the update has taken its only id.
            without_cancellation(|| unsafe { umad_close_port(fd) });
        }
    }
}

impl Registrar for Libibumad {
    fn add_agent(&self, agent: &host::Agent) -> Result<u32, Errno> {
        let &host::Agent { class, rmpp_version, methods, .. } = agent;
        let mask: MethodMask =
            std::array::from_fn(|word| (methods >> (word as u32 * c_ulong::BITS)) as c_ulong);
        let agent = UmadAgent { class, rmpp_version, oui: None, methods: Some(&mask) };
        self.new_agent(&agent).map(|id| id as u32)
    }

    fn remove_agent(&self, id: u32) {
        // SAFETY: the port and the agent are ours, and the port is not closed under a call.
        unsafe { umad_unregister(self.descriptor(), id as c_int) };
    }

    fn is_simulated(&self) -> bool {
        fd::is_simulated(self.descriptor())
    }
}

impl Drop for Libibumad {
    fn drop(&mut self) {
        self.close();
    }
}
