//! Which port a request will reach, and that port's key.
//!
//! A key that goes to the wrong port is given away. So wherever the files leave a doubt about the
//! port, there is no key.

use std::ops::RangeInclusive;

use super::cables::{Cables, End};
use super::error::{BadLine, KeyError};
use super::sorted::Sorted;
use super::text;
use crate::wire::id::is_unicast;
use crate::wire::{Destination, Guid, Mad, class, method};

pub(super) const LIDS_FILE: &str = "guid2lid";
pub(super) const CABLES_FILE: &str = "neighbors";
/// NVIDIA's vendor class. mstflint puts its key in the first eight bytes after the common header.
const NVIDIA_CLASS: u8 = 0x0a;

/// The keys that a manager hands out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyKind {
    Management,
    Performance,
    Congestion,
    Vendor,
}

impl KeyKind {
    pub(super) const ALL: [Self; 4] =
        [Self::Management, Self::Performance, Self::Congestion, Self::Vendor];

    pub(super) fn of(class: u8) -> Option<Self> {
        match class {
            class::SMP | class::DIRECTED_SMP => Some(Self::Management),
            class::PERFORMANCE => Some(Self::Performance),
            class::CONGESTION => Some(Self::Congestion),
            NVIDIA_CLASS => Some(Self::Vendor),
            _ => None,
        }
    }

    /// The key that a request lacks. Agents check that of a Get or a Set.
    pub(crate) fn wanted_by(mad: &Mad) -> Option<Self> {
        let is_checked = matches!(mad.method(), method::GET | method::SET);
        Self::of(mad.class()).filter(|_| is_checked && mad.key() == Some(0))
    }

    pub(super) fn file(self) -> &'static str {
        match self {
            Self::Management => "guid2mkey",
            Self::Performance => "guid2pmkey",
            Self::Congestion => "guid2cckey",
            Self::Vendor => "guid2vskey",
        }
    }
}

/// What the files of one folder say, as seen from one local port. It has no `Debug` on purpose.
pub(super) struct KeyTable {
    local: Guid,
    /// In the order of [`KeyKind::ALL`].
    keys: Vec<Sorted<Guid, u64>>,
    /// By LID.
    holders: Vec<Holder>,
    cables: Cables,
    /// Every subnet uses the same LIDs. Files that lack the local port may be those of the host's
    /// other subnet, so their LIDs are not used.
    pub(super) names_local_port: bool,
}

impl KeyTable {
    /// `content` gives the bytes of a file, which are none if it is missing.
    pub(super) fn read(
        local: Guid,
        content: impl Fn(&'static str) -> Result<Vec<u8>, KeyError>,
    ) -> Result<Self, KeyError> {
        let in_file = |name| move |line: BadLine| KeyError::Line(name, line);
        let read_keys = |name| text::keys(&content(name)?).map_err(in_file(name));
        let keys = KeyKind::ALL.into_iter().map(|kind| read_keys(kind.file()));
        let keys = keys.collect::<Result<Vec<_>, _>>()?;
        let lids = text::lids(&content(LIDS_FILE)?).map_err(in_file(LIDS_FILE))?;
        let cables = text::neighbors(&content(CABLES_FILE)?).map_err(in_file(CABLES_FILE))?;
        let names_local_port =
            lids.get(local).is_some() || keys.iter().any(|keys| keys.get(local).is_some());
        Ok(Self {
            local,
            keys,
            holders: holders(&lids),
            cables: Cables::new(cables),
            names_local_port,
        })
    }

    pub(super) fn key(&self, kind: KeyKind, destination: &Destination) -> Option<u64> {
        self.keys.get(kind as usize)?.get(self.target(destination)?).copied()
    }

    fn target(&self, destination: &Destination) -> Option<Guid> {
        let mut at = destination.lid().map_or(Some(self.local), |lid| self.holder(lid))?;
        // An adapter passes nothing on, so it would be left with the key of a port behind it.
        let passes_on = |guid| guid == self.local || self.cables.is_switch(guid);
        let mut entrance = None;
        for &port in destination.route().map_or(&[][..], |route| route.ports()) {
            // Two different ports already show a switch, which saves the search.
            let is_passed = entrance.is_some_and(|entrance| entrance != port) || passes_on(at);
            let far = self.cables.far_end(End { guid: at, port }).filter(|_| is_passed)?;
            (at, entrance) = (far.guid, Some(far.port));
        }
        if let Some(lid) = destination.onward_lid() {
            at = self.holder(lid).filter(|_| passes_on(at))?;
        }
        // With another port's GID, the LID is that of a router or of a virtual port's host.
        destination.gid().is_none_or(|gid| gid.guid() == at).then_some(at)
    }

    pub(super) fn holder(&self, lid: u16) -> Option<Guid> {
        match self.holders.get(usize::from(lid))? {
            Holder::One(guid) if is_unicast(lid) && self.names_local_port => Some(*guid),
            _ => None,
        }
    }
}

/// Who has a LID, by the files.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Nobody,
    One(Guid),
    /// The manager keeps the lines of ports that have left.
    Several,
}

fn holders(lids: &Sorted<Guid, RangeInclusive<u16>>) -> Vec<Holder> {
    let highest = lids.entries().iter().map(|(_, lids)| *lids.end()).max().unwrap_or(0);
    let mut holders = vec![Holder::Nobody; usize::from(highest) + 1];
    for (guid, lids) in lids.entries() {
        for holder in holders.iter_mut().skip((*lids.start()).into()).take(lids.len()) {
            *holder = if *holder == Holder::Nobody { Holder::One(*guid) } else { Holder::Several };
        }
    }
    holders
}
