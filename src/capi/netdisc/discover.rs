//! Discovering a subnet

use std::ffi::{c_char, c_int};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::mirror::{Draft, Mirror};
use super::origin::Origin;
use super::report;
use crate::capi::abi::netdisc::{IBND_CONFIG_MLX_EPI, NetConfig, NetFabric};
use crate::capi::abi::netdisc_ext::{IBND_CONFIG_MANAGERS, IBND_CONFIG_ROUTES};
use crate::capi::abi::{LOCAL_PORT, PortId};
use crate::capi::cancel::{self, without_cancellation};
use crate::capi::errno::setting_errno;
use crate::capi::mad::handle::OpenPort;
use crate::capi::mad::report::record;
use crate::capi::mad::{open, resolve};
use crate::capi::pointers;
use crate::capi::text::Shown;
use crate::client::fault::{Cause, Fault, PortName};
use crate::client::timing::Timing;
use crate::discovery::Failure::{NoKey, TimedOut};
use crate::discovery::driver::{Discovery, Found, Plan};
use crate::discovery::{Event, Options, Problem};
use crate::engine::RequestFailure;
use crate::sys::Errno;
use crate::wire::Destination;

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
/// means the defaults. The default port is the first whose link is up. If no link is, it is the
/// default of `umad_open_port`, and the fabric has the local node alone.
///
/// A node that is silent, refuses an attribute, names a port that it lacks, shares another's GUID
/// or lies beyond 63 hops gets a line on stderr, and does not fail the call. All silent nodes
/// together cost one wait of `timeout_ms` for each try. With the default tries, a lost SMP is sent
/// again within milliseconds, and a switch that falls silent after it has answered is given up to 30
/// more timeouts. So is a subnet in which nothing answers any more: the fabric is then incomplete,
/// and both `ibnd_problems` and `mad_last_error` say so.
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
    let (adapter, from, config) =
        unsafe { (pointers::string(ca_name), from.as_ref().copied(), config.as_ref().copied()) };
    let (from, config) = (from.unwrap_or(LOCAL_PORT), config.unwrap_or(DEFAULTS));
    setting_errno(|| discover(adapter, ca_port, from, &config)).unwrap_or(ptr::null_mut())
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
    adapter: Option<&[u8]>,
    number: c_int,
    from: PortId,
    config: &NetConfig,
) -> Result<*mut NetFabric, Errno> {
    let mut origin = Origin::new(from).ok_or_else(|| {
        let (lid, hops) = (from.lid, from.drpath.cnt);
        fail(Errno::EINVAL, format_args!("can't start at LID {lid} with a route of {hops} hops"))
    })?;
    let port = open::for_discovery(PortName::new(adapter, number)).map_err(|error| {
        record(&error);
        fail(error.errno(), format_args!("can't open MAD port ({}:{number})", Shown(adapter)))
    })?;
    let found = cancel::owning(port, |port| {
        origin.local_lid = local_lid(port, config)?;
        let options = options(origin.start, config);
        let plan = Plan::new(options, timing(config), config.mkey, origin.local_lid)
            .with_keys(port.keys());
        let window = plan.window();
        let observer = |event: Event<'_>| {
            // The walk has lists of its own on the heap, which a cancellation would leak.
            without_cancellation(|| report::event(&origin, config.show_progress != 0, event));
        };
        // Even a new hash table can be a cancellation point, since it reads random bytes.
        let discovery = without_cancellation(|| Discovery::new(plan, observer));
        let found = port.run(window, discovery).map_err(port_failed)?;
        if let Some(fault) = found.silent_path {
            without_cancellation(|| record(&port.error(fault)));
        }
        Ok::<_, Errno>(found)
    })?;
    // From here on, a cancellation would leak the graph.
    without_cancellation(|| {
        let fabric = draft(found, &origin).map(Draft::publish);
        fabric.map_err(|errno| fail(errno, format_args!("Failed to resolve self")))
    })
}

pub(super) fn draft(Found { graph, problems, .. }: Found, origin: &Origin) -> Result<Draft, Errno> {
    // Tools take it for granted that a fabric has the node that they run on.
    if graph.start.is_some() || origin.start != Destination::LOCAL {
        return Ok(Draft::new(graph, *origin));
    }
    let is_silent = matches!(problems[..], [Problem::Query { failure: TimedOut | NoKey, .. }]);
    Err(if is_silent { Errno::ETIMEDOUT } else { Errno::EIO })
}

/// Gives the port the program's settings, and asks it for its LID.
fn local_lid(port: &OpenPort, config: &NetConfig) -> Result<u16, Errno> {
    port.timeout_ms.store(saturated(config.timeout_ms), Relaxed);
    port.tries.store(saturated(config.retries), Relaxed);
    if config.max_smps != 0 {
        // Chosen tries get no early copies, which would be in flight beside the program's window.
        port.tries.store(port.tries(), Relaxed);
    }
    port.m_key.store(config.mkey, Relaxed);
    let (_, info) = resolve::describe_local_port(port).map_err(|error| {
        record(&error);
        fail(error.errno(), format_args!("Failed to resolve self"))
    })?;
    Ok(info.lid())
}

fn port_failed(Fault { cause, .. }: Fault) -> Errno {
    let (errno, code) = (cause.errno(), -(cause.errno() as c_int));
    match cause {
        Cause::Request(RequestFailure::Receive(_)) => {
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
        .ask_for_fdr10(config.flags & IBND_CONFIG_MLX_EPI != 0)
        .ask_managers(config.flags & IBND_CONFIG_MANAGERS != 0)
        .read_routes(config.flags & IBND_CONFIG_ROUTES != 0);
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
