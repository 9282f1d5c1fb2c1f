//! An open port of libibmad, which is what a `struct ibmad_port *` points to.
//!
//! One thread may close a port while others are making calls on it. So the port is
//! reference-counted, and each call takes a reference of its own before it does anything that can
//! block.

use std::ffi::c_int;
use std::path::Path;
use std::ptr;
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU64, Ordering::*};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use once_cell::race::OnceBox;

use super::error::{CallError, Mistake, Parameter, required};
use super::settings;
use super::trace::Trace;
use crate::capi::abi::{MAD_DEF_RETRIES, MadPort};
use crate::capi::cancel;
use crate::capi::fork::PerProcess;
use crate::capi::libibumad::{Libibumad, UmadAgent};
use crate::client::explain::local::opened_port;
use crate::client::fault::{Cause, Fault, PortName};
use crate::client::timing::Timing;
use crate::client::{Connection, Devices, Driver, Exchange, Job, Transport};
use crate::engine::{Completion, RequestFailure, Window};
use crate::host::HostError;
use crate::host::entry::PortEntry;
use crate::host::keys::{KeyError, KeyFolder, Keyring};
use crate::host::nodes::DEVICE_PREFIX;
use crate::host::sysfs::parse_index;
use crate::sys::Errno;
use crate::sys::cancel::Uncancellable;

/// A port's devices and settings. If it is closed during calls, the last of them to return frees
/// it.
pub(crate) struct OpenPort {
    pub(super) devices: Arc<Devices<Libibumad>>,
    connection: PerProcess<Arc<Connection<Libibumad>>>,
    /// The driver of the last single call. Making one would be a good part of the next call's work.
    spare: PerProcess<Mutex<Option<Box<Driver<Libibumad>>>>>,
    /// The keys that a forked child starts with. It may no longer be allowed to read their files.
    key_folder: RwLock<Option<KeyFolder>>,
    name: PortName,
    was_opened: bool,
    /// 0 stands for the process's setting, here and in `tries`.
    pub timeout_ms: AtomicI32,
    pub tries: AtomicI32,
    pub m_key: AtomicU64,
    pub pm_key: AtomicU64,
}

impl OpenPort {
    pub(super) fn new(devices: impl Into<Devices<Libibumad>>, name: PortName) -> Self {
        let devices = Arc::new(devices.into());
        Self {
            was_opened: devices.gsi.is_open(),
            devices,
            connection: PerProcess::empty(),
            spare: PerProcess::empty(),
            key_folder: RwLock::default(),
            name,
            timeout_ms: AtomicI32::new(0),
            tries: AtomicI32::new(0),
            m_key: AtomicU64::new(0),
            pm_key: AtomicU64::new(0),
        }
    }

    pub(super) fn connection(&self) -> Arc<Connection<Libibumad>> {
        Arc::clone(self.connection.get_or_init(|| {
            let _uncancellable = Uncancellable::begin();
            let connection = Connection::sharing(Arc::clone(&self.devices));
            if !self.devices.gsi.is_open() {
                connection.close();
            }
            // A lock that another thread held at the fork would never be released.
            if let Some(folder) = self.key_folder.try_read().ok().and_then(|folder| folder.clone())
            {
                connection.keys().set(folder);
            }
            connection
        }))
    }

    pub(crate) fn keys(&self) -> Arc<Keyring> {
        Arc::clone(self.connection().keys())
    }

    pub(super) fn read_key_folder(&self, path: &Path) -> Result<KeyFolder, KeyError> {
        let _uncancellable = Uncancellable::begin();
        KeyFolder::open(path, self.entry().ok().and_then(|entry| entry.guid().ok()?))
    }

    pub(super) fn set_key_folder(&self, folder: KeyFolder) {
        settings::HIDES_KEYS.store(true, Relaxed);
        self.keys().set(folder.clone());
        *self.key_folder.write().unwrap_or_else(PoisonError::into_inner) = Some(folder);
    }

    /// Runs a job to its end. The thread may be cancelled meanwhile.
    pub(crate) fn run<J: Job>(&self, window: Window, job: J) -> J::Output {
        if !window.is_serial() {
            self.update_local_lid();
        }
        cancel::owning((Driver::new(self.connection(), window), job), |(driver, job)| {
            driver.run(job)
        })
    }

