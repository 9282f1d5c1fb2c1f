//! Causes that only a look at the local host reveals.

use std::fmt::Display;

use crate::capi::abi::{IB_UMAD_ABI_VERSION, UmadPort};
use crate::capi::text::shown;
use crate::host::entry::{self, IS_SM_DISABLED};
use crate::host::nodes;
use crate::mad::open::PortName;
use crate::sys::Errno;
use crate::sys::libibumad::{self, Refusal};
use crate::sys::stdio::Strerror;

const STATE_DOWN: u32 = 1;
const STATE_ACTIVE: u32 = 4;

fn is_infiniband(link_layer: &[u8]) -> bool {
    entry::is_infiniband(crate::wire::text::until_nul(link_layer))
}

/// How many names a sentence lists.
const LISTED: usize = 16;

fn listed<T: Display>(items: impl ExactSizeIterator<Item = T>) -> String {
    let left_out = items.len().saturating_sub(LISTED);
    let list = items.take(LISTED).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if left_out > 0 { format!("{list} and {left_out} more") } else { list }
}

fn title(port: &UmadPort) -> String {
    format!("{} port {}", shown(&port.ca_name), port.portnum)
}

fn takes_smps(port: &UmadPort) -> bool {
    u32::from_be(port.capmask) & IS_SM_DISABLED == 0
}

pub(super) fn why_not_open(name: &PortName, refusal: Refusal, needs_smi: bool) -> String {
    let adapters = libibumad::adapter_names();
    if adapters.is_empty() {
        return "This host has no InfiniBand adapter: check that one is installed, and that its \
                driver and the ib_umad module are loaded"
            .into();
    }
    if refusal == (Refusal { code: Errno::EOPNOTSUPP, errno: Errno::EOPNOTSUPP }) {
        return format!(
            "The ib_umad module is older than ABI {IB_UMAD_ABI_VERSION}: update the kernel"
        );
    }
    if refusal.code == Errno::EOPNOTSUPP {
        return "The ib_umad module is not loaded: run `modprobe ib_umad` as root".into();
    }
    if refusal.code == Errno::EIO {
        return why_the_device_failed(name, refusal.errno);
    }
    let named = |adapter: &&Vec<u8>| name.adapter().is_none_or(|wanted| wanted == *adapter);
    if let (Some(wanted), None) = (name.adapter(), adapters.iter().find(named)) {
        let existing = listed(adapters.iter().map(|adapter| shown(adapter)));
        return format!("There is no adapter named '{}': this host has {existing}", shown(wanted));
    }
    let ports = adapters.iter().filter(named).flat_map(|adapter| libibumad::ports_of(adapter));
    why_no_port_fits(name, ports.collect(), needs_smi)
        .unwrap_or_else(|| format!("The port cannot be opened: {}", Strerror(refusal.errno)))
}

fn why_the_device_failed(name: &PortName, errno: Errno) -> String {
    let path = libibumad::device_path(name.adapter(), name.number);
    let remedy = match errno {
        Errno::EACCES | Errno::EPERM => "; run as root, or have the device's owner give you access",
        Errno::ENOENT => {
            "; the device node is missing, so check udev or pass the device to this container"
        }
        _ => "",
    };
    format!("{}: {}{remedy}", path.as_deref().unwrap_or("The port's device"), Strerror(errno))
}

/// Narrows the ports down, and names the step that leaves none.
fn why_no_port_fits(name: &PortName, mut ports: Vec<UmadPort>, needs_smi: bool) -> Option<String> {
    if ports.is_empty() {
        return Some(
            "No port can be read under /sys/class/infiniband: check the driver's log".into(),
        );
    }
    let mut narrow = |keep: &dyn Fn(&UmadPort) -> bool| {
        let before = (listed(ports.iter().map(title)), ports.len());
        ports.retain(keep);
        ports.is_empty().then_some(before)
    };
    if let Some((all, _)) = narrow(&|port| name.number == 0 || port.portnum == name.number) {
        return Some(format!("There is no port {}: choose from {all}", name.number));
    }
    if let Some((all, count)) = narrow(&|port| is_infiniband(&port.link_layer)) {
        return Some(is_ethernet(&all, count));
    }
    if let Some((all, count)) = narrow(&|port| !needs_smi || takes_smps(port)) {
        return Some(has_no_smi(&all, count));
    }
    let (all, _) = narrow(&|port| port.state > STATE_DOWN)?;
    Some(format!("The link is down on {all}: check the cable, or name the adapter and port to use"))
}

fn is_ethernet(ports: &str, count: usize) -> String {
    let verb = if count == 1 { "is" } else { "are" };
    format!("{ports} {verb} Ethernet, which has no subnet management: use an InfiniBand port")
}

fn has_no_smi(ports: &str, count: usize) -> String {
    let verb = if count == 1 { "takes" } else { "take" };
    format!("{ports} {verb} no SMPs, as on a virtual function: use the physical or SMI device")
}

/// Why the kernel refused an agent for SMPs.
pub(super) fn why_no_smps(name: &PortName) -> Option<String> {
    let port = libibumad::port(name.adapter(), name.number)?;
    let explain = if is_infiniband(&port.link_layer) { has_no_smi } else { is_ethernet };
    Some(explain(&title(&port), 1))
}

fn opened_port(name: &PortName) -> Option<UmadPort> {
    let Some(path) = name.device.map(nodes::device_path) else {
        return libibumad::port(name.adapter(), name.number);
    };
    let has_the_device = |port: &UmadPort| {
        libibumad::device_path(Some(&port.ca_name), port.portnum).is_some_and(|own| own == path)
    };
    libibumad::adapter_names()
        .iter()
        .flat_map(|name| libibumad::ports_of(name))
        .find(has_the_device)
}

/// What keeps the local port from reaching any node. A directed route needs only a link.
pub(super) fn local_trouble(name: &PortName, is_directed: bool) -> Option<String> {
    let port = opened_port(name)?;
    let is_unmanaged = port.state != STATE_ACTIVE || port.sm_lid == 0;
    let trouble = match port.state {
        STATE_DOWN => "is down, so check its cable and the switch",
        _ if is_unmanaged && !is_directed && is_infiniband(&port.link_layer) => {
            "has no subnet manager, so start one such as OpenSM, or use a directed route"
        }
        _ => return None,
    };
    Some(format!("the local port, {}, {trouble}", title(&port)))
}
