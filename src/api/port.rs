//! Opening and closing a [`Port`], and running a job on it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::local::LocalPort;
use super::transport::HostTransport;
use crate::client::error::{Error, ErrorKind, Result};
use crate::client::fault::{Cause, PortName};
use crate::client::timing::Timing;
use crate::client::{Connection, Driver, Job};
use crate::engine::Window;
use crate::host::keys::folder_from_environment;
use crate::host::{self, Adapter, Agent, PortAttributes};

/// Lists the host's adapters by name, with their ports. It needs no privilege.
///
/// # Errors
///
/// It fails if sysfs cannot be read. A host without adapters gives an empty list.
pub fn adapters() -> Result<Vec<Adapter>> {
    host::adapters().map_err(|errno| Error::new(Cause::opening(errno.into(), false)))
}

/// An open local port, through which requests go to the fabric.
///
/// Any number of threads may use one port at once. Their requests overlap, each gets its own reply,
/// and a silent node holds up only those who ask it. A clone is another handle to the same port,
/// which closes when the last handle and the last [`Queue`](crate::Queue) are dropped. A forked
/// child must open a port of its own.
///
/// [`set_tries`](Self::set_tries) tells when a request that gets no reply is sent again.
#[derive(Clone)]
pub struct Port {
    pub(super) connection: Arc<Connection<HostTransport>>,
    pub(super) local: Arc<LocalPort>,
    pub(super) settings: Arc<Mutex<Settings>>,
}

/// What a handle shares with its clones.
#[derive(Clone)]
pub(super) struct Settings {
    pub(super) timing: Timing,
    /// The key for each class.
    pub(super) keys: BTreeMap<u8, u64>,
}

impl Port {
    /// Opens the default port: an active InfiniBand port if there is one.
    ///
    /// # Errors
    ///
    /// It fails if the host has no such port, or the process may not open its device, which is
    /// usually root's. It also fails if `LIBIBMAD_KEYS` names a [folder](Self::set_key_folder) that
    /// cannot be read.
    pub fn open_default() -> Result<Self> {
        Self::open_named(PortName::new(None, 0))
    }

    /// Opens a port of an adapter such as `mlx5_0`. The number 0 stands for its best port, and an
    /// empty name for the best adapter that has the port.
    ///
    /// Either device of a multi-plane adapter opens both, and each class goes the right way.
    ///
    /// # Errors
    ///
    /// It fails as [`open_default`](Self::open_default) does.
    pub fn open(adapter: &str, number: u8) -> Result<Self> {
        let adapter = Some(adapter.as_bytes()).filter(|name| !name.is_empty());
        Self::open_named(PortName::new(adapter, number.into()))
    }

    fn open_named(name: PortName) -> Result<Self> {
        let devices = HostTransport::open_all(name).map_err(Error::new)?;
        let connection = Connection::<HostTransport>::new(devices);
        let local = LocalPort::new(&connection.devices().gsi.device.choice, connection.keys());
        let settings =
            Arc::new(Mutex::new(Settings { timing: Timing::DEFAULT, keys: BTreeMap::new() }));
        let port = Self { local: Arc::new(local), connection, settings };
        if let Some(folder) = folder_from_environment() {
            port.set_key_folder(folder)?;
        }
        Ok(port)
    }

    /// The port's address and state as they are now.
    ///
    /// # Errors
    ///
    /// It fails if the adapter is gone.
    pub fn attributes(&self) -> Result<PortAttributes> {
        PortAttributes::read(&self.local.entry).map_err(|errno| self.local.unreadable(errno))
    }

    /// Closes the port for all its handles, queues and servers. Their running and later calls fail
    /// with [`ErrorKind::Closed`], so this is the way to stop a thread that waits for ever.
    ///
    /// The device itself closes when the last of them is dropped. Cancel a subscription first, since
    /// a closed port cannot unsubscribe.
    pub fn close(&self) {
        self.connection.close();
    }

    pub(super) fn run<J: Job>(&self, window: Window, mut job: J) -> J::Output {
        if !window.is_serial() {
            self.update_local_lid();
        }
        Driver::new(Arc::clone(&self.connection), window).run(&mut job)
    }

    pub(super) fn update_local_lid(&self) {
        self.connection.update_local_lid(|| self.local.lid().ok());
    }

    /// Registers an agent for a class that the port has not sent before.
    pub(super) fn require(&self, class: u8, class_version: u8, oui: Option<u32>) -> Result<()> {
        if let Some(refusal) = self.local.refusals.lock().get(&class) {
            return Err(refusal.clone());
        }
        let transport = self.connection.devices().for_class(class);
        let registered = transport.require(&Agent::client(class, class_version, oui));
        registered.map_err(|errno| {
            let error = self.local.error(Cause::Register { class, errno });
            if error.kind() == ErrorKind::Unsupported {
                self.local.refusals.lock().insert(class, error.clone());
            }
            error
        })
    }
}

/// It leaves out the keys.
impl fmt::Debug for Port {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let choice = &self.connection.devices().gsi.device.choice;
        let adapter = String::from_utf8_lossy(&choice.adapter);
        let mut fields = out.debug_struct("Port");
        fields.field("adapter", &adapter).field("number", &choice.port).finish_non_exhaustive()
    }
}
