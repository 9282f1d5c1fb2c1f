//! `LIBIBUMAD_CAPTURE`: a record of every MAD, in a file that Wireshark opens.

mod file;
mod local_lid;
pub mod record;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

pub use file::Trouble;
pub use local_lid::LocalLid;
pub use record::Direction;

use crate::sys::env;
use crate::wire::umad::Header;

/// A capture file. It holds no descriptor and no lock, so threads and forked children share it.
#[derive(Debug)]
pub struct Capture {
    /// The file's name, in which `%p` still stands.
    name: PathBuf,
    is_on: AtomicBool,
}

impl Capture {
    /// The capture that the environment asks for, if any. The first append creates the file.
    pub fn from_environment() -> Option<Self> {
        // The file would be created with privileges that the user does not have.
        if env::is_privileged() {
            return None;
        }
        let name = env::with(c"LIBIBUMAD_CAPTURE", file::anchored)??;
        Some(Self { name, is_on: AtomicBool::new(true) })
    }

    pub fn path(&self) -> PathBuf {
        file::for_this_process(&self.name)
    }

    pub fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    /// A failure turns the capture off, and only the thread that does so hears of it.
    pub fn append(&self, records: &[u8]) -> Result<(), Trouble> {
        match file::append(&self.path(), records) {
            Err(trouble) if self.is_on.swap(false, Relaxed) => Err(trouble),
            _ => Ok(()),
        }
    }
}

/// The records, dated now, of `message`: a header of `header_size` bytes and a MAD. The notice
/// of a timeout has none, since it never crossed the wire.
///
/// Make those of a request before it is written: another thread may get the reply at once.
pub fn records_of(
    message: &[u8],
    header_size: usize,
    direction: Direction,
    local_lid: &LocalLid,
) -> Option<Vec<u8>> {
    let (header, mad) = message.split_at_checked(header_size)?;
    let header = Header::new(header)?;
    if direction == Direction::Received && header.status() != 0 {
        return None;
    }
    let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let local_lid = local_lid.at(time) | u16::from(header.path_bits());
    Some(record::records(
        &record::Trip { time, direction, local_lid, remote: header.address() },
        mad,
    ))
}
