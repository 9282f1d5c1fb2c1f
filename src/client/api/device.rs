//! A device with an agent for each class that the Rust API speaks.

use std::os::fd::RawFd;
use std::time::Duration;

use crate::client::fault::{Cause, Fault, PortName};
use crate::client::transport::{Devices, Transport};
use crate::host::{self, Agent, Selector};
use crate::sys::{Errno, wake};
use crate::wire::class::{self, DIRECTED_SMP, PERFORMANCE, SA, SMP};
use crate::wire::umad::Header;

pub(crate) struct HostDevice {
    pub(super) device: host::Device,
    /// The classes that the device has a queue pair for, and their agents.
    agents: Vec<(u8, u32)>,
}

impl HostDevice {
    /// Opens a port, and the other device too if it belongs to a multi-plane adapter.
    pub(super) fn open_all(name: PortName) -> Result<Devices<Self>, Fault> {
        let refused = |error| Fault::from(Cause::opening(error, false)).on(name);
        let selector = name.selector().ok_or(refused(host::Error::NoSuchPort))?;
        let first = Self::open(selector)?;
        let has_smps = first.agent(SMP).is_some();
        if has_smps && first.agent(SA).is_some() {
            return Ok(first.into());
        }
        let choice = first.device.choice();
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
        let mut agents = Vec::new();
        for class in [SMP, DIRECTED_SMP, SA, PERFORMANCE] {
            let (class_version, rmpp_version) = (class::version(class), (class == SA).into());
            match device.register(&Agent { class, class_version, rmpp_version, ..Agent::default() })
            {
                Ok(agent) => agents.push((class, agent)),
                Err(Errno::EPROTONOSUPPORT) => {}
                Err(errno) => return Err(fault(Cause::Register { class, errno })),
            }
        }
        Ok(Self { device, agents })
    }
}

impl Transport for HostDevice {
    fn descriptor(&self) -> RawFd {
        self.device.descriptor()
    }

    fn header_size(&self) -> usize {
        self.device.header_size()
    }

    fn agent(&self, class: u8) -> Option<u32> {
        self.agents.iter().find(|&&(registered, _)| registered == class).map(|&(_, agent)| agent)
    }

    fn send(&self, agent: u32, buffer: &mut [u8], timeout_ms: u32) -> Result<(), Errno> {
        Header::new(&mut *buffer).ok_or(Errno::EINVAL)?.set_sender(agent, timeout_ms, 0);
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
