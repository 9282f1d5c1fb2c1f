//! Opening a port's device, and moving MADs through it.
//!
//! OpenSM cancels threads that wait here, so no lock or destructor may live across a wait.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::choice::{self, Wish};
use super::debug::{self, trace};
use super::nodes::{self, Nodes};
use super::sysfs::Folder;
use super::{Error, capture};
use crate::capi::abi::IB_UMAD_ABI_VERSION;
use crate::capi::abi::umad_header::{self, FULL_SIZE, SHORT_SIZE};
use crate::capi::log::{Pointer, ibwarn};
use crate::capi::text::{Shown, shown};
use crate::sys::fd::Fd;
use crate::sys::memory::{header_of, header_of_mut};
use crate::sys::stdio::Strerror;
use crate::sys::{Errno, ioctl};

/// Whether the port that was opened last has a P_Key index in its header.
static HAS_FULL_HEADER: AtomicBool = AtomicBool::new(false);

pub fn header_size() -> usize {
    if HAS_FULL_HEADER.load(Relaxed) { FULL_SIZE } else { SHORT_SIZE }
}

fn driver_version() -> Result<u32, Error> {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    let folder = Folder::devices();
    match folder.number("abi_version") {
        Ok(version) if version >= IB_UMAD_ABI_VERSION => Ok(version),
        Ok(_) => Err(Error::NoDriver(Errno::EOPNOTSUPP)),
        Err(errno) => {
            if !HAS_WARNED.swap(true, Relaxed) {
                ibwarn!(
                    "get_abi_version",
                    "can't read ABI version from {}/abi_version ({}): is ib_umad module loaded?",
                    shown(folder.path()),
                    Strerror(errno)
                );
            }
            Err(Error::NoDriver(errno))
        }
    }
}

pub fn open(wish: Wish<'_>) -> Result<Fd, Error> {
    const NAME: &str = "do_umad_open_port";
    let version = driver_version();
    trace!(NAME, "ca {} port {}", Shown(wish.adapter), wish.port);
    let version = version?;
    let nodes = Nodes::default();
    let port = choice::choose(wish, &nodes)?;
    trace!(NAME, "opening {} port {}", shown(&port.adapter), port.number);
    let id = nodes.id_of(&port.adapter, port.number).ok_or(Error::NoDevice)?;
    let path = nodes::device_path(id);
    let fd = Fd::open_device(&path).map_err(|errno| {
        trace!(NAME, "open {path} failed: {}", Strerror(errno));
        Error::Io(errno)
    })?;
    let has_full_header = version > IB_UMAD_ABI_VERSION || ioctl::enable_pkey(fd).is_ok();
    HAS_FULL_HEADER.store(has_full_header, Relaxed);
    capture::opened(fd, id);
    trace!(NAME, "opened {path} fd {} portid {id}", fd.0);
    Ok(fd)
}

pub fn issm_path(wish: Wish<'_>) -> Result<String, Error> {
    let nodes = Nodes::default();
    let port = choice::choose(wish, &nodes)?;
    nodes.id_of(&port.adapter, port.number).map(nodes::issm_path).ok_or(Error::NoDevice)
}

pub fn close(fd: Fd) {
    fd.close();
    trace!("umad_close_port", "closed fd {}", fd.0);
}

/// Sends `buffer`, a header and a MAD.
pub fn send(
    fd: Fd,
    agent: c_int,
    buffer: &mut [u8],
    timeout_ms: c_int,
    retries: c_int,
) -> Result<(), Error> {
    let (at, timeout) = (Pointer::of(buffer), timeout_ms as u32);
    trace!("umad_send", "fd {} agentid {agent} umad {at} timeout {timeout}", fd.0);
    let pkey_index = umad_header::pkey_index(buffer);
    let header = header_of_mut(buffer).ok_or(Error::INVALID)?;
    (header.agent, header.timeout_ms, header.retries) = (agent, timeout_ms, retries);
    if debug::level() > 1 {
        debug::dump_header(header, pkey_index);
    }
    // Taken first, because another thread may record the reply before this one resumes.
    let moment = capture::moment();
    let (written, errno) = match fd.write(buffer) {
        Ok(count) if count == buffer.len() => {
            capture::record(moment, capture::Direction::Sent, fd, buffer);
            return Ok(());
        }
        Ok(count) => (count as isize, Errno::EIO),
        Err(errno) => (-1, errno),
    };
    let (size, why) = (header_size(), Strerror(errno));
    let length = buffer.len().saturating_sub(size);
    trace!("umad_send", "write returned {written} != sizeof umad {size} + length {length} ({why})");
    Err(Error::Io(errno))
}

pub fn poll(fd: Fd, timeout_ms: c_int) -> Result<(), Error> {
    if fd.poll(timeout_ms).map_err(Error::Io)? { Ok(()) } else { Err(Errno::ETIMEDOUT.into()) }
}

/// Returns the agent. `length` becomes the MAD's, also when that did not fit.
pub fn receive(
    fd: Fd,
    buffer: &mut [u8],
    length: &mut c_int,
    timeout_ms: c_int,
) -> Result<c_int, Error> {
    if timeout_ms != 0 {
        poll(fd, timeout_ms)?;
    }
    let size = header_size();
    let outcome = fd.read(buffer);
    let header = header_of(buffer).ok_or(Error::INVALID)?;
    match outcome {
        Ok(count) => {
            trace!("umad_recv", "mad received by agent {} length {count}", { header.agent });
            *length = count.saturating_sub(size) as c_int;
            let message = buffer.get(..count).unwrap_or_default();
            // With a status it is the notice of a timeout, which never crossed the wire.
            if header_of(message).is_some_and(|header| header.status == 0) {
                capture::record(capture::moment(), capture::Direction::Received, fd, message);
            }
            Ok(header.agent)
        }
        Err(errno) => {
            let is_too_long = errno == Errno::ENOSPC;
            let needed =
                if is_too_long { (header.length as usize).saturating_sub(size) } else { 0 };
            let why = Strerror(errno);
            trace!(
                "umad_recv",
                "read returned {needed} > sizeof umad {size} + length {length} ({why})"
            );
            if is_too_long {
                *length = needed.try_into().unwrap_or(c_int::MAX);
            }
            Err(errno.into())
        }
    }
}
