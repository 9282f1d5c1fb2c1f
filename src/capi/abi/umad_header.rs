//! The driver's header, which comes before the MAD in every buffer.

use std::ffi::c_int;

/// The header's size on a descriptor without a P_Key index.
pub const SHORT_SIZE: usize = size_of::<Header>();
/// Its size with the index, which follows [`Header`].
pub const FULL_SIZE: usize = SHORT_SIZE + 8;

/// The part that both sizes share. It is packed because programs keep it in byte arrays.
#[repr(C, packed)]
#[derive(Clone, Copy, Default)]
pub struct Header {
    pub agent: c_int,
    /// 0, or the `errno` of a send that failed.
    pub status: c_int,
    pub timeout_ms: c_int,
    pub retries: c_int,
    /// Of the whole message, this header included.
    pub length: u32,
    pub address: Address,
}

/// The remote end of a MAD: `ib_mad_addr_t` up to its P_Key index. The arrays are big-endian.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Address {
    pub qp: [u8; 4],
    pub qkey: [u8; 4],
    pub lid: [u8; 2],
    pub sl: u8,
    pub path_bits: u8,
    pub grh_present: u8,
    pub gid_index: u8,
    pub hop_limit: u8,
    pub traffic_class: u8,
    pub gid: [u8; 16],
    pub flow_label: [u8; 4],
}

const _: () = assert!(SHORT_SIZE == 56 && align_of::<Header>() == 1);

impl Address {
    pub fn qp(&self) -> u32 {
        u32::from_be_bytes(self.qp)
    }

    pub fn lid(&self) -> u16 {
        u16::from_be_bytes(self.lid)
    }

    pub fn set_local_route(&mut self, lid: u16, qp: u32, sl: u8, qkey: u32) {
        self.lid = lid.to_be_bytes();
        self.qp = qp.to_be_bytes();
        self.sl = sl;
        self.qkey = qkey.to_be_bytes();
    }

    /// Takes the global route of `source`, or drops its own.
    pub fn set_global_route(&mut self, source: Option<Self>) {
        self.grh_present = source.is_some().into();
        if let Some(source) = source {
            self.gid = source.gid;
            self.flow_label = source.flow_label;
            self.hop_limit = source.hop_limit;
            self.traffic_class = source.traffic_class;
        }
    }
}

/// The P_Key index of a buffer that has the full header.
pub fn pkey_index(buffer: &[u8]) -> u16 {
    let bytes = buffer.get(SHORT_SIZE..).and_then(<[u8]>::first_chunk);
    bytes.map_or(0, |bytes| u16::from_ne_bytes(*bytes))
}

/// Does nothing to a short header.
#[inline]
pub fn set_pkey_index(header: &mut [u8], index: u16) {
    if let Some(place) = header.get_mut(SHORT_SIZE..).and_then(<[u8]>::first_chunk_mut) {
        *place = index.to_ne_bytes();
    }
}
