//! Where a request goes: a LID, a directed route, or both.

use std::fmt;
use std::str::FromStr;

use super::address_text::{self, AddressKind, ParseAddressError};
use super::class;
use super::field::{IB_DRSMP_DRDLID_F, IB_MAD_MGMTCLASS_F};
use super::id::{Gid, Guid, PERMISSIVE_LID, is_unicast};
use super::packet::{DirectedPath, Mad, PATH_SIZE};
use super::umad::{Address, DEFAULT_QKEY, GlobalRoute};

const ONWARD: &str = " then Lid ";

/// A directed route: the port by which to leave each node on the way.
///
/// As text it starts with a 0, so `0,1,5` leaves the local adapter by port 1 and the next node by
/// port 5. It works before a subnet manager has given out LIDs, but carries SMPs alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Route {
    hops: u8,
    /// As on the wire: the first entry is reserved, and those after the last hop are zero.
    entries: [u8; PATH_SIZE],
}

impl Route {
    /// The route without hops, which ends at the local port.
    pub const LOCAL: Self = Self { hops: 0, entries: [0; PATH_SIZE] };
    /// The most hops that a route can have.
    pub const MAX_HOPS: usize = PATH_SIZE - 1;

    /// The route through these ports, or `None` if they are more than [`Self::MAX_HOPS`].
    pub fn new(ports: &[u8]) -> Option<Self> {
        let mut entries = [0; PATH_SIZE];
        entries.get_mut(1..=ports.len())?.copy_from_slice(ports);
        Some(Self { hops: ports.len() as u8, entries })
    }

    /// The exit port of each hop.
    pub fn ports(&self) -> &[u8] {
        self.entries.get(1..=self.hops.into()).unwrap_or_default()
    }

    /// This route and one more hop through `port`, or `None` if that is too long.
    pub fn then(mut self, port: u8) -> Option<Self> {
        self.hops += 1;
        *self.entries.get_mut(usize::from(self.hops))? = port;
        Some(self)
    }

    fn parse(text: &[u8]) -> Result<Self, ParseAddressError> {
        // With another first entry, the writer probably took it for the first hop.
        let route = address_text::route(text)?.strip_prefix(&[0]).and_then(Self::new);
        route.ok_or(ParseAddressError::new(text, AddressKind::Route))
    }
}

impl Default for Route {
    fn default() -> Self {
        Self::LOCAL
    }
}

impl fmt::Display for Route {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("0")?;
        self.ports().iter().try_for_each(|port| write!(out, ",{port}"))
    }
}

impl fmt::Debug for Route {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Route({self})")
    }
}

impl FromStr for Route {
    type Err = ParseAddressError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text.as_bytes())
    }
}

/// Where a request goes: to a LID, along a directed route, or to a LID and on from there.
///
/// It parses what people type and what tools print, and displays in a form that it parses.
///
/// ```
/// use ibmad::Destination;
///
/// assert_eq!("0x65".parse(), Ok(Destination::from_lid(101)));
/// let route: Destination = "DR path slid 0; dlid 0; 0,1,3".parse()?;
/// assert_eq!(route.to_string(), "DR path 0,1,3");
/// let both: Destination = "6,0,3".parse()?;
/// assert_eq!(both.to_string(), "Lid 6 DR path 0,3");
/// assert!("0,257".parse::<Destination>().is_err());
/// # Ok::<(), ibmad::ParseAddressError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Destination {
    lid: Option<u16>,
    route: Option<Route>,
    onward_lid: Option<u16>,
    gid: Option<Gid>,
    sl: u8,
    pkey_index: u16,
    qp: u32,
    q_key: u32,
}

/// A LID that names no port. See [`Destination::check_lids`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PortlessLid(u16);

impl fmt::Display for PortlessLid {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = match self.0 {
            0 | PERMISSIVE_LID => "a port shows it until the subnet manager gives it a LID",
            _ => "it is a multicast LID, and a port's LID is from 1 to 49151",
        };
        write!(out, "LID {} names no port: {reason}", self.0)
    }
}

impl Destination {
    /// The local port itself.
    pub const LOCAL: Self = Self {
        lid: None,
        route: Some(Route::LOCAL),
        onward_lid: None,
        gid: None,
        sl: 0,
        pkey_index: 0,
        qp: 1,
        q_key: DEFAULT_QKEY,
    };

