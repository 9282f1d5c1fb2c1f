//! Building MADs.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::address::{PERMISSIVE_LID, or_permissive};
use super::warnings::warning;
use super::{Error, method};
use crate::capi::abi::umad_header::{self, Address};
use crate::capi::abi::{
    Attribute, DrPath, IB_MAD_SIZE, IB_SUBNET_PATH_HOPS_MAX, PortId, RmppHeader, Rpc,
};
use crate::sys::memory::header_of_mut;
use crate::sys::{libibumad, process};
use crate::wire::class;
use crate::wire::field::Field::*;
use crate::wire::place::copy_prefix;

/// A transaction id of 32 bits, never 0. The kernel owns the upper half.
#[inline]
pub fn new_tid() -> u32 {
    static COUNTER: AtomicU32 = AtomicU32::new(0);
    loop {
        // The nonce keeps a parent and its child apart on a descriptor that they share.
        let tid = COUNTER.fetch_add(1, Relaxed).wrapping_add(process::nonce());
        if tid != 0 {
            return tid;
        }
    }
}

pub fn class_version(class: u8) -> u8 {
    if matches!(class, class::SA | class::CONGESTION) { 2 } else { 1 }
}

impl Rpc {
    /// A request whose data fills `data` of the MAD.
    pub fn new(
        class: u8,
        method: c_int,
        attr: Attribute,
        data: Range<usize>,
        timeout: u32,
    ) -> Self {
        let (dataoffs, datasz) = (data.start as c_int, data.len() as c_int);
        let timeout = timeout as c_int;
        Self { mgtclass: class.into(), method, attr, dataoffs, datasz, timeout, ..Self::default() }
    }

    #[inline]
    pub fn class(&self) -> u8 {
        self.mgtclass as u8
    }

    /// Where the data lies in a message of at most `limit` bytes.
    #[inline]
    pub fn span(&self, limit: usize) -> Result<Range<usize>, Error> {
        match (usize::try_from(self.dataoffs), usize::try_from(self.datasz)) {
            (Ok(offset), Ok(size)) if offset + size <= limit => Ok(offset..offset + size),
            _ => Err(Error::Span { offset: self.dataoffs, size: self.datasz }),
        }
    }

    /// This request's part of a MAD.
    pub fn data<'a>(&self, mad: &'a [u8]) -> &'a [u8] {
        self.span(mad.len()).ok().and_then(|span| mad.get(span)).unwrap_or_default()
    }
}

/// What goes into a MAD beside its `ib_rpc_t` and its destination.
#[derive(Clone, Copy, Default)]
pub struct Parts<'a> {
    /// Goes to `dataoffs`. It may be empty.
    pub payload: &'a [u8],
    pub cc_key: u64,
    pub rmpp: Option<RmppHeader>,
}

impl<'a> Parts<'a> {
    #[inline]
    pub fn payload(payload: &'a [u8]) -> Self {
        Self { payload, ..Self::default() }
    }
}

