//! The `Mad` type, with methods for the header that all classes share and for the headers of single
//! classes.

use std::io;
use std::ops::{Range, RangeInclusive};

use super::attribute::{Attribute, CongestionLog, Layout, Modifier};
use super::bytes::copy_prefix;
use super::field::*;
use super::status::Status;
use super::{class, method};

pub(crate) const MAD_SIZE: usize = 256;
/// The size of the header that every class shares.
pub(crate) const COMMON_HEADER_SIZE: usize = 24;
/// The size of a directed route on the wire. Its first byte is reserved.
pub(crate) const PATH_SIZE: usize = 64;

/// The attributes that are the same in every class: ClassPortInfo, Notice and InformInfo.
const COMMON_ATTRIBUTES: RangeInclusive<u16> = 1..=3;
pub(crate) const BASE_VERSION: u8 = 1;
const RMPP_VERSION: u64 = 1;
const RMPP_ACTIVE: u64 = 1;

/// The fields of a directed SMP that say where it goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DirectedPath<'a> {
    pub ports: &'a [u8; PATH_SIZE],
    pub hops: u8,
    /// The LID before the route, or the permissive one.
    pub source_lid: u16,
    /// The LID after the route, or the permissive one.
    pub destination_lid: u16,
}

impl DirectedPath<'_> {
    /// Writes the route of a request or, by the method in `mad`, the way back of a response.
    #[inline]
    pub(crate) fn write(&self, mad: &mut [u8; MAD_SIZE]) {
        let (is_returning, hops) = (mad[3] & method::RESPONSE != 0, u64::from(self.hops));
        IB_DRSMP_DIRECTION_F.write(mad, is_returning.into());
        IB_DRSMP_HOPPTR_F.write(mad, if is_returning { hops + 1 } else { 0 });
        IB_DRSMP_HOPCNT_F.write(mad, hops);
        IB_DRSMP_DRSLID_F.write(mad, self.source_lid.into());
        IB_DRSMP_DRDLID_F.write(mad, self.destination_lid.into());
        if is_returning {
            IB_DRSMP_RPATH_F.write_bytes(mad, self.ports);
        } else {
            IB_DRSMP_PATH_F.write_bytes(mad, self.ports);
        }
    }
}

/// One management datagram, for raw calls and servers.
///
/// A port gives a request its transaction id, and an SMP the class and route of its destination.
/// What has no method here is reached through a [`Field`], such as the SA's component mask.
///
/// ```
/// use ibmad::{Mad, Status, method};
///
/// let ping = Mad::request(0x32, method::GET, 0).with_oui(0x00_1405).with_data(b"ping")?;
/// let pong = ping.response(Status::OK).with_data(b"pong")?;
/// assert!(pong.is_response() && pong.data().starts_with(b"pong"));
/// # Ok::<(), ibmad::field::FieldError>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mad(pub [u8; MAD_SIZE]);

impl Mad {
    pub(crate) const ZEROS: Self = Self([0; MAD_SIZE]);

    /// A request of a [class] and a [method], in the class's usual version. All else is zero.
    #[inline]
    pub fn request(class: u8, method: u8, attribute: u16) -> Self {
        let mut mad = Self::ZEROS;
        mad.0[..4].copy_from_slice(&[BASE_VERSION, class, class::version(class), method]);
        mad.with(IB_MAD_ATTRID_F, attribute)
    }