    /// The port that has this LID.
    ///
    /// A port's LID is from 1 to 0xbfff. A request to any other fails with
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) and is not sent. That includes 0 and 0xffff,
    /// which a port shows until the subnet manager gives it a LID.
    pub const fn from_lid(lid: u16) -> Self {
        Self { lid: Some(lid), route: None, ..Self::LOCAL }
    }

    /// Follows `route`: from the LID if there is one, and else from the local port.
    #[must_use]
    pub const fn with_route(self, route: Route) -> Self {
        Self { route: Some(route), ..self }
    }

    /// Goes on from the end of the route to the port that has `lid`. It is the SMP's DrDLID.
    #[must_use]
    pub fn with_onward_lid(self, lid: u16) -> Self {
        Self { route: Some(self.route.unwrap_or_default()), onward_lid: Some(lid), ..self }
    }

    /// Adds a global route header for `gid`, as RoCE and some virtual functions need.
    #[must_use]
    pub const fn with_gid(self, gid: Gid) -> Self {
        Self { gid: Some(gid), ..self }
    }

    /// Uses this service level in place of 0. SMPs have none.
    #[must_use]
    pub const fn with_sl(self, sl: u8) -> Self {
        Self { sl, ..self }
    }

    /// Uses this entry of the local port's P_Key table in place of the first. SMPs use none.
    #[must_use]
    pub const fn with_pkey_index(self, pkey_index: u16) -> Self {
        Self { pkey_index, ..self }
    }

    /// Uses this queue pair and Q_Key in place of the general services' 1 and 0x80010000. SMPs
    /// always go to queue pair 0.
    #[must_use]
    pub const fn with_qp(self, qp: u32, q_key: u32) -> Self {
        Self { qp, q_key, ..self }
    }

    /// The LID, if the destination has one.
    pub fn lid(&self) -> Option<u16> {
        self.lid
    }

    /// The directed route, if the destination has one.
    pub fn route(&self) -> Option<&Route> {
        self.route.as_ref()
    }

    /// The LID that an SMP goes on to from the end of the route, if there is one.
    pub fn onward_lid(&self) -> Option<u16> {
        self.onward_lid
    }

    /// The GID in the global route header, if the destination has one.
    pub fn gid(&self) -> Option<Gid> {
        self.gid
    }

    /// The service level.
    pub fn sl(&self) -> u8 {
        self.sl
    }

    /// The entry of the local port's P_Key table.
    pub fn pkey_index(&self) -> u16 {
        self.pkey_index
    }

    /// The queue pair that requests other than SMPs go to.
    pub fn qp(&self) -> u32 {
        self.qp
    }

    /// The Q_Key of that queue pair.
    pub fn q_key(&self) -> u32 {
        self.q_key
    }

    /// Where `mad` goes when it is sent to `address`.
    pub(crate) fn of(mad: &Mad, address: &Address) -> Self {
        let route = mad.route().and_then(Route::new);
        let onward_lid = route.map(|_| IB_DRSMP_DRDLID_F.read(&mad.0) as u16);
        let plain = Self {
            lid: Some(address.lid).filter(|&lid| route.is_none() || lid != PERMISSIVE_LID),
            route,
            onward_lid: onward_lid.filter(|&lid| lid != PERMISSIVE_LID),
            gid: address.global_route.map(|route| route.gid),
            sl: address.sl,
            pkey_index: address.pkey_index,
            ..Self::LOCAL
        };
        if class::is_smp(mad.class()) { plain } else { plain.with_qp(address.qp, address.qkey) }
    }

    /// Checks that a MAD of `class` would go to one particular port.
    ///
    /// A port without a LID shows 0 or 0xffff. The latter is the permissive LID, which the first
    /// port on the way takes as its own, so the wrong node would answer. Two LIDs outside the unicast
    /// range do have a meaning: 0xffff before a directed route starts it at the local port, and 0
    /// beside a GID is how RoCE addresses a port.
    pub(crate) fn check_lids(&self, class: u8) -> Result<(), PortlessLid> {
        let placeholder = match class::is_smp(class) {
            true => self.route.map(|_| PERMISSIVE_LID),
            false => self.gid.map(|_| 0),
        };
        let lids = [self.lid.filter(|&lid| Some(lid) != placeholder), self.onward_lid];
        let portless = lids.into_iter().flatten().find(|&lid| !is_unicast(lid));
        portless.map_or(Ok(()), |lid| Err(PortlessLid(lid)))
    }

    /// The address of a request, or `None` if its class cannot get here. An SMP is given the class
    /// and the route that do. A route that starts at another node needs `local_lid` for the way back.
    pub(crate) fn aim(&self, mad: &mut Mad, local_lid: u16) -> Option<Address> {
        if !class::is_smp(mad.class()) {
            return self.general_services();
        }
        Some(self.aim_smp(mad, local_lid))
    }

    /// As `aim`, for an SMP.
    pub(crate) fn aim_smp(&self, mad: &mut Mad, local_lid: u16) -> Address {
        let class = if self.route.is_some() { class::DIRECTED_SMP } else { class::SMP };
        IB_MAD_MGMTCLASS_F.write(&mut mad.0, class.into());
        let lid = self.lid.unwrap_or(PERMISSIVE_LID);
        if let Some(Route { hops, entries: ports }) = &self.route {
            let source_lid = if lid == PERMISSIVE_LID { PERMISSIVE_LID } else { local_lid };
            let destination_lid = self.onward_lid.unwrap_or(PERMISSIVE_LID);
            DirectedPath { ports, hops: *hops, source_lid, destination_lid }.write(&mut mad.0);
        }
        Address { lid, ..Address::default() }
    }

    /// The address of the node's general services, which no directed route reaches.
    pub(crate) fn general_services(&self) -> Option<Address> {
        let has_hops = self.onward_lid.is_some() || self.route.is_some_and(|route| route.hops > 0);
        // RoCE has no LIDs.
        let lid = self.lid.or(self.gid.map(|_| 0)).filter(|_| !has_hops)?;
        let Self { qp, q_key: qkey, sl, pkey_index, .. } = *self;
        Some(Address { lid, qp, qkey, sl, pkey_index, global_route: self.gid.map(GlobalRoute::to) })
    }

    fn parse(text: &str) -> Option<Self> {
        let Some((start, lid)) = text.split_once(ONWARD) else { return Self::parse_start(text) };
        Some(Self::parse_start(start)?.with_onward_lid(address_text::lid(lid.as_bytes()).ok()?))
    }

    fn parse_start(text: &str) -> Option<Self> {
        let text = text.trim_ascii();
        let unlabelled = match text.split_at_checked(3) {
            Some((label, rest)) if label.eq_ignore_ascii_case("lid") => rest,
            _ => text,
        };
        let Some((before, rest)) = unlabelled.split_once("Gid ") else {
            return Self::parse_plain(unlabelled.as_bytes());
        };
        let (gid, after) = rest.split_once(' ').unwrap_or((rest, ""));
        let plain = match [before, after].concat().trim_ascii() {
            "" => Self::LOCAL,
            others => Self::parse_plain(others.as_bytes())?,
        };
        Some(plain.with_gid(gid.parse().ok()?))
    }

    fn parse_plain(text: &[u8]) -> Option<Self> {
        let both = address_text::lid_and_route(text)
            .and_then(|(lid, route)| Ok(Self::from_lid(lid).with_route(Route::parse(route)?)));
        // A route that cannot be read must not pass for a remark on the LID before it.
        let has_route = text.windows(4).any(|word| word.eq_ignore_ascii_case(b"path"))
            || text.windows(2).any(|pair| matches!(pair, [b',', b'0'..=b'9']));
        match address_text::lid(text) {
            Ok(lid) if !has_route => Some(Self::from_lid(lid)),
            _ => both.or_else(|_| Route::parse(text).map(Self::from)).ok(),
        }
    }
}

