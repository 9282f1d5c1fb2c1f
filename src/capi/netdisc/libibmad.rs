//! libibmad as libibnetdisc sees it: through its C interface, as any program does.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicI32, Ordering};

use crate::capi::abi::{DrPath, FieldId, LOCAL_PATH, LOCAL_PORT, PortId, PortsPair};
use crate::capi::cancel::without_cancellation;
use crate::wire::{NodeType, class};

unsafe extern "C" {
    safe static ibdebug: AtomicI32;

    pub(super) fn mad_get_field(buffer: *mut c_void, offset: c_int, field: FieldId) -> u32;
    fn mad_dump_node_type(text: *mut c_char, size: c_int, value: *mut c_void, length: c_int);
    fn portid2str(id: *mut PortId) -> *mut c_char;
    fn str2drpath(path: *mut DrPath, text: *const c_char, drslid: c_int, drdlid: c_int) -> c_int;
    fn mad_rpc_open_port2(
        adapter: *const c_char,
        port: c_int,
        classes: *mut c_int,
        count: c_int,
        needs_smi: c_uint,
    ) -> *mut PortsPair;
    fn mad_rpc_close_port2(pair: *mut PortsPair);
    fn mad_rpc_set_timeout(port: *mut c_void, timeout_ms: c_int);
    fn mad_rpc_set_retries(port: *mut c_void, tries: c_int);
    fn smp_mkey_set(port: *mut c_void, key: u64);
    fn ib_resolve_self_via(
        id: *mut PortId,
        number: *mut c_int,
        gid: *mut c_void,
        port: *const c_void,
    ) -> c_int;
}

pub(super) fn is_debugging() -> bool {
    ibdebug.load(Ordering::Relaxed) != 0
}

/// A node type's name, with a terminator.
pub(super) fn node_type_name(node_type: NodeType) -> [u8; 64] {
    let (mut text, mut value) = ([0; 64], c_int::from(u8::from(node_type)));
    // SAFETY: `text` has 64 bytes, and `value` 4.
    unsafe { mad_dump_node_type(text.as_mut_ptr().cast(), 64, (&raw mut value).cast(), 4) };
    text
}

/// Lends a destination's text to `use_text`.
pub(super) fn with_text<T>(mut id: PortId, use_text: impl FnOnce(&[u8]) -> T) -> T {
    // SAFETY: the result is a C string, which lasts until this thread's next such call.
    let text = unsafe { CStr::from_ptr(portid2str(&mut id)) }.to_owned();
    use_text(text.to_bytes())
}

pub(super) fn parse_route(text: &CStr) -> Option<DrPath> {
    let mut path = LOCAL_PATH;
    // SAFETY: `path` is valid for writing, and `text` is terminated and only read.
    (unsafe { str2drpath(&mut path, text.as_ptr(), 0, 0) } >= 0).then_some(path)
}

/// A port that libibmad has opened for SMPs.
pub(super) struct SmiPort(NonNull<PortsPair>);

impl SmiPort {
    /// On `None`, errno has the cause.
    pub(super) fn open(adapter: Option<&CStr>, port: c_int) -> Option<Self> {
        let mut classes = [class::SMP, class::DIRECTED_SMP].map(c_int::from);
        let adapter = adapter.map_or(ptr::null(), CStr::as_ptr);
        // SAFETY: the name is NULL or terminated, and there are two classes.
        NonNull::new(unsafe { mad_rpc_open_port2(adapter, port, classes.as_mut_ptr(), 2, 1) })
            .map(Self)
    }

    fn pair(&self) -> &PortsPair {
        // SAFETY: the pair is ours until it is closed on drop.
        unsafe { self.0.as_ref() }
    }

    /// The name of the device that carries SMPs, which on a multi-plane adapter is one of its own.
    pub(super) fn adapter(&self) -> [u8; 20] {
        self.pair().smi.ca_name
    }

    /// Asks the port for its LID. On `None`, errno has the cause.
    pub(super) fn lid(&self, timeout_ms: c_int, tries: c_int, m_key: u64) -> Option<u16> {
        let (port, mut id) = (self.pair().smi.port.cast::<c_void>(), LOCAL_PORT);
        // SAFETY: the port is open, `id` is valid for writing, and the other outputs may be NULL.
        let result = unsafe {
            mad_rpc_set_timeout(port, timeout_ms);
            mad_rpc_set_retries(port, tries);
            smp_mkey_set(port, m_key);
            ib_resolve_self_via(&mut id, ptr::null_mut(), ptr::null_mut(), port)
        };
        (result >= 0).then_some(id.lid as u16)
    }
}

impl Drop for SmiPort {
    fn drop(&mut self) {
        // SAFETY: the pair is open, and nothing uses it after this.
        without_cancellation(|| unsafe { mad_rpc_close_port2(self.0.as_ptr()) });
    }
}