    /// A Set of `value`, or without one a Get, as the attribute wants it. `key` is its class's.
    pub(crate) fn query<A: Attribute>(
        modifier: u32,
        value: Option<&A>,
        key: u64,
    ) -> io::Result<Self> {
        let invalid = |text| io::Error::new(io::ErrorKind::InvalidInput, text);
        let method = if value.is_some() { method::SET } else { method::GET };
        let mad = Self::request(A::CLASS, method, A::ID).with_class_version(A::CLASS_VERSION);
        // The attribute takes the key's place in a vendor's class that has none.
        let mut mad = mad.with_oui(A::OUI).with_key(key);
        mad.fill(data_of::<A>(), value.map_or(&[], A::bytes)).map_err(|_| {
            invalid(format!("attribute {:#x} does not fit a MAD of its class", A::ID))
        })?;
        let field = match A::MODIFIER {
            Modifier::Header => IB_MAD_ATTRMOD_F,
            Modifier::PortSelect => IB_PC_PORT_SELECT_F.after(A::DATA_OFFSET),
        };
        field
            .set(&mut mad, modifier.into())
            .map_err(|_| invalid(format!("there is no port {modifier}: ports go up to 255")))?;
        Ok(mad)
    }

    /// The answer to this request: a copy with the response's method, and `status`.
    #[must_use]
    pub fn response(&self, status: Status) -> Self {
        let mut mad = self.clone().with(IB_DRSMP_STATUS_F, u16::from(status));
        mad.0[3] = match self.method() {
            method::TRAP => method::TRAP_REPRESS,
            request => method::response_to(request),
        };
        match self.class() {
            class::DIRECTED_SMP => mad.with(IB_DRSMP_DIRECTION_F, true),
            // The modifier's lowest bit is all that tells this class's answer from a request.
            class::BASEBOARD if self.method() == method::SEND => {
                mad.with_modifier(self.modifier() | 1)
            }
            _ => mad,
        }
    }

    /// Sets the version of the class.
    #[must_use]
    pub fn with_class_version(self, version: u8) -> Self {
        self.with(IB_MAD_CLASSVER_F, version)
    }

    /// Sets the AttributeModifier.
    #[must_use]
    #[inline]
    pub fn with_modifier(self, modifier: u32) -> Self {
        self.with(IB_MAD_ATTRMOD_F, modifier)
    }

    /// Sets the class's key: the M_Key, SM_Key, PM_Key, B_Key, CC_Key or a vendor's.
    ///
    /// The classes 0x09 to 0x0f leave it to the vendor whether there is one, so there it is the first
    /// eight bytes of the data. Communication management has none, nor have the classes with RMPP
    /// other than the SA's: this does nothing to them.
    ///
    /// The PM_Key goes in bytes 24 to 31, as the M_Key, B_Key and CC_Key do. No open source confirms
    /// that place, and no agent that demands a PM_Key has been tried.
    #[must_use]
    #[inline]
    pub fn with_key(self, key: u64) -> Self {
        match class::key(self.class()) {
            Some(field) => self.with(field, key),
            None => self,
        }
    }

    /// Sets the vendor, in the classes 0x30 to 0x4f. It does nothing to the others.
    #[must_use]
    pub fn with_oui(self, oui: u32) -> Self {
        if self.oui().is_some() { self.with(IB_VEND2_OUI_F, oui) } else { self }
    }

    /// Sets the [data](Self::data) to `data`, followed by zeros.
    ///
    /// # Errors
    ///
    /// It fails if a MAD of this class has no room for so much.
    pub fn with_data(mut self, data: &[u8]) -> Result<Self, FieldError> {
        self.fill(self.data_range(), data).map(|()| self)
    }

    #[inline]
    fn with(mut self, field: Field, value: impl Into<u64>) -> Self {
        field.write(&mut self.0, value.into());
        self
    }

    fn fill(&mut self, range: Range<usize>, data: &[u8]) -> Result<(), FieldError> {
        let room = self.0.get_mut(range).ok_or(FieldError::Outside)?;
        Field::new(0, room.len() * 8).set_bytes(room, data)
    }

    /// The management [class].
    pub fn class(&self) -> u8 {
        self.0[1]
    }

    /// The version of the class.
    pub fn class_version(&self) -> u8 {
        self.0[2]
    }

    /// The [method], with the response bit.
    pub fn method(&self) -> u8 {
        self.0[3]
    }

    /// The status, without the top bit, which is the direction in a directed SMP.
    pub fn status(&self) -> Status {
        (IB_DRSMP_STATUS_F.read(&self.0) as u16).into()
    }

