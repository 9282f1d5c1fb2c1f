//! An open port: its descriptor, agents and settings, shared freely among threads.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;

use super::engine::{Device, Message, Request, Switchboard, Transport};
use super::error::Subject;
use super::open::PortName;
use super::packet::{self, Parts};
use super::{Error, Failure, settings};
use crate::capi::abi::{IB_MAD_SIZE, PortId, Rpc};
use crate::sys::fd::Fd;
use crate::sys::libibumad;
use crate::sys::process::PerProcess;
use crate::wire::field::Field::IB_MAD_ATTRID_F;

const NONE: c_int = -1;

/// The port of the calls that take none.
pub static GLOBAL: Port = Port::unopened();

/// An open port. Its contents are private.
pub struct Port {
    fd: AtomicI32,
    /// By class.
    agents: [AtomicI32; 256],
    /// 0 stands for the process's setting, here and in `tries`.
    timeout_ms: AtomicI32,
    tries: AtomicI32,
    mkey: AtomicU64,
    name: RwLock<Option<PortName>>,
    switchboard: PerProcess<Switchboard>,
}

impl Port {
    pub const fn unopened() -> Self {
        Self {
            fd: AtomicI32::new(NONE),
            agents: [const { AtomicI32::new(NONE) }; 256],
            timeout_ms: AtomicI32::new(0),
            tries: AtomicI32::new(0),
            mkey: AtomicU64::new(0),
            name: RwLock::new(None),
            switchboard: PerProcess::empty(),
        }
    }

    /// Takes a descriptor that has no agents yet. An earlier one stays open, since the program
    /// may have asked for it.
    pub fn attach(&self, fd: c_int, name: PortName) {
        self.fd.store(fd, Relaxed);
        self.agents.iter().for_each(|agent| agent.store(NONE, Relaxed));
        if let Some(mut place) = self.name.try_write() {
            *place = Some(name);
        }
        // Made now, so that no call allocates.
        self.switchboard.get();
    }

    pub fn close(&self) {
        let fd = self.fd.swap(NONE, Relaxed);
        if fd >= 0 {
            libibumad::close(fd);
        }
    }

    #[inline]
    pub fn fd(&self) -> c_int {
        self.fd.load(Relaxed)
    }

    #[inline]
    pub fn device(&self) -> Device {
        Device(self.fd())
    }

    #[inline]
    pub fn switchboard(&self) -> &Switchboard {
        self.switchboard.get()
    }

    #[inline]
    pub fn agent(&self, class: u8) -> Result<c_int, Error> {
        match self.agents.get(usize::from(class)).map(|agent| agent.load(Relaxed)) {
            _ if self.fd() < 0 => Err(Error::PortNotOpen),
            Some(agent @ 0..) => Ok(agent),
            _ => Err(Error::NotRegistered(class)),
        }
    }

    pub fn set_agent(&self, class: u8, agent: c_int) {
        if let Some(place) = self.agents.get(usize::from(class)) {
            place.store(agent, Relaxed);
        }
    }

    /// The first that is not 0 of `wanted`, the port's and the process's.
    #[inline]
    pub fn timeout_ms(&self, wanted: c_int) -> c_int {
        match (wanted, self.timeout_ms.load(Relaxed)) {
            (0, 0) => settings::TIMEOUT_MS.load(Relaxed),
            (0, timeout) | (timeout, _) => timeout,
        }
    }

    pub fn set_timeout_ms(&self, timeout_ms: c_int) {
        self.timeout_ms.store(timeout_ms, Relaxed);
    }

    #[inline]
    pub fn tries(&self) -> c_int {
        match self.tries.load(Relaxed) {
            0 => settings::tries(),
            tries => tries,
        }
    }

    pub fn set_tries(&self, tries: c_int) {
        self.tries.store(tries, Relaxed);
    }

    pub fn mkey(&self) -> u64 {
        self.mkey.load(Relaxed)
    }

    pub fn set_mkey(&self, mkey: u64) {
        self.mkey.store(mkey, Relaxed);
    }

    /// Builds a request of one MAD, with this port's agent and settings.
    #[inline]
    pub fn request(
        &self,
        rpc: &mut Rpc,
        dest: &PortId,
        parts: Parts<'_>,
    ) -> Result<Request, Error> {
        // The driver's header would keep the low bits, which are another node's.
        if dest.lid > u16::MAX.into() {
            return Err(Error::OutOfRange("the destination's LID"));
        }
        let header_size = self.device().header_size();
        let mut message = Message::new(header_size);
        packet::build(message.buffer_mut(), header_size, rpc, dest, parts)?;
        Ok(Request {
            message,
            agent: self.agent(rpc.class()),
            dest: *dest,
            was_redirected: false,
            follows_redirects: true,
            timeout_ms: self.timeout_ms(rpc.timeout),
            tries: self.tries(),
            reply_size: rpc.span(IB_MAD_SIZE).map_or(0, |span| span.end),
            reply_limit: IB_MAD_SIZE,
        })
    }

    #[cold]
    pub fn failure(&self, error: Error) -> Failure {
        // Not waited for: a parent process may have held it at a fork.
        let mut port = self.name.try_read().and_then(|name| *name);
        let blames_the_port = matches!(error, Error::Timeout { .. } | Error::NoSubnetManager);
        if let Some(name) = port.as_mut().filter(|name| blames_the_port && name.is_default()) {
            name.device = Fd(self.fd()).device_number();
        }
        Failure { error, port, subject: None }
    }

    #[cold]
    pub fn failure_of(&self, request: &Request, error: Error) -> Failure {
        let Request { message, dest, .. } = request;
        let subject = Subject {
            class: message.class(),
            method: message.method() as u8,
            attribute: IB_MAD_ATTRID_F.get(message.mad()) as u16,
            dest: *dest,
        };
        Failure { subject: Some(subject), ..self.failure(error) }
    }
}
