//! Reading a folder's files while none of them is being written.
//!
//! OpenSM replaces a file in one step, but `cp` and editors write it in place. So files are read
//! only once they have been left alone for a while, and count only if they are the same afterwards.

use std::fs::{File, Metadata};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::error::{KeyError, SIZE_LIMIT};
use super::table::{CABLES_FILE, KeyKind, KeyTable, LIDS_FILE};
use crate::sys::cancel::Uncancellable;
use crate::sys::{Errno, env, file};
use crate::wire::Guid;

/// How long the files must have been left alone when a port is opened. The program waits for it, so
/// it is just a few ticks of the clock that dates files.
const QUIET_AT_OPENING: Duration = Duration::from_millis(20);
const TRIES_AT_OPENING: usize = 50;

/// The folder that `LIBIBMAD_KEYS` names.
pub(crate) fn folder_from_environment() -> Option<PathBuf> {
    env::path(c"LIBIBMAD_KEYS")
}

/// A folder, and its keys as they were at one time.
#[derive(Clone)]
pub(crate) struct KeyFolder {
    /// Absolute, since daemons change their folder.
    path: PathBuf,
    local: Guid,
    pub(super) version: Version,
    pub(super) table: Arc<KeyTable>,
}

impl KeyFolder {
    /// `local` is the GUID of the port at which directed routes start.
    pub(crate) fn open(path: &Path, local: Option<Guid>) -> Result<Self, KeyError> {
        let _uncancellable = Uncancellable::begin();
        let path = std::path::absolute(path).map_err(|_| KeyError::Folder(Errno::ENOENT))?;
        for _ in 0..TRIES_AT_OPENING {
            let (version, age) = Version::of(&path)?;
            std::thread::sleep(QUIET_AT_OPENING.saturating_sub(age));
            match Self::read(&path, local.unwrap_or_default(), version) {
                Err(KeyError::Restless) => std::thread::sleep(QUIET_AT_OPENING),
                outcome => return outcome,
            }
        }
        Err(KeyError::Restless)
    }

    pub(super) fn current_version(&self) -> Result<(Version, Duration), KeyError> {
        Version::of(&self.path)
    }

    pub(super) fn read_again(&self, version: Version) -> Result<Self, KeyError> {
        Self::read(&self.path, self.local, version)
    }

    fn read(path: &Path, local: Guid, version: Version) -> Result<Self, KeyError> {
        let table = KeyTable::read(local, |name| content(path, name));
        if Version::of(path)?.0 != version {
            return Err(KeyError::Restless);
        }
        Ok(Self { path: path.to_owned(), local, version, table: Arc::new(table?) })
    }
}

/// What tells one state of the files from another: a stamp for each, unless it is missing.
#[derive(Clone, PartialEq)]
pub(super) struct Version(Vec<Option<Stamp>>);

#[derive(Clone, PartialEq)]
struct Stamp {
    inode: u64,
    size: u64,
    changed: SystemTime,
}

impl Version {
    /// The version that the files have now, and how long ago the last change was.
    fn of(path: &Path) -> Result<(Self, Duration), KeyError> {
        // The dot makes this fail for a plain file, and for a folder that may not be searched.
        let folder = path.join(".").metadata();
        let folder = folder.map_err(|error| KeyError::Folder(file::errno_of(&error)))?;
        let names = KeyKind::ALL.map(KeyKind::file).into_iter().chain([LIDS_FILE, CABLES_FILE]);
        let stamps = names.map(|name| stamp(path, name)).collect::<Result<Vec<_>, _>>()?;
        // Only the folder tells when a file was removed.
        let times = stamps.iter().flatten().map(|stamp| stamp.changed);
        let age = times.fold(changed(&folder), SystemTime::max).elapsed().unwrap_or_default();
        Ok((Self(stamps), age))
    }
}

/// Unlike the time of modification, this one cannot be set back by a program that copies files.
fn changed(file: &Metadata) -> SystemTime {
    let seconds = Duration::from_secs(file.ctime().try_into().unwrap_or(0));
    let time = seconds.saturating_add(Duration::from_nanos(file.ctime_nsec().unsigned_abs()));
    UNIX_EPOCH.checked_add(time).unwrap_or(UNIX_EPOCH)
}

fn stamp(folder: &Path, name: &'static str) -> Result<Option<Stamp>, KeyError> {
    match folder.join(name).metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(KeyError::of_file(name)(error)),
        Ok(file) if !file.is_file() => Err(KeyError::NotAFile(name)),
        Ok(file) if file.len() > SIZE_LIMIT => Err(KeyError::TooLarge(name)),
        Ok(file) => {
            Ok(Some(Stamp { inode: file.ino(), size: file.len(), changed: changed(&file) }))
        }
    }
}

/// The file may have become a pipe or grown since its stamp was taken. That neither blocks nor
/// fills the memory, and the next stamp shows it.
fn content(folder: &Path, name: &'static str) -> Result<Vec<u8>, KeyError> {
    let mut options = File::options();
    options.read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
    let read = |file: File| {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(file.metadata()?.len().min(SIZE_LIMIT) as usize)?;
        file.take(SIZE_LIMIT).read_to_end(&mut bytes).map(|_| bytes)
    };
    match options.open(folder.join(name)).and_then(read) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        bytes => bytes.map_err(KeyError::of_file(name)),
    }
}