    pub(super) fn update_local_lid(&self) {
        self.connection().update_local_lid(|| self.entry().ok()?.lid().ok()?);
    }

    /// As `run`, for a single call.
    pub(super) fn call(&self, job: Exchange<Trace>) -> Box<Completion> {
        let Ok(mut spare) = self.spare.get_or_init(Mutex::default).try_lock() else {
            return self.run(Window::Single, job);
        };
        let new = || Box::new(Driver::new(self.connection(), Window::Single));
        let driver = spare.take().unwrap_or_else(new);
        let ((mut spare, driver, _), outcome) =
            cancel::lending((spare, driver, job), |(_, driver, job)| driver.run(job));
        *spare = Some(driver);
        outcome
    }

    /// Registers an agent, and returns its id. The port cannot be closed meanwhile, or the ioctl
    /// could reach another file that has been given the same descriptor.
    pub(super) fn register(&self, agent: &UmadAgent<'_>) -> Result<c_int, CallError> {
        let register =
            |devices: &Devices<Libibumad>| devices.for_class(agent.class).register(agent);
        let id = self.connection().while_open(register).unwrap_or(Err(Errno::EBADF));
        id.map_err(|errno| self.error(Cause::Register { class: agent.class, errno }))
    }

    pub(super) fn check_open(&self) -> Result<(), CallError> {
        let is_open = self.devices.gsi.is_open();
        if is_open { Ok(()) } else { Err(self.error(Cause::Request(RequestFailure::Closed))) }
    }

    pub(crate) fn agent(&self, class: u8) -> Result<c_int, CallError> {
        self.check_open()?;
        let agent = self.devices.for_class(class).agent(class).map(|agent| agent as c_int);
        agent.ok_or_else(|| self.error(Cause::Request(RequestFailure::NotRegistered(class))))
    }

    /// The timeout of a request: `wanted`, or if that is 0 the port's, or if that is 0 too the
    /// process's.
    pub(super) fn timeout_ms(&self, wanted: c_int) -> c_int {
        match (wanted, self.timeout_ms.load(Relaxed)) {
            (0, 0) => settings::TIMEOUT_MS.load(Relaxed),
            (0, timeout) | (timeout, _) => timeout,
        }
    }

    fn chosen_tries(&self) -> Option<c_int> {
        Some(self.tries.load(Relaxed)).filter(|&tries| tries != 0).or_else(settings::chosen_tries)
    }

    pub(super) fn pm_key(&self) -> u64 {
        self.pm_key.load(Relaxed)
    }

    pub(crate) fn tries(&self) -> c_int {
        self.chosen_tries().unwrap_or(MAD_DEF_RETRIES)
    }

    /// The timeout and tries of a request. A negative timeout is read as unsigned, as the kernel
    /// reads it.
    pub(crate) fn timing(&self, timeout_ms: c_int) -> Result<Timing, Mistake> {
        let tries = self.tries();
        Ok(Timing {
            timeout_ms: self.timeout_ms(timeout_ms) as u32,
            tries: tries.try_into().map_err(|_| Mistake::Tries(tries))?,
            are_tries_chosen: self.chosen_tries().is_some(),
        })
    }

    /// The folder in sysfs of the device that takes the general services.
    pub(crate) fn entry(&self) -> Result<PortEntry, CallError> {
        let mut name = self.name;
        name.device = device_behind(&self.devices.gsi);
        opened_port(&name).ok_or_else(|| self.error(Cause::opening(HostError::NoSuchPort, false)))
    }

    /// Turns a fault into an error that names this port.
    #[cold]
    pub(crate) fn error(&self, fault: impl Into<Fault>) -> CallError {
        let (fault, mut name) = (fault.into(), self.name);
        if !self.was_opened {
            return Mistake::PortNotOpen.into();
        }
        let is_vague = name.adapter().is_none() || name.number == 0 || self.devices.smi.is_some();
        if is_vague && (fault.cause.is_timeout() || fault.cause == Cause::NoSubnetManager) {
            name.device = device_behind(&self.devices.gsi);
        }
        let fault = if fault.cause.is_timeout() { fault.with_keys(&self.keys()) } else { fault };
        fault.on(name).into()
    }
}

