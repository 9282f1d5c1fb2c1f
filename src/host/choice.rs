//! Choosing an adapter and a port where the program leaves either open.

use std::ffi::c_int;

use super::Error;
use super::adapter::{
    Adapter, FALLBACK_NAME, PHYSICAL_DISABLED, PHYSICAL_LINK_UP, Port, STATE_ACTIVE,
};
use super::debug::trace;
use super::nodes::Nodes;
use crate::capi::text::shown;
use crate::sys::Errno;

/// What the program asked for. No name and port 0 each mean "any".
#[derive(Clone, Copy)]
pub struct Wish<'a> {
    pub adapter: Option<&'a [u8]>,
    pub port: c_int,
    pub needs_smi: bool,
}

impl<'a> Wish<'a> {
    pub fn new(adapter: Option<&'a [u8]>, port: c_int) -> Self {
        Self { adapter, port, needs_smi: false }
    }
}

struct Candidate {
    port: Port,
    is_active: bool,
}

/// A name with a port number is taken as given, without a look at the host.
pub fn choose(wish: Wish<'_>, nodes: &Nodes) -> Result<Port, Error> {
    match wish.adapter {
        Some(name) if wish.port != 0 => Ok(Port::new(name, wish.port)),
        Some(name) => {
            let adapter = Adapter::named(name).map_err(Error::NoSuchPort)?;
            let best = best_port(&adapter, wish).ok_or(Error::NoSuchPort(Errno::ENODEV))?;
            Ok(best.port)
        }
        None => best_of_all(wish, nodes),
    }
}

/// The adapter of that name, or the one that has the default port.
pub fn choose_adapter(name: Option<&[u8]>) -> Result<Vec<u8>, Error> {
    match name {
        Some(name) => Ok(name.to_vec()),
        None => Ok(best_of_all(Wish::new(None, 0), &Nodes::default())?.adapter),
    }
}

/// The first with a device node and an active link. A node counts for more than a link.
fn best_of_all(wish: Wish<'_>, nodes: &Nodes) -> Result<Port, Error> {
    const IDEAL: (bool, bool) = (true, true);
    let mut adapters = Adapter::all().map_err(|_| Error::NoSuchPort(Errno::ENODEV))?.peekable();
    adapters.peek().ok_or(Error::NoSuchPort(Errno::ENODEV))?;

    let mut best: Option<((bool, bool), Port)> = None;
    for adapter in adapters {
        let name = shown(&adapter.name);
        trace!("resolve_ca_name", "checking ca '{name}'");
        let Some(Candidate { port, is_active }) = best_port(&adapter, wish) else { continue };
        let (number, kind) = (port.number, u8::from(is_active));
        trace!("resolve_ca_name", "found ca {name} with port {number} type {kind}");
        let merit = (nodes.is_present(&adapter.name, number), is_active);
        if merit == IDEAL {
            trace!("resolve_ca_name", "found ca {name} with active port {number}");
            return Ok(port);
        }
        if best.as_ref().is_none_or(|(best_merit, _)| merit > *best_merit) {
            best = Some((merit, port));
        }
    }
    Ok(best.map_or_else(|| Port::new(FALLBACK_NAME, 1), |(_, port)| port))
}

fn best_port(adapter: &Adapter, wish: Wish<'_>) -> Option<Candidate> {
    trace!("resolve_ca_port", "checking ca '{}'", shown(&adapter.name));
    let mut ports = adapter.ports().ok()?;
    if adapter.is_switch() {
        return Some(Candidate { port: Port::new(&adapter.name, 0), is_active: true });
    }
    if wish.port > 0 {
        ports.retain(|port| port.number == wish.port && port.is_infiniband());
    }
    ports.retain(|port| !wish.needs_smi || port.takes_smps());

    let first = |test: &dyn Fn(&Port) -> bool| ports.iter().position(test);
    let active = first(&|port| port.state() == Ok(STATE_ACTIVE) && port.is_infiniband());
    let index = active
        .or_else(|| first(&|p| p.physical_state() == Ok(PHYSICAL_LINK_UP) && p.is_infiniband()))
        // As a last resort an Ethernet port will do: RoCE has general services.
        .or_else(|| first(&|p| p.physical_state().is_ok_and(|s| s != PHYSICAL_DISABLED)))?;
    Some(Candidate { port: ports.into_iter().nth(index)?, is_active: active.is_some() })
}