impl From<Route> for Destination {
    fn from(route: Route) -> Self {
        Self::LOCAL.with_route(route)
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut gap = "";
        if let Some(lid) = self.lid {
            write!(out, "Lid {lid}")?;
            gap = " ";
        }
        if let Some(gid) = self.gid {
            write!(out, "{gap}Gid {gid}")?;
            gap = " ";
        }
        self.route.map_or(Ok(()), |route| write!(out, "{gap}DR path {route}"))?;
        self.onward_lid.map_or(Ok(()), |lid| write!(out, "{ONWARD}{lid}"))
    }
}

impl FromStr for Destination {
    type Err = ParseAddressError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text).ok_or(ParseAddressError::new(text.as_bytes(), AddressKind::Destination))
    }
}

impl FromStr for Guid {
    type Err = ParseAddressError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        address_text::guid(text.as_bytes())
    }
}

impl FromStr for Gid {
    type Err = ParseAddressError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        address_text::gid(text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_destination_parses_what_it_displays() {
        let (route, gid) = (Route::new(&[1, 255]).unwrap(), "fe80::2:c903:0:77".parse().unwrap());
        let lid = Destination::from_lid(6);
        for plain in
            [Destination::LOCAL, route.into(), lid, lid.with_route(route), lid.with_onward_lid(9)]
        {
            for destination in [plain, plain.with_gid(gid)] {
                assert_eq!(destination.to_string().parse(), Ok(destination));
            }
        }
    }

    #[test]
    fn a_lid_with_a_bad_route_is_not_the_lid() {
        for text in ["6,0,257", "Lid 6 DR path 0,zz", "1,2", "6,1,3", "Lid 0x", ""] {
            assert!(text.parse::<Destination>().is_err(), "{text}");
        }
    }

    #[test]
    fn only_a_unicast_lid_names_a_port() {
        let (route, gid) = (Route::new(&[1]).unwrap(), "fe80::7".parse().unwrap());
        let passes = |destination: Destination| {
            [class::SMP, class::PERFORMANCE].map(|class| destination.check_lids(class).is_ok())
        };
        for lid in [0, 1, 0xbfff, 0xc000, 0xfffe, 0xffff] {
            let (plain, is_port) = (Destination::from_lid(lid), lid == 1 || lid == 0xbfff);
            assert_eq!(passes(plain), [is_port; 2]);
            assert_eq!(passes(plain.with_route(route)), [is_port || lid == 0xffff, is_port]);
            assert_eq!(passes(plain.with_gid(gid)), [is_port, is_port || lid == 0]);
            assert_eq!(passes(Destination::from(route).with_onward_lid(lid)), [is_port; 2]);
        }
    }

    #[test]
    fn a_route_ends_at_63_hops() {
        let longest = Route::new(&[1; 63]).unwrap();
        assert_eq!((longest.then(1), Route::new(&[1; 64])), (None, None));
        assert_eq!(Route::new(&[1; 62]).unwrap().then(1), Some(longest));
    }
}
