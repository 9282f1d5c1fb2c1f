//! Opening a cache file, and replacing one so that a failure leaves the old.

// ibsim's preload has no part in these files, which are real ones.
#![allow(clippy::disallowed_methods)]

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufReader, BufWriter, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::record::CacheRecords;

const BUFFER_SIZE: usize = 1 << 16;

pub(crate) fn open(path: &Path) -> io::Result<BufReader<File>> {
    Ok(BufReader::with_capacity(BUFFER_SIZE, File::open(path)?))
}

/// Writes a file that must not exist yet.
pub(crate) fn create(path: &Path, records: &CacheRecords) -> io::Result<()> {
    let file = create_new(path)?;
    remove_on_failure(path, write(&file, records).and_then(|()| file.sync_all()))
}

/// Writes a file beside `path`, and renames it once it is whole. A pipe or a device is written to.
pub(crate) fn replace(path: &Path, records: &CacheRecords) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
        return write(&OpenOptions::new().write(true).open(path)?, records);
    }
    let (file, draft) = create_beside(path)?;
    let written = write(&file, records).and_then(|()| file.sync_all());
    remove_on_failure(&draft, written.and_then(|()| fs::rename(&draft, path)))
}

fn create_new(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(0o644).open(path)
}

fn create_beside(path: &Path) -> io::Result<(File, PathBuf)> {
    let mut serial = 0u64;
    loop {
        let draft = path.with_file_name(format!(".ibnetdisc-{}-{serial}", std::process::id()));
        match create_new(&draft) {
            // Another thread is saving in this folder.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => serial += 1,
            file => return Ok((file?, draft)),
        }
    }
}

fn write(file: &File, records: &CacheRecords) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, file);
    records.write(&mut out)?;
    out.flush()
}

fn remove_on_failure(path: &Path, result: io::Result<()>) -> io::Result<()> {
    // The first error is the one to report.
    result.inspect_err(|_| drop(fs::remove_file(path)))
}
