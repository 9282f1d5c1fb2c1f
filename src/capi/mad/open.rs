//! Opening ports and pairs of ports, and giving them their agents.

use std::ffi::{c_int, c_ulong};
use std::fmt;

use super::error::{CallError, Mistake};
use super::handle::{OpenPort, device_behind};
use super::settings;
use super::umad_calls::{find_pair, umad_init};
use super::warnings::{debug, warning};
use crate::capi::abi::{CaPair, MethodMask};
use crate::capi::cancel::without_cancellation;
use crate::capi::libibumad::{Libibumad, Refusal, UmadAgent};
use crate::capi::stdio::Strerror;
use crate::capi::text::Shown;
use crate::client::fault::{Cause, Fault, OpenStep, PortName};
use crate::client::{Devices, Transport};
use crate::host::keys::{KeyFolder, folder_from_environment};
use crate::host::{self, nodes};
use crate::sys::Errno;
use crate::wire::class;

/// A port's name as the warnings spell it.
pub(super) struct Spelled(pub PortName);

impl fmt::Display for Spelled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", Shown(self.0.adapter()), self.0.number)
    }
}

/// The step at which opening failed. Each export prints its own line for it.
pub(super) enum FailedStep {
    Open,
    Register(c_int),
}

pub(super) type OpenFailure = (FailedStep, CallError);

/// Runs `open` on behalf of `function`, and prints that function's warning if it fails.
pub(super) fn with_warnings<T>(
    function: &str,
    name: PortName,
    open: impl FnOnce() -> Result<T, OpenFailure>,
) -> Result<T, CallError> {
    umad_init();
    settings::take_debug_level_from_environment();
    without_cancellation(open).map_err(|(stage, error)| {
        match stage {
            FailedStep::Open => warning!(function, "can't open UMAD port ({})", Spelled(name)),
            FailedStep::Register(class) => {
                warning!(function, "client_register for mgmt {class} failed")
            }
        }
        error
    })
}

/// Why a port could not be opened. The call's code tells which step failed.
fn refused(name: PortName, Refusal { code, errno }: Refusal, needs_smi: bool) -> CallError {
    let step = match code {
        Errno::EOPNOTSUPP => OpenStep::Driver,
        Errno::EIO => OpenStep::Device,
        _ => OpenStep::Choice,
    };
    Fault::from(Cause::Open { step, errno, needs_smi }).on(name).into()
}

fn is_smp(class: c_int) -> bool {
    u8::try_from(class).is_ok_and(class::is_smp)
}

/// A class whose version libibmad knows.
fn known(class: c_int) -> Option<u8> {
    use class::{BASEBOARD, CONGESTION, DEVICE, PERFORMANCE, SA};
    u8::try_from(class).ok().filter(|&class| {
        class::is_smp(class)
            || class::is_vendor(class)
            || matches!(class, SA | PERFORMANCE | BASEBOARD | DEVICE | CONGESTION)
    })
}

