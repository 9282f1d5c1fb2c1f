//! Cache files
//!
//! A cache file keeps a fabric's nodes, ports and cables, in rdma-core's format. It keeps no routes
//! and no `ext_info`.

use std::collections::HashSet;
use std::ffi::{OsStr, c_char, c_int, c_uint};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{io, iter, ptr, slice};

use super::mirror::Draft;
use super::origin::Origin;
use super::report;
use crate::capi::abi::netdisc::{IBND_CACHE_FABRIC_FLAG_NO_OVERWRITE, NetFabric, NetNode, NetPort};
use crate::capi::cancel::without_cancellation;
use crate::capi::errno::setting_errno;
use crate::capi::pointers;
use crate::discovery::cache::error::CacheError;
use crate::discovery::cache::record::{CacheRecords, CachedNode, CachedPort, PortKey};
use crate::discovery::cache::{self, file};
use crate::discovery::graph::{NodeFacts, PortFacts};
use crate::sys::Errno;
use crate::wire::attribute::Layout;
use crate::wire::attribute::NodeDescription;

/// Reads a cache file. `flags` is not used. A file that can be opened but not loaded gets a line
/// on stderr that names the cause.
///
/// Returns a fabric for `ibnd_destroy_fabric`, or NULL.
///
/// # Errors
///
/// - EINVAL: the file is damaged, or is no cache.
/// - ENOENT: there is no such file. Other errors of `open` and `read` are passed on too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_load_fabric(file: *const c_char, flags: c_uint) -> *mut NetFabric {
    let _ = flags;
    // SAFETY: `file` is NULL or terminated.
    let Some(path) = (unsafe { path(file) }) else { return report::null("file", ptr::null_mut()) };
    let load = || {
        let source = file::open(path)
            .inspect_err(|error| report::debug(format_args!("can't open {path:?}: {error}")));
        let graph = source.and_then(|source| {
            cache::read(source)
                .inspect_err(|error| report::error(format_args!("can't load {path:?}: {error}")))
        });
        graph.map(|graph| Draft::new(graph, Origin::LOCAL).publish()).map_err(errno_of)
    };
    setting_errno(|| without_cancellation(load)).unwrap_or(ptr::null_mut())
}

/// Writes a fabric to a cache file, with the values that its nodes and ports have now. `flags` is
/// `IBND_CACHE_FABRIC_FLAG_DEFAULT` or `IBND_CACHE_FABRIC_FLAG_NO_OVERWRITE`. An old file is
/// replaced only once the new one is whole.
///
/// Returns 0, or -1.
///
/// # Errors
///
/// - EEXIST: the file exists, and `flags` forbids replacing it.
/// - EINVAL: the fabric has no node.
/// - ENOSPC: the disk is full. Other errors of `open`, `write` and `rename` are passed on too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_cache_fabric(
    fabric: *mut NetFabric,
    file: *const c_char,
    flags: c_uint,
) -> c_int {
    // SAFETY: `fabric` is NULL or has not been destroyed, and `file` is NULL or terminated.
    let Some((fabric, path)) = (unsafe { fabric.as_ref().zip(path(file)) }) else {
        return report::null("fabric or file", -1);
    };
    let keeps_old = flags & IBND_CACHE_FABRIC_FLAG_NO_OVERWRITE != 0;
    let write = if keeps_old { file::create } else { file::replace };
    let save = || {
        // SAFETY: programs leave a fabric's pointers and numbers of ports as we made them.
        unsafe { records(fabric) }
            .and_then(|records| write(path, &records))
            .inspect_err(|error| report::debug(format_args!("can't save {path:?}: {error}")))
            .map_err(errno_of)
    };
    setting_errno(|| without_cancellation(save)).map_or(-1, |()| 0)
}

/// # Safety
/// `file` is NULL or terminated.
pub(super) unsafe fn path<'a>(file: *const c_char) -> Option<&'a Path> {
    // SAFETY: the caller promises a terminator.
    unsafe { pointers::string(file) }.map(|name| Path::new(OsStr::from_bytes(name)))
}

pub(super) fn errno_of(error: io::Error) -> Errno {
    error.raw_os_error().map_or(Errno::EINVAL, Errno::from_raw)
}

/// The records of the C structures, which `ibcacheedit` changes behind the graph's back.
///
/// # Safety
/// Each pointer in the fabric is NULL or live, and each node has `numports + 1` entries in `ports`.
unsafe fn records(fabric: &NetFabric) -> io::Result<CacheRecords> {
    // SAFETY: the caller promises that pointers to nodes are NULL or live.
    let node = |node: *mut NetNode| unsafe { node.as_ref() };
    // SAFETY: the caller promises that pointers to ports are NULL or live.
    let port = |port: *mut NetPort| unsafe { port.as_ref() };
    let chain = |&first| iter::successors(port(first), |last| port(last.htnext));
    let read: Vec<&NetPort> = fabric.portstbl.iter().flat_map(chain).collect();
    let has_record: HashSet<*const NetPort> =
        read.iter().map(|&port| ptr::from_ref(port)).collect();
    let key = |pointer: *mut NetPort| {
        let port = port(pointer).filter(|_| has_record.contains(&pointer.cast_const()))?;
        Some(PortKey { guid: port.guid.into(), number: port.portnum as u8 })
    };
    let nodes = iter::successors(node(fabric.nodes), |last| node(last.next)).map(|node| {
        // SAFETY: the caller promises this many entries.
        let ports = unsafe { slice::from_raw_parts(node.ports, node.numports as usize + 1) };
        CachedNode {
            facts: node_facts(node),
            ports: ports.iter().copied().filter_map(key).collect(),
        }
    });
    let ports = read.iter().filter_map(|port| {
        let owner = node(port.node)?.guid.into();
        Some(CachedPort { facts: port_facts(port), node: owner, peer: key(port.remoteport) })
    });
    let start = node(fabric.from_node).ok_or(CacheError::NoNodes)?.guid.into();
    let (nodes, ports) = (nodes.collect(), ports.collect());
    Ok(CacheRecords { start, hops: fabric.maxhops_discovered, nodes, ports })
}

fn node_facts(node: &NetNode) -> NodeFacts {
    NodeFacts {
        guid: node.guid.into(),
        node_type: (node.r#type as u8).into(),
        port_count: node.numports as u8,
        info: node.info.into(),
        description: NodeDescription::read(&node.nodedesc),
        switch_info: node.switchinfo.into(),
        lid: node.smalid,
        lmc: node.smalmc,
        enhanced_port0: node.smaenhsp0 != 0,
    }
}

fn port_facts(port: &NetPort) -> PortFacts {
    PortFacts {
        guid: port.guid.into(),
        number: port.portnum as u8,
        external_number: port.ext_portnum as u8,
        lid: port.base_lid,
        lmc: port.lmc,
        info: port.info.into(),
    }
}