/// Writes the header's fields and the payload, and leaves the other bytes of `message`.
#[inline(always)]
pub fn encode(
    message: &mut [u8],
    rpc: &mut Rpc,
    path: Option<&DrPath>,
    parts: Parts<'_>,
) -> Result<(), Error> {
    let class = rpc.class();
    let path = if class == class::DIRECTED_SMP { Some(checked(path)?) } else { None };
    let mad = message.first_chunk_mut::<IB_MAD_SIZE>().ok_or(Error::BufferTooSmall)?;
    if rpc.trid == 0 {
        rpc.trid = new_tid().into();
    }
    mad[..4].copy_from_slice(&[1, class, class_version(class), rpc.method as u8]);
    IB_MAD_STATUS_F.set(mad, rpc.rstatus);
    IB_MAD_TRID_F.set64(mad, rpc.trid);
    IB_MAD_ATTRID_F.set(mad, rpc.attr.id);
    IB_MAD_ATTRMOD_F.set(mad, rpc.attr.r#mod);
    IB_MAD_MKEY_F.set64(mad, rpc.mkey);
    match class {
        class::SA => IB_SA_COMPMASK_F.set64(mad, rpc.mask),
        class::CONGESTION => IB_CC_CCKEY_F.set64(mad, parts.cc_key),
        _ => {}
    }
    if let Some(path) = path {
        encode_path(mad, path, rpc.method & method::RESPONSE != 0);
    }
    copy_prefix(message.get_mut(rpc.dataoffs as usize..).unwrap_or_default(), parts.payload);
    if class::is_vendor_range2(class) {
        IB_VEND2_OUI_F.set(message, rpc.oui);
    }
    if let Some(rmpp) = parts.rmpp.filter(|_| !class::is_smp(class)) {
        encode_rmpp(message, &rmpp);
    }
    Ok(())
}

#[inline]
fn checked(path: Option<&DrPath>) -> Result<&DrPath, Error> {
    match path {
        Some(path) if (0..IB_SUBNET_PATH_HOPS_MAX as c_int).contains(&path.cnt) => Ok(path),
        Some(path) => Err(Error::HopCount(path.cnt)),
        None => Err(Error::Null("drpath")),
    }
}

/// Fills a umad buffer: the driver's header of `header_size` bytes, then the MAD.
#[inline(always)]
pub fn build(
    buffer: &mut [u8],
    header_size: usize,
    rpc: &mut Rpc,
    dest: &PortId,
    parts: Parts<'_>,
) -> Result<(), Error> {
    encode(buffer.get_mut(header_size..).unwrap_or_default(), rpc, Some(&dest.drpath), parts)?;
    address(buffer, header_size, rpc.class(), dest);
    Ok(())
}

/// Prints the line that `mad_encode` has always printed for a bad route, and passes the error on.
#[cold]
pub fn warn_of_bad_route(error: Error) -> Error {
    match error {
        Error::HopCount(count) => warning!("mad_encode", "dr path with hop count {count}"),
        Error::Null(_) => warning!("mad_encode", "encoding dr mad without drpath (null)"),
        _ => {}
    }
    error
}

#[inline]
fn encode_path(mad: &mut [u8; IB_MAD_SIZE], path: &DrPath, is_returning: bool) {
    let hops = path.cnt as u32;
    IB_DRSMP_DIRECTION_F.set(mad, is_returning.into());
    IB_DRSMP_HOPPTR_F.set(mad, if is_returning { hops + 1 } else { 0 });
    IB_DRSMP_HOPCNT_F.set(mad, hops);
    IB_DRSMP_DRSLID_F.set(mad, or_permissive(path.drslid).into());
    IB_DRSMP_DRDLID_F.set(mad, or_permissive(path.drdlid).into());
    if is_returning {
        IB_DRSMP_RPATH_F.set_array(mad, &path.p);
    } else {
        IB_DRSMP_PATH_F.set_array(mad, &path.p);
    }
}

fn encode_rmpp(mad: &mut [u8], rmpp: &RmppHeader) {
    const NO_RESPONSE_TIME: u32 = 0x1f;
    IB_SA_RMPP_VERS_F.set(mad, 1);
    IB_SA_RMPP_TYPE_F.set(mad, rmpp.r#type as u32);
    IB_SA_RMPP_RESP_F.set(mad, NO_RESPONSE_TIME);
    IB_SA_RMPP_FLAGS_F.set(mad, rmpp.flags as u32);
    IB_SA_RMPP_STATUS_F.set(mad, rmpp.status as u32);
    IB_SA_RMPP_D1_F.set(mad, rmpp.d1);
    IB_SA_RMPP_D2_F.set(mad, rmpp.d2);
}

/// Writes the destination into the driver's header.
#[inline(always)]
pub fn address(buffer: &mut [u8], header_size: usize, class: u8, dest: &PortId) {
    let starts_by_lid = dest.lid > 0 && dest.drpath.drslid != PERMISSIVE_LID;
    let (lid, qp, sl, qkey) = match class {
        class::DIRECTED_SMP if starts_by_lid => (dest.lid, 0, 0, 0),
        class::DIRECTED_SMP => (PERMISSIVE_LID.into(), 0, 0, 0),
        class::SMP => (dest.lid, dest.qp, 0, 0),
        _ => (dest.lid, dest.qp, dest.sl, dest.qkey),
    };
    // Through libibumad, which traces it.
    libibumad::set_address(buffer, lid, qp, sl, qkey);

    let is_gmp = !class::is_smp(class);
    let header = buffer.get_mut(..header_size).unwrap_or_default();
    umad_header::set_pkey_index(header, if is_gmp { dest.pkey_idx as u16 } else { 0 });
    if let Some(header) = header_of_mut(header) {
        let route = || Address { gid: dest.gid, hop_limit: u8::MAX, ..Address::default() };
        header.address.set_global_route((is_gmp && dest.grh_present != 0).then(route));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directed_get_has_golden_bytes() {
        let attr = Attribute { id: 0x15, r#mod: 0x0102_0304 };
        let rpc = Rpc::new(class::DIRECTED_SMP, method::GET, attr, 64..128, 0);
        let mut rpc = Rpc { trid: 0xa1a2_a3a4, mkey: 0xb1b2_b3b4_b5b6_b7b8, ..rpc };
        let mut path = DrPath::LOCAL;
        path.read(b"0,7,9", 0x0c0d, 0).unwrap();
        let mut mad = [0; IB_MAD_SIZE];
        encode(&mut mad, &mut rpc, Some(&path), Parts::payload(&[0xee; 64])).unwrap();
        #[rustfmt::skip]
        let header = [
            1, 0x81, 1, 1, 0, 0, 0, 2, 0, 0, 0, 0, 0xa1, 0xa2, 0xa3, 0xa4, 0, 0x15, 0, 0, 1, 2, 3, 4,
            0xb1, 0xb2, 0xb3, 0xb4, 0xb5, 0xb6, 0xb7, 0xb8, 0x0c, 0x0d, 0xff, 0xff,
        ];
        assert_eq!(mad[..36], header);
        assert_eq!(mad[126..132], [0xee, 0xee, 0, 7, 9, 0]);
    }
}
