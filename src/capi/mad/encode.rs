//! Builds a MAD from a program's `ib_rpc_t`, destination and payload.

use std::ffi::{c_int, c_uint, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::error::{Mistake, required};
use super::warnings::warning;
use crate::capi::abi::{DrPath, PortId, RmppHeader, Rpc, RpcAttribute, RpcCc};
use crate::capi::fork;
use crate::capi::pointers::Buffer;
use crate::client::timing::Timing;
use crate::engine::Request;
use crate::engine::tids::OWN_TID_BIT;
use crate::wire::field::*;
use crate::wire::packet::{BASE_VERSION, MAD_SIZE, Mad};
use crate::wire::{class, method};

/// A transaction id that is neither 0 nor one that an engine would choose.
pub(super) fn new_tid() -> u32 {
    static COUNTER: AtomicU32 = AtomicU32::new(0);
    loop {
        // The nonce gives a parent and its forked child different ids, in case they share a
        // descriptor.
        let tid = COUNTER.fetch_add(1, Relaxed).wrapping_add(fork::nonce()) & !OWN_TID_BIT;
        if tid != 0 {
            return tid;
        }
    }
}

impl Rpc {
    /// A request whose data fills its class's part of the MAD.
    pub(super) fn new(
        class: u8,
        method: c_int,
        id: c_uint,
        r#mod: c_uint,
        timeout: c_uint,
    ) -> Self {
        let (attr, timeout) = (RpcAttribute { id, r#mod }, timeout as c_int);
        Self { mgtclass: class.into(), method, attr, timeout, ..Self::default() }
            .with_span(class::data(class))
    }

    pub(super) fn with_span(self, data: Range<usize>) -> Self {
        Self { dataoffs: data.start as c_int, datasz: data.len() as c_int, ..self }
    }

    pub(super) fn class(&self) -> u8 {
        self.mgtclass as u8
    }

    /// Gives a performance request the port's PM_Key, unless it has a key of its own.
    pub(super) fn with_pm_key(self, pm_key: u64) -> Self {
        let is_request = self.method as u8 & method::RESPONSE == 0;
        let lacks_key = self.class() == class::PERFORMANCE && is_request && self.mkey == 0;
        if lacks_key { Self { mkey: pm_key, ..self } } else { self }
    }

    /// Where the data lies in a message of at most `limit` bytes.
    pub(super) fn span(&self, limit: usize) -> Result<Range<usize>, Mistake> {
        match (usize::try_from(self.dataoffs), usize::try_from(self.datasz)) {
            (Ok(offset), Ok(size)) if offset + size <= limit => Ok(offset..offset + size),
            _ => Err(Mistake::Span { offset: self.dataoffs, size: self.datasz }),
        }
    }

    /// This request's part of a MAD. It is empty if a program without buffers left that undefined.
    pub(super) fn data<'a>(&self, mad: &'a Mad) -> &'a [u8] {
        self.span(MAD_SIZE).ok().and_then(|span| mad.0.get(span)).unwrap_or_default()
    }

    /// The program's buffer for this request's data.
    ///
    /// # Safety
    /// `start` is NULL or has `datasz` bytes, for as long as the result is used.
    pub(super) unsafe fn buffer<'a>(&self, start: *const c_void) -> Result<Buffer<'a>, Mistake> {
        let size = if start.is_null() { 0 } else { self.span(MAD_SIZE)?.len() };
        // SAFETY: `start` is NULL or has `datasz` bytes.
        Ok(unsafe { Buffer::new(start, size) })
    }

    /// Gives the request a TID unless it has one, and tells whether it did.
    pub(super) fn fill_tid(&mut self) -> bool {
        let is_missing = self.trid == 0;
        if is_missing {
            self.trid = new_tid().into();
        }
        is_missing
    }
}

/// What goes into a MAD beside its `ib_rpc_t` and its destination.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    /// Goes to `dataoffs`.
    pub payload: Buffer<'a>,
    pub cc_key: u64,
    pub rmpp: Option<RmppHeader>,
}

impl<'a> Parts<'a> {
    pub(super) const NONE: Self = Self::payload(Buffer::NONE);

    pub(super) const fn payload(payload: Buffer<'a>) -> Self {
        Self { payload, cc_key: 0, rmpp: None }
    }

