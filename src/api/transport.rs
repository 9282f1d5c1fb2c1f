//! The `umadN` device of a Rust program's port, and the agents that are registered on it. A class
//! gets its agent when it is first sent or served.

use std::os::fd::RawFd;
use std::time::Duration;

use parking_lot::Mutex;

use crate::client::fault::{Cause, Fault, PortName};
use crate::client::{Devices, Transport};
use crate::host::{self, Agent, HostError, Selector};
use crate::sys::{Errno, wake};
use crate::wire::class::{self, DIRECTED_SMP, PERFORMANCE, SA, SMP};
use crate::wire::umad::Header;

pub(super) struct HostTransport {
    pub(super) device: host::Device,
    /// Each agent's class and id. A class is sent through its newest agent. That is the server's if
    /// there is one, which must send a long response because it gets the acknowledgements.
    agents: Mutex<Vec<(u8, u32)>>,
}

impl HostTransport {
    /// Opens a port, and the other device too if it belongs to a multi-plane adapter.
    pub(super) fn open_all(name: PortName) -> Result<Devices<Self>, Fault> {
        let refused = |error| Fault::from(Cause::opening(error, false)).on(name);
        let selector = name.selector().ok_or(refused(HostError::NoSuchPort))?;
        let first = Self::open(selector)?;
        let has_smps = first.agent(SMP).is_some();
        if has_smps && first.agent(SA).is_some() {
            return Ok(first.into());
        }
        let choice = &first.device.choice;
        let pair = host::sibling(&choice.adapter, choice.port).map_err(refused)?;
        let side = pair.as_ref().map(|pair| if has_smps { &pair.gsi } else { &pair.smi });
        // A container may have been given one of the two, which still serves its own classes.
        Ok(match side.and_then(|side| Self::open(side.selector()?).ok()) {
            Some(gsi) if has_smps => Devices { gsi, smi: Some(first) },
            smi => Devices { gsi: first, smi },
        })
    }

    fn open(selector: Selector<'_>) -> Result<Self, Fault> {
        let name = PortName::new(selector.adapter, selector.port.unwrap_or(0).into());
        let fault = |cause: Cause| Fault::from(cause).on(name);
        let device = host::Device::open(selector).map_err(|e| fault(Cause::opening(e, false)))?;
        let transport = Self { device, agents: Mutex::default() };
        for class in [SMP, DIRECTED_SMP, SA, PERFORMANCE] {
            match transport.require(&Agent::client(class, class::version(class), None)) {
                Ok(()) | Err(Errno::EPROTONOSUPPORT) => {}
                Err(errno) => return Err(fault(Cause::Register { class, errno })),
            }
        }
        Ok(transport)
    }

    /// Registers a client, unless its class has one.
    pub(super) fn require(&self, client: &Agent) -> Result<(), Errno> {
        let mut agents = self.agents.lock();
        if !agents.iter().any(|&(class, _)| class == client.class) {
            agents.push((client.class, self.device.register(client)?));
        }
        Ok(())
    }

    /// Registers a server, and returns its id. Its class also gets a client, which outlasts it.
    pub(super) fn register(&self, server: &Agent) -> Result<u32, Errno> {
        self.require(&Agent { methods: 0, ..*server })?;
        let id = self.device.register(server)?;
        self.agents.lock().push((server.class, id));
        Ok(id)
    }

    pub(super) fn unregister(&self, server: u32) {
        self.agents.lock().retain(|&(_, id)| id != server);
        // ibsim's preload would lose the whole class, and crash on its next MAD.
        if !self.device.is_simulated() {
            // It fails only if the adapter is gone, and the agent with it.
            _ = self.device.unregister(server);
        }
    }
}

impl Transport for HostTransport {
    fn descriptor(&self) -> RawFd {
        self.device.descriptor()
    }

    fn header_size(&self) -> usize {
        self.device.header_size
    }

    fn agent(&self, class: u8) -> Option<u32> {
        self.agents.lock().iter().rfind(|&&(registered, _)| registered == class).map(|&(_, id)| id)
    }

    fn send(&self, agent: u32, buffer: &mut [u8], timeout_ms: u32) -> Result<(), Errno> {
        Header::new(&mut *buffer).ok_or(Errno::EINVAL)?.set_sender(agent, timeout_ms);
        self.device.write(buffer)
    }

    fn receive(
        &self,
        buffer: &mut [u8],
        timeout: Option<Duration>,
    ) -> Result<Option<usize>, Errno> {
        if timeout != Some(Duration::ZERO)
            && wake::poll([Some(self.descriptor())], timeout)? == [false]
        {
            return Ok(None);
        }
        match self.device.read(buffer) {
            Err(Errno::EAGAIN) => Ok(None),
            length => length.map(Some),
        }
    }
}
