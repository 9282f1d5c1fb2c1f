//! An open port's keys, which follow their folder as the manager rewrites it.

use std::fmt;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::error::KeyError;
use super::folder::{KeyFolder, Version};
use super::table::KeyKind;
use crate::sys::cancel::Uncancellable;
use crate::wire::attribute::{Layout, SmInfo};
use crate::wire::field::{IB_CPI_REDIRECT_LID_F, IB_DRSMP_DRSLID_F, IB_MAD_MKEY_F};
use crate::wire::id::PERMISSIVE_LID;
use crate::wire::umad::Address;
use crate::wire::{Destination, Mad, Status, class, method};

/// However many requests are sent, the files are looked at no more often than this.
pub(super) const LOOK_INTERVAL: Duration = Duration::from_millis(250);
/// How long changed files must have been left alone before they replace the keys in use.
pub(super) const QUIET: Duration = Duration::from_millis(500);
/// From here on, an attribute is a vendor's own.
const VENDOR_ATTRIBUTES: u16 = 0xff00;

/// Why a request may have lacked the key that its port requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyTrouble {
    Missing(KeyKind),
    /// The files do not name the local port.
    OtherSubnet,
    /// The files have changed, and the new ones cannot be read.
    Outdated(KeyError),
}

impl fmt::Display for KeyTrouble {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(kind) => write!(
                out,
                "the folder of keys has no key for this port, so if it is up and requires one, \
                 check {}, guid2lid and neighbors",
                kind.file()
            ),
            Self::OtherSubnet => out.write_str(
                "the folder of keys has no key for this port: its files do not name the local \
                 port, so they may be those of another subnet",
            ),
            Self::Outdated(error) => write!(
                out,
                "the keys may be out of date, since their folder can no longer be read: {error}"
            ),
        }
    }
}

/// It is empty until the port is given a folder.
#[derive(Default)]
pub(crate) struct Keyring(OnceLock<Mutex<Watch>>);

impl Keyring {
    pub(crate) fn set(&self, folder: KeyFolder) {
        let watch = self.0.get_or_init(|| Mutex::new(Watch::new(folder.clone())));
        *watch.lock().unwrap_or_else(PoisonError::into_inner) = Watch::new(folder);
    }

    /// Gives a MAD that is about to go to `address` the key of that port, unless it has a key.
    pub(crate) fn prepare(&self, mad: &mut Mad, address: &Address) {
        let Some(mut watch) = self.lock() else { return };
        if has_unused_data(mad) {
            mad.data_mut().fill(0);
        }
        if let Some((kind, to)) = KeyKind::wanted_by(mad).zip(sure_destination(mad, address)) {
            watch.refresh(Instant::now());
            IB_MAD_MKEY_F.write(&mut mad.0, watch.folder.table.key(kind, &to).unwrap_or(0));
        }
    }

    /// Takes out of a reply from `sender_lid` what could lead a key astray.
    pub(crate) fn screen(&self, reply: &mut Mad, sender_lid: u16) {
        let watch = self.lock();
        let is_keyed = reply.is_response() && KeyKind::of(reply.class()).is_some();
        let Some(table) = watch.as_ref().filter(|_| is_keyed).map(|watch| &watch.folder.table)
        else {
            return;
        };
        // A program that reused the reply would send the echoed key to another port, as its own.
        IB_MAD_MKEY_F.write(&mut reply.0, 0);
        // An agent must not turn a request against another port, whose key we would then add. A
        // redirect without a LID is not followed.
        let redirect_lid = IB_CPI_REDIRECT_LID_F.after(class::DATA_OFFSET);
        if reply.status() == Status::REDIRECT {
            let target = table.holder(redirect_lid.read(&reply.0) as u16);
            if target.is_some() && target != table.holder(sender_lid) {
                redirect_lid.write(&mut reply.0, 0);
            }
        }
    }

