//! MADs, and the headers at their start.

use super::field::Field::*;
use super::place::copy_prefix;
use super::status::Status;
use super::{class, method};

pub const MAD_SIZE: usize = 256;
/// The size of the header that every class shares.
pub const COMMON_HEADER_SIZE: usize = 24;
/// The size of a directed route on the wire. Its first byte is reserved.
pub const PATH_SIZE: usize = 64;

const RMPP_VERSION: u32 = 1;
const RMPP_ACTIVE: u32 = 1;

/// What a MAD asks for or answers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Header {
    pub class: u8,
    pub method: u8,
    pub status: Status,
    pub tid: u64,
    pub attribute: u16,
    pub modifier: u32,
    /// The M_Key of an SMP. Other classes keep their own key or an RMPP header in its place.
    pub key: u64,
}

impl Header {
    /// Writes these fields, and leaves the other bytes of `mad` alone.
    #[inline]
    pub fn write(&self, mad: &mut [u8; MAD_SIZE]) {
        mad[..4].copy_from_slice(&[1, self.class, class::version(self.class), self.method]);
        IB_MAD_STATUS_F.set(mad, u16::from(self.status).into());
        IB_MAD_TRID_F.set64(mad, self.tid);
        IB_MAD_ATTRID_F.set(mad, self.attribute.into());
        IB_MAD_ATTRMOD_F.set(mad, self.modifier);
        IB_MAD_MKEY_F.set64(mad, self.key);
    }
}

/// The part of a directed SMP that steers it.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    pub ports: &'a [u8; PATH_SIZE],
    pub hops: u8,
    /// The LID before the route, or the permissive one.
    pub source_lid: u16,
    /// The LID after the route, or the permissive one.
    pub destination_lid: u16,
}

impl Path<'_> {
    /// Writes the route of a request or, by the method in `mad`, the way back of a response.
    #[inline]
    pub fn write(&self, mad: &mut [u8; MAD_SIZE]) {
        let (is_returning, hops) = (mad[3] & method::RESPONSE != 0, u32::from(self.hops));
        IB_DRSMP_DIRECTION_F.set(mad, is_returning.into());
        IB_DRSMP_HOPPTR_F.set(mad, if is_returning { hops + 1 } else { 0 });
        IB_DRSMP_HOPCNT_F.set(mad, hops);
        IB_DRSMP_DRSLID_F.set(mad, self.source_lid.into());
        IB_DRSMP_DRDLID_F.set(mad, self.destination_lid.into());
        if is_returning {
            IB_DRSMP_RPATH_F.set_array(mad, self.ports);
        } else {
            IB_DRSMP_PATH_F.set_array(mad, self.ports);
        }
    }
}

/// One management datagram.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mad(pub [u8; MAD_SIZE]);

impl Mad {
    pub const ZEROS: Self = Self([0; MAD_SIZE]);

    pub fn new(header: &Header) -> Self {
        let mut mad = Self::ZEROS;
        header.write(&mut mad.0);
        mad
    }

    pub fn class(&self) -> u8 {
        self.0[1]
    }

    /// With the response bit.
    pub fn method(&self) -> u8 {
        self.0[3]
    }

    /// Without the top bit, which is the direction in a directed SMP.
    pub fn status(&self) -> Status {
        (IB_DRSMP_STATUS_F.get(&self.0) as u16).into()
    }

    pub fn tid(&self) -> u64 {
        IB_MAD_TRID_F.get64(&self.0)
    }

    pub fn set_tid(&mut self, tid: u64) {
        IB_MAD_TRID_F.set64(&mut self.0, tid);
    }

    pub fn attribute(&self) -> u16 {
        IB_MAD_ATTRID_F.get(&self.0) as u16
    }

    pub fn modifier(&self) -> u32 {
        IB_MAD_ATTRMOD_F.get(&self.0)
    }

    /// The exit port of each hop, if this is a directed SMP.
    pub fn route(&self) -> Option<&[u8]> {
        let hops = (IB_DRSMP_HOPCNT_F.get(&self.0) as usize).min(PATH_SIZE - 1);
        let ports = IB_DRSMP_PATH_F.bytes(&self.0).get(1..=hops);
        ports.filter(|_| self.class() == class::DIRECTED_SMP)
    }

    /// Whether this ends a transaction, as opposed to starting one.
    pub fn is_response(&self) -> bool {
        match self.method() {
            method::TRAP_REPRESS => true,
            method::SEND => self.class() == class::BASEBOARD && self.modifier() & 1 != 0,
            method => method & method::RESPONSE != 0,
        }
    }

    /// Whether this is the start of an RMPP transfer, of one segment or more.
    pub fn is_rmpp(&self) -> bool {
        class::rmpp_data_offset(self.class()).is_some()
            && IB_SA_RMPP_VERS_F.get(&self.0) == RMPP_VERSION
            && IB_SA_RMPP_FLAGS_F.get(&self.0) & RMPP_ACTIVE != 0
    }

    /// The distance between the records of an SA reply, in bytes.
    pub fn record_size(&self) -> usize {
        IB_SA_ATTROFFS_F.get(&self.0) as usize * 8
    }

    /// Where the attribute lies in an SMP, a performance MAD or an SA MAD, up to the MAD's end.
    pub fn data(&self) -> &[u8] {
        match self.class() {
            class::SA => &self.0[class::SA_DATA_OFFSET..],
            _ => &self.0[class::DATA_OFFSET..],
        }
    }

    pub fn data_mut(&mut self) -> &mut [u8] {
        match self.class() {
            class::SA => &mut self.0[class::SA_DATA_OFFSET..],
            _ => &mut self.0[class::DATA_OFFSET..],
        }
    }

    pub fn set_data(&mut self, data: &[u8]) {
        copy_prefix(self.data_mut(), data);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directed_get_has_golden_bytes() {
        let mut mad = Mad::new(&Header {
            class: class::DIRECTED_SMP,
            method: method::GET,
            tid: 0xa1a2_a3a4,
            attribute: 0x15,
            modifier: 0x0102_0304,
            key: 0xb1b2_b3b4_b5b6_b7b8,
            ..Header::default()
        });
        let mut ports = [0; PATH_SIZE];
        ports[1..3].copy_from_slice(&[7, 9]);
        Path { ports: &ports, hops: 2, source_lid: 0x0c0d, destination_lid: 0xffff }
            .write(&mut mad.0);
        mad.set_data(&[0xee; 64]);
        #[rustfmt::skip]
        let header = [
            1, 0x81, 1, 1, 0, 0, 0, 2, 0, 0, 0, 0, 0xa1, 0xa2, 0xa3, 0xa4, 0, 0x15, 0, 0, 1, 2, 3, 4,
            0xb1, 0xb2, 0xb3, 0xb4, 0xb5, 0xb6, 0xb7, 0xb8, 0x0c, 0x0d, 0xff, 0xff,
        ];
        assert_eq!(mad.0[..36], header);
        assert_eq!(mad.0[126..132], [0xee, 0xee, 0, 7, 9, 0]);
        assert_eq!(mad.route(), Some([7, 9].as_slice()));
    }
}