/// The N of the `umadN` that is open, where `/proc` tells.
pub(super) fn device_behind(device: &Libibumad) -> Option<u32> {
    let path =
        nix::fcntl::readlink(format!("/proc/self/fd/{}", device.descriptor()).as_str()).ok()?;
    parse_index(path.as_encoded_bytes(), DEVICE_PREFIX)
}

/// The program's reference to a port. It has a block of its own, since valgrind reports a pointer
/// into an `Arc` as a possible leak.
struct Handle {
    port: Arc<OpenPort>,
    /// The global port before this one. It stays open, since the program may have asked for its id.
    _replaced: AtomicPtr<MadPort>,
}

pub(super) fn into_raw(port: OpenPort) -> *mut MadPort {
    Box::into_raw(Box::new(Handle { port: Arc::new(port), _replaced: AtomicPtr::default() })).cast()
}

/// A reference of the call's own. An export takes it before it prints or waits, since another
/// thread may close the port from then on.
///
/// # Safety
/// `port` is NULL or open when this is called.
pub(super) unsafe fn share(
    port: *const MadPort,
    name: Parameter,
) -> Result<Arc<OpenPort>, Mistake> {
    // SAFETY: an open port came from `into_raw`.
    required(unsafe { port.cast::<Handle>().as_ref() }, name).map(|handle| Arc::clone(&handle.port))
}

/// Lends the port to `work`, during which another thread may close it or cancel this one.
///
/// # Safety
/// `port` is NULL or open when this is called.
pub(super) unsafe fn using<T>(
    port: *const MadPort,
    name: Parameter,
    work: impl FnOnce(&OpenPort) -> Result<T, CallError>,
) -> Result<T, CallError> {
    // SAFETY: the port is NULL or open.
    unsafe { holding(port, name, |port| work(port?)) }
}

/// Does the same as [`using`], but also calls `work` if the port is NULL. Some exports must print a
/// trace, or check another argument, before they refuse that.
///
/// # Safety
/// `port` is NULL or open when this is called.
pub(super) unsafe fn holding<T>(
    port: *const MadPort,
    name: Parameter,
    work: impl FnOnce(Result<&OpenPort, Mistake>) -> T,
) -> T {
    // SAFETY: the port is NULL or open.
    let port = unsafe { share(port, name) };
    let (port, result) = cancel::lending(port, |port| work(port.as_deref().map_err(|why| *why)));
    if let Some(closed) = port.ok().and_then(Arc::into_inner) {
        cancel::without_cancellation(|| drop(closed));
    }
    result
}

/// # Safety
/// `port` is NULL or open, and no call on it starts from now on.
pub(super) unsafe fn close(port: *mut MadPort) {
    if !port.is_null() {
        // SAFETY: an open port came from `into_raw`, and running calls have their own references.
        let handle = unsafe { Box::from_raw(port.cast::<Handle>()) };
        cancel::without_cancellation(move || {
            handle.port.connection().close();
            drop(handle);
        });
    }
}

static GLOBAL: AtomicPtr<MadPort> = AtomicPtr::new(ptr::null_mut());

/// The port of the calls that take none. It is never closed.
pub(super) fn global() -> *mut MadPort {
    let port = GLOBAL.load(Acquire);
    if port.is_null() { unopened() } else { port }
}

pub(super) fn set_global(port: OpenPort) {
    let handle = Handle { port: Arc::new(port), _replaced: GLOBAL.load(Acquire).into() };
    GLOBAL.store(Box::into_raw(Box::new(handle)).cast(), Release);
}

/// A port with the id -1 and no settings of its own.
pub(super) fn unopened() -> *mut MadPort {
    static UNOPENED: OnceBox<Handle> = OnceBox::new();
    let handle = UNOPENED.get_or_init(|| {
        let port = OpenPort::new(Libibumad::unopened(Errno::EPERM), PortName::new(None, 0));
        Box::new(Handle { port: Arc::new(port), _replaced: AtomicPtr::default() })
    });
    // C's prototypes lack `const`, but nothing changes a handle.
    ptr::from_ref(handle).cast_mut().cast()
}
