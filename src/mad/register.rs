//! Giving a port its agents.

use std::ffi::{c_int, c_ulong};

use super::packet::class_version;
use super::port::Port;
use super::warnings::debug;
use super::{Error, Failure};
use crate::sys::ioctl::MethodMask;
use crate::sys::libibumad::{self, Agent};
use crate::wire::class;

/// A class whose version libibmad knows.
fn known(class: c_int) -> Option<u8> {
    use class::{BASEBOARD, CONGESTION, DEVICE, PERFORMANCE, SA};
    u8::try_from(class).ok().filter(|&class| {
        class::is_smp(class)
            || class::is_vendor(class)
            || matches!(class, SA | PERFORMANCE | BASEBOARD | DEVICE | CONGESTION)
    })
}

fn register(function: &str, port: &Port, agent: &Agent<'_>) -> Result<c_int, Failure> {
    let class = agent.class;
    let id = libibumad::register(port.fd(), agent).map_err(|errno| {
        debug!(function, "Can't register agent for class {class}");
        port.failure(if port.fd() < 0 {
            Error::PortNotOpen
        } else {
            Error::Register { class, errno }
        })
    })?;
    port.set_agent(class, id);
    Ok(id)
}

pub fn client(port: &Port, class: c_int, rmpp_version: u8) -> Result<(), Failure> {
    const NAME: &str = "mad_register_port_client";
    let Some(class) = known(class) else {
        debug!(NAME, "Unknown class {class} mgmt_class");
        return Err(Error::UnknownClass(class).into());
    };
    let version = class_version(class);
    register(NAME, port, &Agent { class, version, rmpp_version, oui: None, methods: None })
        .map(drop)
}

/// Without `methods`, the agent serves them all.
pub fn server(
    port: &Port,
    class: c_int,
    rmpp_version: u8,
    methods: Option<&MethodMask>,
    oui: u32,
) -> Result<c_int, Failure> {
    const NAME: &str = "mad_register_server_via";
    let Some(class) = known(class) else {
        debug!(NAME, "Unknown class {class:#x} mgmt_class");
        return Err(Error::UnknownClass(class).into());
    };
    if let Ok(agent) = port.agent(class) {
        debug!(NAME, "Class {class:#x} already registered {agent}");
        return Err(Error::AlreadyRegistered(class).into());
    }
    let [_, oui @ ..] = oui.to_be_bytes();
    let all_methods = MethodMask::default().map(|_| c_ulong::MAX);
    let agent = Agent {
        class,
        version: class_version(class),
        rmpp_version,
        oui: class::is_vendor_range2(class).then_some(oui),
        methods: methods.or(Some(&all_methods)),
    };
    register(NAME, port, &agent)
}
