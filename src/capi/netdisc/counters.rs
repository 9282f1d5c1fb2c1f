//! The counters of a fabric's ports
//!
//! `ibnd_counter_ports` lists a fabric's ports for `mad_read_counters`. From two readings of such a
//! list, `ibnd_check_errors` tells which links have rising errors.

use std::ffi::{c_int, c_uint};
use std::time::Duration;
use std::{ptr, slice};

use super::list::{self, List};
use super::mirror::Mirror;
use super::problems;
use crate::capi::abi::netdisc::NetFabric;
use crate::capi::abi::netdisc_ext::{IBND_COUNTER_PORTS_DOWN, NetProblem};
use crate::capi::abi::{MadPortCounters, PortId};
use crate::capi::mad::growth::values_of;
use crate::capi::memory;
use crate::discovery::NodePort;
use crate::discovery::counter_ports::counter_ports;
use crate::discovery::health::errors::{self, Watched};
use crate::sys::Errno;

/// Lists the ports of a fabric that are not down, as entries for `mad_read_counters` whose `dest`
/// and `port` are set. `flags` is 0, or `IBND_COUNTER_PORTS_DOWN` to list the others too.
///
/// It leaves out a port that has no LID, and one whose LID also reaches another port, since either
/// might answer. `ibnd_find_port_lid` therefore leads from an entry's `dest->lid` to its node.
///
/// Returns the number of entries, and stores the array in `*ports`, or NULL if there is none. Pass
/// that pointer to `free`, which frees the destinations too. On failure it returns -1 and stores
/// NULL.
///
/// # Errors
///
/// - EINVAL: a pointer is NULL, or a flag is unknown.
/// - ENOMEM: there is no memory for the array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_counter_ports(
    fabric: *mut NetFabric,
    flags: c_uint,
    ports: *mut *mut MadPortCounters,
) -> c_int {
    let list = |mirror: &Mirror| {
        if flags & !IBND_COUNTER_PORTS_DOWN != 0 {
            return Err(Errno::EINVAL);
        }
        let ports = counter_ports(&mirror.graph, flags != 0);
        entries(&Vec::from_iter(ports.iter().filter_map(|port| Some((port.lid?, port.number)))))
    };
    // SAFETY: `fabric` is NULL or live, and `ports` is NULL or valid for writing.
    unsafe { list::deliver(fabric, ports, list) }
}

/// An entry for each LID and port number, followed in the same block by their destinations.
fn entries(targets: &[(u16, u8)]) -> List<MadPortCounters> {
    const _: () = assert!(size_of::<MadPortCounters>() % align_of::<PortId>() == 0);
    let count = c_int::try_from(targets.len()).map_err(|_| Errno::ENOMEM)?;
    if targets.is_empty() {
        return Ok((ptr::null_mut(), 0));
    }
    let size = targets.len().saturating_mul(size_of::<MadPortCounters>() + size_of::<PortId>());
    let first = memory::allocate::<MadPortCounters>(size)?.as_ptr();
    let destinations = first.wrapping_add(targets.len()).cast::<PortId>();
    for (index, &(lid, number)) in targets.iter().enumerate() {
        // SAFETY: the block has an entry and a destination for each target. It is zeroed, which is
        // valid for both types, since they hold only numbers and pointers.
        let (entry, destination) =
            unsafe { (&mut *first.add(index), &mut *destinations.add(index)) };
        destination.lid = lid.into();
        (entry.dest, entry.port) = (destination, number.into());
    }
    Ok((first, count))
}

/// Compares two readings of the same `count` ports, which began `elapsed_ms` apart. It lists the
/// links that have gone down, then those whose error counters have risen, each with the worst first
/// and with its rates. After them come saturated counters, and nodes that gave no counters. It sends
/// nothing.
///
/// `earlier` is a copy of `later` as it was before it was read again. Of a port that was down when
/// the fabric was discovered, only `MAD_COUNTER_LINK_DOWNED` counts. An entry whose LID and number
/// name no port of the fabric is passed over.
///
/// Returns what `ibnd_problems` does.
///
/// # Errors
///
/// - EINVAL: a pointer is NULL, `count` is above `INT_MAX`, or `elapsed_ms` is 0.
/// - ENOMEM: there is no memory for the list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_check_errors(
    fabric: *mut NetFabric,
    earlier: *const MadPortCounters,
    later: *const MadPortCounters,
    count: usize,
    elapsed_ms: c_uint,
    problems: *mut *mut NetProblem,
) -> c_int {
    let array = |first: *const MadPortCounters| match count {
        0 => Some(&[][..]),
        _ if first.is_null() || c_int::try_from(count).is_err() => None,
        // SAFETY: the program gives `count` entries, which `mad_read_counters` has filled.
        _ => Some(unsafe { slice::from_raw_parts(first, count) }),
    };
    let list = |mirror: &Mirror| {
        let readings = array(earlier).zip(array(later)).filter(|_| elapsed_ms > 0);
        let (earlier, later) = readings.ok_or(Errno::EINVAL)?;
        // SAFETY: an entry's `dest` is NULL or valid.
        let ports = earlier.iter().zip(later).filter_map(|pair| unsafe { watched(mirror, pair) });
        let check = errors::check(ports, Duration::from_millis(elapsed_ms.into()));
        problems::publish(mirror, &check.findings)
    };
    // SAFETY: `fabric` is NULL or live, and `problems` is NULL or valid for writing.
    unsafe { list::deliver(fabric, problems, list) }
}

/// # Safety
/// The later entry's `dest` is NULL or valid.
unsafe fn watched<'a>(
    Mirror { graph, .. }: &'a Mirror,
    (earlier, later): (&MadPortCounters, &MadPortCounters),
) -> Option<Watched<'a>> {
    // SAFETY: the caller promises that `dest` is NULL or valid.
    let lid = unsafe { later.dest.as_ref() }?.lid.try_into().ok()?;
    let node = NodePort::by_lid(graph, lid)?.node();
    let has_answered = earlier.error == 0 && later.error == 0;
    let readings = has_answered.then(|| [earlier, later].map(values_of));
    Some((node.port(later.port.try_into().ok()?)?, readings))
}