    /// Whether there is a folder, and it has no key for a request that wants one.
    pub(crate) fn lacks_key(&self, mad: &Mad, address: &Address) -> bool {
        let (watch, destination) = (self.lock(), Destination::of(mad, address));
        let wanted = watch.as_ref().zip(KeyKind::wanted_by(mad));
        wanted.is_some_and(|(watch, kind)| watch.folder.table.key(kind, &destination).is_none())
    }

    /// What the keys may have to do with the silence of a port that needs one of this kind.
    pub(crate) fn trouble(&self, kind: KeyKind, destination: &Destination) -> Option<KeyTrouble> {
        let watch = self.lock()?;
        let Watch { folder: KeyFolder { table, .. }, error, .. } = &*watch;
        match (*error, table.key(kind, destination)) {
            (Some(error), _) => Some(KeyTrouble::Outdated(error)),
            (None, Some(_)) => None,
            (None, None) if table.names_local_port => Some(KeyTrouble::Missing(kind)),
            (None, None) => Some(KeyTrouble::OtherSubnet),
        }
    }

    /// `None` without a folder, so that the requests of such a port take no lock.
    fn lock(&self) -> Option<MutexGuard<'_, Watch>> {
        Some(self.0.get()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// `smp_query_via` sends what its buffer held before, which may be another port's PortInfo with its
/// M_Key. Only the Gets of SMInfo and of vendors' attributes have a use for their data.
fn has_unused_data(mad: &Mad) -> bool {
    let is_plain = mad.attribute() < VENDOR_ATTRIBUTES && mad.attribute() != SmInfo::ID;
    class::is_smp(mad.class()) && mad.method() == method::GET && is_plain
}

/// A directed SMP says twice whether its route starts at a LID: in its address, and in its DrSLID.
/// If they differ, nobody knows where it ends.
fn sure_destination(mad: &Mad, address: &Address) -> Option<Destination> {
    let destination = Destination::of(mad, address);
    let starts_at_lid = IB_DRSMP_DRSLID_F.read(&mad.0) != PERMISSIVE_LID.into();
    let is_sure = destination.route().is_none() || starts_at_lid == destination.lid().is_some();
    is_sure.then_some(destination)
}

/// The keys in use, and what has become of their files.
pub(super) struct Watch {
    pub(super) folder: KeyFolder,
    last_look: Option<Instant>,
    /// Files that differ from those in use, and since when they have been seen so.
    pending: Option<(Version, Instant)>,
    /// The last files that had a bad line. They are not read again.
    refused: Option<Version>,
    /// Why the latest files are not in use.
    pub(super) error: Option<KeyError>,
}

impl Watch {
    pub(super) fn new(folder: KeyFolder) -> Self {
        Self { folder, last_look: None, pending: None, refused: None, error: None }
    }

    pub(super) fn refresh(&mut self, now: Instant) {
        if self.last_look.is_none_or(|last| now.duration_since(last) >= LOOK_INTERVAL) {
            let _uncancellable = Uncancellable::begin();
            self.last_look = Some(now);
            match self.take_new_files(now) {
                Ok(()) | Err(KeyError::Restless) => {}
                Err(error) => self.error = Some(error),
            }
        }
    }

    fn take_new_files(&mut self, now: Instant) -> Result<(), KeyError> {
        let (version, age) = self.folder.current_version()?;
        if version == self.folder.version {
            self.error = None;
        } else if self.refused.as_ref() != Some(&version) && self.is_quiet(&version, age, now) {
            let outcome = self.folder.read_again(version.clone());
            self.refused = matches!(outcome, Err(KeyError::Line(..))).then_some(version);
            (self.folder, self.error) = (outcome?, None);
        }
        Ok(())
    }

    /// The files' own age lets a daemon that sweeps rarely start with new keys. It stays at zero if
    /// a file server's clock is ahead, so our own clock counts too.
    fn is_quiet(&mut self, version: &Version, age: Duration, now: Instant) -> bool {
        self.pending.take_if(|(seen, _)| seen != version);
        let (_, since) = self.pending.get_or_insert_with(|| (version.clone(), now));
        age.max(now.duration_since(*since)) >= QUIET
    }
}
