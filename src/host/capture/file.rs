//! Appends records to the capture file.
//!
//! The file is opened and locked anew for each message. So there is no descriptor that a daemon
//! could close by mistake and no mutex that `fork` could copy, and one lock serves both threads and
//! processes.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{FileExt, FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::record::{FILE_HEADER, RECORD_SIZE};
use crate::sys::{Errno, file};

/// A writer waits about two seconds for the lock, and then ends its capture. Otherwise a stopped
/// process that holds the lock would hold up every MAD.
const LOCK_PAUSE: Duration = Duration::from_micros(100);
const LOCK_TRIES: u32 = 20_000;

/// Why a capture ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trouble {
    System(Errno),
    /// The file is a pipe, which would kill the program with SIGPIPE when its reader leaves.
    Pipe,
    /// The file holds something other than a capture.
    OtherContent,
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        Self::System(file::errno_of(&error))
    }
}

/// Replaces each `%p` by the process id.
pub(super) fn for_this_process(name: &Path) -> PathBuf {
    let (mut rest, mut expanded) = (name.as_os_str().as_bytes(), Vec::new());
    loop {
        rest = match rest {
            [b'%', b'p', rest @ ..] => {
                expanded.extend(std::process::id().to_string().bytes());
                rest
            }
            [byte, rest @ ..] => {
                expanded.push(*byte);
                rest
            }
            [] => return OsString::from_vec(expanded).into(),
        };
    }
}

/// The open file, which no other writer touches until this is dropped.
pub(super) struct LockedFile(File);

impl LockedFile {
    pub(super) fn open(path: &Path) -> Result<Self, Trouble> {
        // MADs carry M_Keys.
        let mut options = File::options();
        options.read(true).append(true).create(true).mode(0o600);
        options.custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
        let file = file::open_above_standard_streams(&options, path)?;
        for _ in 0..LOCK_TRIES {
            // On a file system without locks, O_APPEND has to do.
            if file::try_lock(&file) != Err(Errno::EAGAIN) {
                return Ok(Self(file));
            }
            std::thread::sleep(LOCK_PAUSE);
        }
        Err(Trouble::System(Errno::EAGAIN))
    }

    /// Appends all of the records, or none.
    pub(super) fn append(&self, records: &[u8]) -> Result<(), Trouble> {
        let mut file = &self.0;
        let metadata = file.metadata()?;
        if metadata.file_type().is_fifo() {
            return Err(Trouble::Pipe);
        }
        let size = drop_torn_record(file, metadata.len())?;
        let header: &[u8] = if size == 0 { &FILE_HEADER } else { &[] };
        let bytes = [header, records].concat();
        if !file::size_is_allowed(size + bytes.len() as u64) {
            return Err(Trouble::System(Errno::EFBIG));
        }
        file.write_all(&bytes).map_err(|error| {
            // A full disk may have taken a part. Should this fail too, the next writer repairs it.
            let _ = file.set_len(size);
            error.into()
        })
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        file::unlock(&self.0);
    }
}

/// Cuts off what a killed writer left of its last record, and returns the size.
fn drop_torn_record(file: &File, size: u64) -> Result<u64, Trouble> {
    if size == 0 {
        return Ok(0);
    }
    let mut header = [0; FILE_HEADER.len()];
    if file.read_exact_at(&mut header, 0).is_err() || header != FILE_HEADER {
        return Err(Trouble::OtherContent);
    }
    let torn = size.saturating_sub(header.len() as u64) % RECORD_SIZE as u64;
    if torn != 0 {
        file.set_len(size - torn)?;
    }
    Ok(size - torn)
}
