//! Discovering a subnet

use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use super::libibmad::SmiPort;
use super::mirror::{Draft, Mirror};
use super::origin::Origin;
use super::report;
use crate::capi::abi::netdisc::{IBND_CONFIG_MLX_EPI, NetConfig, NetFabric};
use crate::capi::abi::{LOCAL_PORT, PortId};
use crate::capi::cancel::{self, without_cancellation};
use crate::capi::libibumad::UmadAgent;
use crate::capi::text::{Shown, shown};
use crate::capi::transport::Libibumad;
use crate::client::fault::{Cause, Fault};
use crate::client::timing::Timing;
use crate::client::{Connection, Driver};
use crate::discovery::Failure::TimedOut;
use crate::discovery::Options;
use crate::discovery::Problem;
use crate::discovery::driver::{Discovery, Found, Plan};
use crate::discovery::walk::Event;
use crate::engine::Failure;
use crate::sys::Errno;
use crate::wire::text::until_nul;
use crate::wire::{Destination, class};

pub(super) const DEFAULTS: NetConfig = NetConfig {
    max_smps: 0,
    show_progress: 0,
    max_hops: 0,
    debug: 0,
    timeout_ms: 0,
    retries: 0,
    flags: 0,
    mkey: 0,
    pad: [0; 44],
};

/// Finds the nodes and cables of the subnet at port `ca_port` of the adapter `ca_name`, for which
/// NULL and 0 choose the default. It starts at `from`, or with NULL at that port. A NULL `config`
/// means the defaults.
///
/// A node that is silent, refuses an attribute, names a port that it lacks, shares another's GUID
/// or lies beyond 63 hops gets a line on stderr, and does not fail the call. All silent nodes
/// together cost one wait of `timeout_ms` for each try. With the default tries, a lost SMP is sent
/// again within milliseconds, and where packets get lost a silent node is given one more timeout.
/// If nothing answers at `from`, the fabric is empty.
///
/// With `max_hops`, the fabric has the nodes up to that many hops from the start, and one more.
///
/// Returns a fabric for `ibnd_destroy_fabric`, or NULL.
///
/// # Errors
///
/// - EINVAL: `from` has a LID or a number of hops that is out of range.
/// - ETIMEDOUT: the local port does not answer.
/// - EIO: the local port gives no usable NodeInfo, or the device is gone.
/// - ENODEV: there is no such port. Other errors of `mad_rpc_open_port2` are passed on too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_discover_fabric(
    ca_name: *mut c_char,
    ca_port: c_int,
    from: *mut PortId,
    config: *mut NetConfig,
) -> *mut NetFabric {
    // SAFETY: the name is NULL or terminated, and the others are NULL or whole structures.
    let (adapter, from, config) = unsafe {
        let adapter = (!ca_name.is_null()).then(|| CStr::from_ptr(ca_name));
        (adapter, from.as_ref().copied(), config.as_ref().copied())
    };
    discover(adapter, ca_port, from.unwrap_or(LOCAL_PORT), &config.unwrap_or(DEFAULTS))
        .inspect_err(|errno| errno.set())
        .unwrap_or(ptr::null_mut())
}

/// Frees a fabric, with its nodes, ports and chassis. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_destroy_fabric(fabric: *mut NetFabric) {
    if !fabric.is_null() {
        // SAFETY: the fabric is one of ours, and the program gives it up.
        unsafe { Mirror::destroy(fabric) };
    }
}