/// Has `register` register a client.
fn register_with(
    register: impl FnOnce(&UmadAgent<'_>) -> Result<c_int, CallError>,
    class: c_int,
    rmpp_version: u8,
) -> Result<(), CallError> {
    const NAME: &str = "mad_register_port_client";
    let Some(class) = known(class) else {
        debug!(NAME, "Unknown class {class} mgmt_class");
        return Err(Mistake::UnknownClass(class).into());
    };
    let id = register(&UmadAgent { class, rmpp_version, ..UmadAgent::default() });
    id.map(drop).inspect_err(|_| debug!(NAME, "Can't register agent for class {class}"))
}

pub(super) fn register_client(
    port: &OpenPort,
    class: c_int,
    rmpp_version: u8,
) -> Result<(), CallError> {
    register_with(|agent| port.register(agent), class, rmpp_version)
}

/// The SA's tables need the kernel to join their segments.
fn rmpp_version(class: c_int) -> u8 {
    (class == class::SA.into()).into()
}

/// Without `methods`, the agent serves them all.
pub(super) fn register_server(
    port: &OpenPort,
    class: c_int,
    rmpp_version: u8,
    methods: Option<&MethodMask>,
    oui: u32,
) -> Result<c_int, CallError> {
    const NAME: &str = "mad_register_server_via";
    let Some(class) = known(class) else {
        debug!(NAME, "Unknown class {class:#x} mgmt_class");
        return Err(Mistake::UnknownClass(class).into());
    };
    if let Some(agent) = port.devices.for_class(class).agent(class) {
        debug!(NAME, "Class {class:#x} already registered {agent}");
        return Err(Mistake::AlreadyRegistered(class).into());
    }
    let [_, oui @ ..] = oui.to_be_bytes();
    let all_methods = MethodMask::default().map(|_| c_ulong::MAX);
    let agent = UmadAgent {
        class,
        rmpp_version,
        oui: class::is_vendor_range2(class).then_some(oui),
        methods: methods.or(Some(&all_methods)),
    };
    port.register(&agent).inspect_err(|_| debug!(NAME, "Can't register agent for class {class}"))
}

/// Opens a port with a client for each class. If the adapter has a device for SMPs and another for
/// the rest, it opens both, unless the program named one and wants only one kind of class.
pub(super) fn port(name: PortName, classes: &[c_int]) -> Result<OpenPort, OpenFailure> {
    open_with_clients(name, classes).and_then(with_keys)
}

fn open_with_clients(name: PortName, classes: &[c_int]) -> Result<OpenPort, OpenFailure> {
    let has_smps = classes.iter().any(|&class| is_smp(class));
    let first = Libibumad::open(name)
        .map_err(|refusal| (FailedStep::Open, refused(name, refusal, has_smps)))?;
    let may_open_both =
        name.adapter().is_none() || (has_smps && !classes.iter().all(|&class| is_smp(class)));
    let mut devices = Devices::from(first);
    for &class in classes {
        let register = |devices: &Devices<Libibumad>| {
            let on_device = |agent: &UmadAgent<'_>| {
                devices.for_class(agent.class).register(agent).map_err(|errno| {
                    Fault::from(Cause::Register { class: agent.class, errno }).on(name).into()
                })
            };
            register_with(on_device, class, rmpp_version(class))
        };
        let mut outcome = register(&devices);
        let lacks_queue_pair = outcome.is_err_and(|error| error.errno() == Errno::EPROTONOSUPPORT);
        if lacks_queue_pair && may_open_both && devices.smi.is_none() {
            if let Some(other) = other_plane(name, &devices.gsi, is_smp(class)) {
                let other = other.map_err(|error| (FailedStep::Open, error))?;
                let (gsi, smi) =
                    if is_smp(class) { (devices.gsi, other) } else { (other, devices.gsi) };
                devices = Devices { gsi, smi: Some(smi) };
                outcome = register(&devices);
            }
        }
        outcome.map_err(|error| (FailedStep::Register(class), error))?;
    }
    Ok(OpenPort::new(devices, name))
}

/// The keys that `LIBIBMAD_KEYS` names, if any. A failure is always told, since the warning of the
/// export would blame the device.
fn keys_from_environment(port: &OpenPort) -> Result<Option<KeyFolder>, OpenFailure> {
    let Some(path) = folder_from_environment() else { return Ok(None) };
    port.read_key_folder(&path).map(Some).map_err(|error| {
        warning!("LIBIBMAD_KEYS", "{}", error.in_folder(&path));
        (FailedStep::Open, Cause::Keys(error).into())
    })
}

fn with_keys(port: OpenPort) -> Result<OpenPort, OpenFailure> {
    if let Some(keys) = keys_from_environment(&port)? {
        port.set_key_folder(keys);
    }
    Ok(port)
}

/// Opens the other device of a multi-plane adapter. `None` on any other adapter.
fn other_plane(
    name: PortName,
    first: &Libibumad,
    is_smi: bool,
) -> Option<Result<Libibumad, CallError>> {
    let chosen = || Some(host::choose(name.selector()?).ok()?.device);
    let port = nodes::port_of(device_behind(first).or_else(chosen)?).ok()??;
    let pair = host::sibling(&port.adapter, port.number.try_into().ok()?).ok()??;
    let side = if is_smi { pair.smi } else { pair.gsi };
    let adapter = side.adapter.filter(|adapter| *adapter != port.adapter)?;
    let name = PortName::new(Some(&adapter), side.port.into());
    Some(Libibumad::open(name).map_err(|why| refused(name, why, is_smi)))
}

