//! `LIBIBUMAD_CAPTURE`: a record of every MAD, in a file that Wireshark opens.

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
    /// The file's name, in which `%p` still stands.
    name: PathBuf,
    is_on: AtomicBool,
}

impl Capture {
    /// The capture that the environment asks for, if any. The first append creates the file.
    pub(crate) fn from_environment() -> Option<Self> {
        // The file would be created with privileges that the user does not have.
        if env::is_privileged() {
            return None;
        }
        let name = env::with(c"LIBIBUMAD_CAPTURE", file::anchored)??;
        Some(Self { name, is_on: AtomicBool::new(true) })
    }

    pub(crate) fn path(&self) -> PathBuf {
        file::for_this_process(&self.name)
    }

    pub(crate) fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    /// Waits until no other thread or process writes. A message is sent during its sender's turn,
    /// so that its reply cannot be recorded first.
    pub(crate) fn turn(&self) -> Turn<'_> {
        let _uncancellable = Uncancellable::begin();
        Turn { capture: self, file: LockedFile::open(&self.path()), _uncancellable }
    }
}

/// One writer's hold on the file.
pub(crate) struct Turn<'a> {
    capture: &'a Capture,
    file: Result<LockedFile, Trouble>,
    /// Dropped after the file.
    _uncancellable: Uncancellable,
}

impl Turn<'_> {
    /// A failure turns the capture off, and only the thread that does so hears of it.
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