fn discover(
    adapter: Option<&CStr>,
    port: c_int,
    from: PortId,
    config: &NetConfig,
) -> Result<*mut NetFabric, Errno> {
    let mut origin = Origin::new(from).ok_or_else(|| {
        let (lid, hops) = (from.lid, from.drpath.cnt);
        fail(Errno::EINVAL, format_args!("can't start at LID {lid} with a route of {hops} hops"))
    })?;
    let (name, local_lid) = resolve_self(adapter, port, config)?;
    origin.local_lid = local_lid;
    let plan = Plan::new(options(origin.start, config), timing(config), config.mkey, local_lid);
    let window = plan.window();
    let observer = |event: Event<'_>| report::event(&origin, config.show_progress != 0, event);
    // Even a new hash table can be a cancellation point, since it reads random bytes.
    let (driver, discovery) = without_cancellation(|| {
        let driver = Driver::new(Connection::new(open(until_nul(&name), port)?), window);
        Ok::<_, Errno>((driver, Discovery::new(plan, observer)))
    })?;
    let found = cancel::owning(driver, |driver| driver.run(discovery));
    // From here on, a cancellation would leak the graph.
    without_cancellation(|| {
        let fabric = draft(found.map_err(port_failed)?, &origin).map(Draft::publish);
        fabric.map_err(|errno| fail(errno, format_args!("Failed to resolve self")))
    })
}

pub(super) fn draft((graph, problems): Found, origin: &Origin) -> Result<Draft, Errno> {
    // Tools take it for granted that a fabric has the node that they run on.
    if graph.start.is_some() || origin.start != Destination::LOCAL {
        return Ok(Draft::new(graph, *origin));
    }
    let is_silent = matches!(problems[..], [Problem::Query { failure: TimedOut, .. }]);
    Err(if is_silent { Errno::ETIMEDOUT } else { Errno::EIO })
}

/// The name of the device that carries the port's SMPs, and the port's LID.
fn resolve_self(
    adapter: Option<&CStr>,
    port: c_int,
    config: &NetConfig,
) -> Result<([u8; 20], u16), Errno> {
    let smi = without_cancellation(|| SmiPort::open(adapter, port).ok_or_else(Errno::last))
        .map_err(|errno| {
            let adapter = Shown(adapter.map(CStr::to_bytes));
            fail(errno, format_args!("can't open MAD port ({adapter}:{port})"))
        })?;
    let (timeout_ms, tries) = (saturated(config.timeout_ms), saturated(config.retries));
    cancel::owning(smi, |smi| {
        let lid = smi.lid(timeout_ms, tries, config.mkey);
        let lid = lid.ok_or_else(|| fail(Errno::last(), format_args!("Failed to resolve self")))?;
        Ok((smi.adapter(), lid))
    })
}

fn open(adapter: &[u8], port: c_int) -> Result<Libibumad, Errno> {
    let name = shown(adapter);
    let device = Libibumad::open(Some(adapter), port).map_err(|refusal| {
        fail(refusal.errno, format_args!("can't open UMAD port ({name}:{port})"))
    })?;
    for (class, kind) in [(class::SMP, "SMI"), (class::DIRECTED_SMP, "SMI_DIRECT")] {
        device.register(&UmadAgent::client(class, 0)).map_err(|errno| {
            fail(errno, format_args!("Failed to register {kind} agent on ({name}:{port})"))
        })?;
    }
    Ok(device)
}

fn port_failed(Fault { cause, .. }: Fault) -> Errno {
    let (errno, code) = (cause.errno(), -(cause.errno() as c_int));
    match cause {
        Cause::Request(Failure::Receive(_)) => {
            fail(errno, format_args!("umad_recv failed: {code}"))
        }
        _ => fail(errno, format_args!("send failed; {code}")),
    }
}

fn fail(errno: Errno, message: std::fmt::Arguments<'_>) -> Errno {
    report::error(message);
    errno
}

pub(super) fn saturated(number: u32) -> c_int {
    number.try_into().unwrap_or(c_int::MAX)
}

pub(super) fn options(start: Destination, config: &NetConfig) -> Options {
    let options = Options::new()
        .start(start)
        .max_hops(config.max_hops)
        .guess_start_cable(true)
        .ask_for_fdr10(config.flags & IBND_CONFIG_MLX_EPI != 0);
    match (config.max_smps as usize).try_into() {
        Ok(window) => options.window(window),
        Err(_) => options,
    }
}

fn timing(config: &NetConfig) -> Timing {
    let or = |given: u32, default: u32| if given == 0 { default } else { saturated(given) as u32 };
    let (timeout_ms, tries) = (or(config.timeout_ms, 1000), or(config.retries, 3) + 1);
    Timing { timeout_ms, tries, are_tries_chosen: config.retries != 0 }
}