    /// The transaction id.
    pub fn tid(&self) -> u64 {
        IB_MAD_TRID_F.read(&self.0)
    }

    /// Sets the transaction id.
    pub fn set_tid(&mut self, tid: u64) {
        IB_MAD_TRID_F.write(&mut self.0, tid);
    }

    /// The attribute's number.
    pub fn attribute(&self) -> u16 {
        IB_MAD_ATTRID_F.read(&self.0) as u16
    }

    /// The AttributeModifier.
    pub fn modifier(&self) -> u32 {
        IB_MAD_ATTRMOD_F.read(&self.0) as u32
    }

    /// The [key](Self::with_key), in a class that has a place for one.
    pub fn key(&self) -> Option<u64> {
        class::key(self.class())?.get(self)
    }

    /// The vendor, in the classes 0x30 to 0x4f.
    pub fn oui(&self) -> Option<u32> {
        class::is_vendor_range2(self.class()).then(|| IB_VEND2_OUI_F.read(&self.0) as u32)
    }

    /// The exit port of each hop, if this is a directed SMP.
    pub fn route(&self) -> Option<&[u8]> {
        let hops = (IB_DRSMP_HOPCNT_F.read(&self.0) as usize).min(PATH_SIZE - 1);
        let ports = IB_DRSMP_PATH_F.get_bytes(self)?.get(1..=hops);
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
    pub(crate) fn is_rmpp(&self) -> bool {
        class::rmpp_data_offset(self.class()).is_some()
            && IB_SA_RMPP_VERS_F.read(&self.0) == RMPP_VERSION
            && IB_SA_RMPP_FLAGS_F.read(&self.0) & RMPP_ACTIVE != 0
    }

    /// The distance between the records of an SA reply, in bytes.
    pub(crate) fn record_size(&self) -> usize {
        IB_SA_ATTROFFS_F.read(&self.0) as usize * 8
    }

    /// The bytes that the class has for an attribute.
    pub fn data(&self) -> &[u8] {
        self.0.get(self.data_range()).unwrap_or_default()
    }

    /// As [`data`](Self::data), to change them.
    pub fn data_mut(&mut self) -> &mut [u8] {
        let range = self.data_range();
        self.0.get_mut(range).unwrap_or_default()
    }

    pub(crate) fn set_data(&mut self, data: &[u8]) {
        copy_prefix(self.data_mut(), data);
    }

    fn data_range(&self) -> Range<usize> {
        match (self.class(), self.attribute()) {
            (CongestionLog::CLASS, CongestionLog::ID) => data_of::<CongestionLog>(),
            (class, _) => class::data(class),
        }
    }

    /// The attribute, or `None` if the MAD holds another. ClassPortInfo, Notice and InformInfo are
    /// taken from any class.
    pub fn decode<A: Attribute>(&self) -> Option<A> {
        let is_its_class = match self.oui() {
            Some(oui) => (self.class(), oui) == (A::CLASS, A::OUI),
            None => {
                self.class() == A::CLASS || class::is_smp(self.class()) && class::is_smp(A::CLASS)
            }
        };
        let is_common = COMMON_ATTRIBUTES.contains(&A::ID) && !class::is_vendor(A::CLASS);
        match self.attribute() == A::ID {
            true if is_its_class => Some(self.read()),
            true if is_common => Some(A::read(self.data())),
            _ => None,
        }
    }

    /// As `decode`, for the reply to a query of `A`.
    pub(crate) fn read<A: Attribute>(&self) -> A {
        A::read(self.0.get(data_of::<A>()).unwrap_or_default())
    }
}

/// The bytes of a MAD that an attribute may fill.
fn data_of<A: Attribute>() -> Range<usize> {
    A::DATA_OFFSET..class::data(A::CLASS).end
}

impl AsRef<[u8]> for Mad {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl AsMut<[u8]> for Mad {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

mod secrets;
#[cfg(test)]
mod tests;