    /// A copy of `*rpc`, and what the program passes beside it.
    ///
    /// # Safety
    /// `rpc` is NULL or an `ib_rpc_t`, and an `ib_rpc_cc_t` in that class. `rmpp` is NULL or valid.
    /// `payload` is NULL or has `datasz` bytes, for as long as the result is used.
    pub(super) unsafe fn read(
        rpc: *const Rpc,
        rmpp: *const RmppHeader,
        payload: *const c_void,
    ) -> Result<(Rpc, Self), Mistake> {
        // SAFETY: `rpc` and `rmpp` are NULL or valid.
        let (header, rmpp) = unsafe { (*required(rpc.as_ref(), "rpc")?, rmpp.as_ref().copied()) };
        let has_key = header.class() == class::CONGESTION;
        // SAFETY: in this class, `rpc` is the longer structure.
        let cc_key = if has_key { unsafe { (*rpc.cast::<RpcCc>()).cckey } } else { 0 };
        // SAFETY: `payload` is NULL or has `datasz` bytes.
        Ok((header, Self { payload: unsafe { header.buffer(payload) }?, cc_key, rmpp }))
    }
}

/// Writes the header fields that go in before the payload, which overwrites them if `dataoffs` is
/// small. It leaves the other bytes of `mad` alone. `copy_header` in `packets.rs` lists the same
/// fields.
pub(super) fn write_header(
    mad: &mut [u8; MAD_SIZE],
    rpc: &Rpc,
    path: Option<&DrPath>,
    cc_key: u64,
) -> Result<(), Mistake> {
    let class = rpc.class();
    let path = (class == class::DIRECTED_SMP).then(|| required(path, "drpath")?.on_the_wire());
    let path = path.transpose()?;
    mad[..4].copy_from_slice(&[BASE_VERSION, class, class::version(class), rpc.method as u8]);
    IB_MAD_STATUS_F.write(mad, rpc.rstatus.into());
    IB_MAD_TRID_F.write(mad, rpc.trid);
    IB_MAD_ATTRID_F.write(mad, rpc.attr.id.into());
    IB_MAD_ATTRMOD_F.write(mad, rpc.attr.r#mod.into());
    // Whatever the class keeps in this place, C programs have always written their key there.
    IB_MAD_MKEY_F.write(mad, if class == class::CONGESTION { cc_key } else { rpc.mkey });
    if class == class::SA {
        IB_SA_COMPMASK_F.write(mad, rpc.mask);
    }
    if let Some(path) = path {
        path.write(mad);
    }
    Ok(())
}

/// Writes the header fields that go in after the payload, and so win over it: the OUI and the RMPP
/// header.
pub(super) fn write_class_header(mad: &mut [u8; MAD_SIZE], rpc: &Rpc, rmpp: Option<RmppHeader>) {
    const NO_RESPONSE_TIME: u64 = 0x1f;
    if class::is_vendor_range2(rpc.class()) {
        IB_VEND2_OUI_F.write(mad, rpc.oui.into());
    }
    if let Some(rmpp) = rmpp.filter(|_| !class::is_smp(rpc.class())) {
        IB_SA_RMPP_VERS_F.write(mad, 1);
        IB_SA_RMPP_TYPE_F.write(mad, rmpp.r#type as u64);
        IB_SA_RMPP_RESP_F.write(mad, NO_RESPONSE_TIME);
        IB_SA_RMPP_FLAGS_F.write(mad, rmpp.flags as u64);
        IB_SA_RMPP_STATUS_F.write(mad, rmpp.status as u64);
        IB_SA_RMPP_D1_F.write(mad, rmpp.d1.into());
        IB_SA_RMPP_D2_F.write(mad, rmpp.d2.into());
    }
}

pub(super) fn request(
    rpc: &Rpc,
    dest: &PortId,
    parts: Parts<'_>,
    timing: Timing,
) -> Result<Request, Mistake> {
    let (address, mut mad) = (dest.checked_address(rpc.class())?, Mad::ZEROS);
    write_header(&mut mad.0, rpc, Some(&dest.drpath), parts.cc_key)?;
    let data = rpc.span(MAD_SIZE).unwrap_or(0..0);
    let reply_size = data.end;
    if let Some(data) = mad.0.get_mut(data) {
        parts.payload.read(data);
    }
    write_class_header(&mut mad.0, rpc, parts.rmpp);
    Ok(Request { reply_size, ..timing.request(mad, address) })
}

/// Prints the line that `mad_encode` has always printed for a bad route, and passes the mistake on.
pub(super) fn warn_of_bad_route(mistake: Mistake) -> Mistake {
    match mistake {
        Mistake::HopCount(count) => warning!("mad_encode", "dr path with hop count {count}"),
        Mistake::Null("drpath") => warning!("mad_encode", "encoding dr mad without drpath (null)"),
        _ => {}
    }
    mistake
}
