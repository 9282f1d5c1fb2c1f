//! An open `/dev/infiniband/umadN`, through which the Rust API sends and receives. libibumad shares
//! only the opening, because C programs own their descriptors.

use std::os::fd::{AsRawFd, RawFd};

use nix::fcntl::OFlag;

use super::agent::Agent;
use super::capture::{self, Capture, CaptureGuard, Direction, LocalLid};
use super::choice::{ChosenPort, Selector, choose};
use super::error::HostError;
use super::nodes;
use super::sysfs::Folder;
use crate::sys::fd::{Descriptor, is_simulated};
use crate::sys::{Errno, ioctl};
use crate::wire::umad::{FULL_SIZE, Header, SHORT_SIZE};

/// The oldest version of the driver's interface that will do.
pub(crate) const ABI_VERSION: u32 = 5;

/// A loaded driver that is new enough.
#[derive(Clone, Copy)]
pub(crate) struct KernelModule {
    version: u32,
}

impl KernelModule {
    pub(crate) fn find() -> Result<Self, HostError> {
        match Folder::devices().number("abi_version") {
            Ok(version @ ABI_VERSION..) => Ok(Self { version }),
            Ok(_) => Err(HostError::OldDriver),
            Err(Errno::ENOENT) => Err(HostError::NoDriver),
            Err(errno) => Err(HostError::Sysfs(errno)),
        }
    }

    /// Opens `umadN`, and returns its descriptor and the size of the header on it.
    pub(crate) fn open(self, device: u32, flags: OFlag) -> Result<(Descriptor, usize), HostError> {
        let fd = Descriptor::open_device(&nodes::device_path(device), flags)
            .map_err(|errno| HostError::Open { device, errno })?;
        let has_pkey_index = self.version > ABI_VERSION || ioctl::enable_pkey(&fd).is_ok();
        Ok((fd, if has_pkey_index { FULL_SIZE } else { SHORT_SIZE }))
    }
}

/// An open `umadN`. Dropping it closes the descriptor, which unregisters its agents.
#[derive(Debug)]
pub(crate) struct Device {
    fd: Descriptor,
    /// The size of the header that precedes each MAD that is read or written.
    pub(crate) header_size: usize,
    pub(crate) choice: ChosenPort,
    capture: Option<Capture>,
    local_lid: LocalLid,
}

impl Device {
    pub(crate) fn open(selector: Selector<'_>) -> Result<Self, HostError> {
        let driver = KernelModule::find()?;
        let choice = choose(selector)?;
        let (fd, header_size) = driver.open(choice.device, OFlag::O_CLOEXEC)?;
        let device = Self {
            // ibsim's preload takes the size from libibumad, which has seen no port being opened.
            header_size: if is_simulated(fd.as_raw_fd()) { SHORT_SIZE } else { header_size },
            fd,
            local_lid: LocalLid::new(),
            choice,
            capture: Capture::from_environment(),
        };
        // Writing the file's header now makes it a valid capture even if no MAD is ever sent.
        if let Some(capture) = device.capture() {
            record(capture.lock(), &[]);
        }
        Ok(device)
    }

    /// The descriptor is non-blocking. It is readable when a message waits or the adapter is gone.
    pub(crate) fn descriptor(&self) -> RawFd {
        self.fd.as_raw_fd()
    }

    /// Whether this is a device of ibsim's.
    pub(crate) fn is_simulated(&self) -> bool {
        is_simulated(self.fd.as_raw_fd())
    }

    /// Returns the agent's id.
    pub(crate) fn register(&self, agent: &Agent) -> Result<u32, Errno> {
        agent.register(&self.fd)
    }

    pub(crate) fn unregister(&self, agent: u32) -> Result<(), Errno> {
        ioctl::unregister(&self.fd, agent)
    }

    /// Queues `message`, a header and a MAD.
    pub(crate) fn write(&self, message: &[u8]) -> Result<(), Errno> {
        let write = || match self.fd.write(message) {
            Ok(count) if count != message.len() => Err(Errno::EIO),
            outcome => outcome.map(drop),
        };
        let Some(capture) = self.capture() else { return write() };
        let guard = capture.lock();
        let records = self.records_of(message, Direction::Sent);
        write()?;
        record(guard, &records);
        Ok(())
    }

    /// Reads a header and a MAD, or fails with `EAGAIN`, and returns the MAD's whole length. If
    /// that is more than fits, `buffer` holds the first segment and the message is still queued.
    pub(crate) fn read(&self, buffer: &mut [u8]) -> Result<usize, Errno> {
        let size = match self.fd.read(buffer) {
            Ok(size) => {
                let message = buffer.get(..size).ok_or(Errno::EIO)?;
                if let Some(guard) = self.capture().map(Capture::lock) {
                    record(guard, &self.records_of(message, Direction::Received));
                }
                size
            }
            Err(Errno::ENOSPC) => {
                let size = Header::new(&buffer).map(|header| header.length() as usize);
                size.filter(|&size| size > buffer.len()).ok_or(Errno::ENOSPC)?
            }
            Err(errno) => return Err(errno),
        };
        Ok(size.saturating_sub(self.header_size))
    }

    fn capture(&self) -> Option<&Capture> {
        self.capture.as_ref().filter(|capture| capture.is_on())
    }

    fn records_of(&self, message: &[u8], direction: Direction) -> Vec<u8> {
        capture::records_of(message, self.header_size, direction, |now| {
            self.local_lid.at(self.choice.device, now)
        })
    }
}

/// Appends to the capture. A failure turns the capture off, and must not fail the request.
fn record(guard: CaptureGuard<'_>, records: &[u8]) {
    let _ = guard.append(records);
}