pub(super) struct OpenPair {
    pub names: CaPair,
    /// Not open if the port takes no SMPs and none were needed.
    pub smi: OpenPort,
    pub gsi: OpenPort,
}

pub(super) fn pair(
    name: PortName,
    classes: &[c_int],
    needs_smi: bool,
) -> Result<OpenPair, OpenFailure> {
    let pair = open_both(name, needs_smi).map_err(|error| (FailedStep::Open, error))?;
    let has_smi = pair.smi.devices.gsi.is_open();
    for &class in classes {
        let port = if is_smp(class) && has_smi { &pair.smi } else { &pair.gsi };
        register_client(port, class, rmpp_version(class))
            .map_err(|error| (FailedStep::Register(class), error))?;
    }
    if let Some(keys) = keys_from_environment(&pair.gsi)? {
        pair.smi.set_key_folder(keys.clone());
        pair.gsi.set_key_folder(keys);
    }
    Ok(pair)
}

fn open_both(wanted: PortName, needs_smi: bool) -> Result<OpenPair, CallError> {
    let failed = |side, name, refusal| pair_failed(wanted, side, name, refusal, needs_smi);
    let names = find_pair(wanted, needs_smi).map_err(|refusal| failed("", wanted, refusal))?;
    let name = PortName::new(Some(&names.smi_name), names.smi_preferred_port as c_int);
    let smi = match Libibumad::open(name) {
        Err(refusal) if needs_smi => return Err(failed("SMI ", name, refusal)),
        opened => opened.unwrap_or_else(|refusal| Libibumad::unopened(refusal.code)),
    };
    let smi = OpenPort::new(smi, name);
    let name = PortName::new(Some(&names.gsi_name), names.gsi_preferred_port as c_int);
    let gsi = Libibumad::open(name).map_err(|why| failed("GSI ", name, why))?;
    Ok(OpenPair { names, smi, gsi: OpenPort::new(gsi, name) })
}

/// Warns that `name`, one `side` of the pair that the program `wanted`, cannot be opened.
fn pair_failed(
    wanted: PortName,
    side: &str,
    name: PortName,
    refusal: Refusal,
    needs_smi: bool,
) -> CallError {
    let why = Strerror(refusal.code);
    warning!("get_smi_gsi_pair", "Can't open {side}UMAD port ({why}) ({})", Spelled(name));
    // A host without pairs gives empty names, which would explain nothing.
    refused(if name.adapter() == Some(&[]) { wanted } else { name }, refusal, needs_smi)
}

/// Opens the device that carries the SMPs of a pair. It fails with the warnings of
/// `mad_rpc_open_port2`, which rdma-core's discovery calls.
pub(crate) fn for_discovery(wanted: PortName) -> Result<OpenPort, CallError> {
    let classes = [class::SMP, class::DIRECTED_SMP].map(c_int::from);
    let failed = |side, name, why| (FailedStep::Open, pair_failed(wanted, side, name, why, true));
    with_warnings("mad_rpc_open_port2", wanted, || {
        let names = match find_pair(wanted, true) {
            Ok(names) => names,
            // No pair fits while the host's own link is down, which is just when people run
            // `iblinkinfo`. Older releases of rdma-core take the default port then, and so do we.
            Err(refusal) => {
                let port = open_with_clients(wanted, &classes);
                return with_keys(port.map_err(|_| failed("", wanted, refusal))?);
            }
        };
        // The pair's preferred port is the first that is up, but an active one is better.
        let smi = |number| PortName::new(Some(&names.smi_name), number);
        let device = Libibumad::open(smi(wanted.number))
            .map_err(|refusal| failed("SMI ", smi(names.smi_preferred_port as c_int), refusal))?;
        let port = OpenPort::new(device, smi(wanted.number));
        for class in classes {
            register_client(&port, class, 0)
                .map_err(|error| (FailedStep::Register(class), error))?;
        }
        with_keys(port)
    })
}
