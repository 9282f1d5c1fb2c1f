//! Records every MAD in the file that `LIBIBUMAD_CAPTURE` names, in a format that Wireshark opens.

mod file;
mod local_lid;
mod record;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub(crate) use file::Trouble;
pub(crate) use local_lid::LocalLid;
pub(crate) use record::Direction;

use self::file::LockedFile;
use crate::sys::cancel::Uncancellable;
use crate::sys::env;
use crate::wire::umad::Header;

/// A capture file. It holds no descriptor and no lock, so threads and forked children share it.
#[derive(Debug)]
pub(crate) struct Capture {
    /// The file's name, in which `%p` has not been replaced yet, because a forked child has another
    /// id.
    name: PathBuf,
    is_on: AtomicBool,
}

impl Capture {
    /// The capture that the environment asks for, if any. The first append creates the file.
    pub(crate) fn from_environment() -> Option<Self> {
        let name = env::path(c"LIBIBUMAD_CAPTURE")?;
        // Daemons change their working folder.
        let name = std::path::absolute(&name).unwrap_or(name);
        Some(Self { name, is_on: AtomicBool::new(true) })
    }

    pub(crate) fn path(&self) -> PathBuf {
        file::for_this_process(&self.name)
    }

    pub(crate) fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    /// Waits until no other thread or process writes to the file. A sender holds the lock while it
    /// sends, so that the reply cannot be recorded before its request.
    pub(crate) fn lock(&self) -> CaptureGuard<'_> {
        let _uncancellable = Uncancellable::begin();
        CaptureGuard { capture: self, file: LockedFile::open(&self.path()), _uncancellable }
    }
}

/// The lock on the capture file, which lasts until this is dropped.
pub(crate) struct CaptureGuard<'a> {
    capture: &'a Capture,
    file: Result<LockedFile, Trouble>,
    /// This member comes last, so that it is still in force while the file is closed.
    _uncancellable: Uncancellable,
}

impl CaptureGuard<'_> {
    /// Appends records. A failure turns the capture off. Only the first thread that meets one gets
    /// the error, so that it is reported once.
    pub(crate) fn append(self, records: &[u8]) -> Result<(), Trouble> {
        match self.file.as_ref().map_err(|trouble| *trouble).and_then(|file| file.append(records)) {
            Err(trouble) if self.capture.is_on.swap(false, Relaxed) => Err(trouble),
            _ => Ok(()),
        }
    }
}

/// The records, dated now, of `message`: a header of `header_size` bytes and a MAD. The notice
/// of a timeout has none, since it never crossed the wire.
pub(crate) fn records_of(
    message: &[u8],
    header_size: usize,
    direction: Direction,
    local_lid_at: impl FnOnce(Duration) -> u16,
) -> Vec<u8> {
    let (header, mad) = message.split_at_checked(header_size).unwrap_or_default();
    let is_packet = |header: &Header<_>| direction == Direction::Sent || header.status() == 0;
    let Some(header) = Header::new(header).filter(is_packet) else { return Vec::new() };
    let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let local_lid = local_lid_at(time) | u16::from(header.path_bits());
    record::records(&record::Trip { time, direction, local_lid, remote: header.address() }, mad)
}
