//! Describing adapters and ports
//!
//! These functions read sysfs. They need no open port and no privilege.

use std::ffi::{c_char, c_int, c_uint};
use std::{mem, ptr};

use super::{code, required};
use crate::capi::abi::{Be64, CaPair, UMAD_CA_NAME_LEN, UmadCa, UmadPort};
use crate::capi::pointers;
use crate::capi::text::{Shown, c_array, shown};
use crate::host::adapter::{Adapter, FALLBACK_NAME, PortDescription};
use crate::host::choice::{self, Wish};
use crate::host::debug::trace;
use crate::host::nodes::Nodes;
use crate::host::{Error, pairs};
use crate::sys::{Errno, memory};

/// Writes the names of at most `max` adapters to `cas`, sorted, and returns how many.
///
/// It leaves out names of `UMAD_CA_NAME_LEN` characters or more, which
/// `umad_get_ca_device_list` lists. A host without any RDMA driver gives the one name "mthca0".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_cas_names(
    cas: *mut [c_char; UMAD_CA_NAME_LEN],
    max: c_int,
) -> c_int {
    code(|| {
        trace!("umad_get_cas_names", "max {max}");
        let names: Vec<_> = match Adapter::sorted() {
            Ok(adapters) => adapters.map(|found| found.name).take(pointers::size(max)).collect(),
            Err(_) => (max > 0).then(|| FALLBACK_NAME.to_vec()).into_iter().collect(),
        };
        let rows = cas.cast::<[u8; UMAD_CA_NAME_LEN]>();
        // SAFETY: the C contract; there are at most `max` names.
        let rows = required(unsafe { pointers::items_mut(rows, names.len()) })?;
        rows.iter_mut().zip(&names).for_each(|(row, name)| *row = c_array(name));
        trace!("umad_get_cas_names", "return {} cas", names.len());
        Ok(names.len() as c_int)
    })
}

/// Writes an adapter's port GUIDs to `portguids`, which has room for `max`, and returns how many.
///
/// The index is the port number, so entry 0 is zero except on a switch. With `portguids` NULL it
/// returns 0 if the adapter exists. It returns -ENOMEM if `max` is too small, -ENODEV if there is
/// no default adapter, and -1 if the adapter cannot be read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_ca_portguids(
    ca_name: *const c_char,
    portguids: *mut Be64,
    max: c_int,
) -> c_int {
    code(|| {
        // SAFETY: the C contract.
        let name = unsafe { pointers::string(ca_name) };
        trace!("umad_get_ca_portguids", "ca name {} max port guids {max}", Shown(name));
        let name = choice::choose_adapter(name)?;
        let guids = Adapter::named(&name).and_then(|adapter| adapter.port_guids());
        let guids = guids.map_err(Error::MinusOne)?;
        let count = if portguids.is_null() { 0 } else { guids.len() };
        if count > pointers::size(max) {
            return Err(Errno::ENOMEM.into());
        }
        // SAFETY: the C contract; `count` is at most `max`.
        let places = required(unsafe { pointers::items_mut(portguids, count) })?;
        places.iter_mut().zip(guids).for_each(|(place, guid)| *place = guid.to_be());
        trace!("umad_get_ca_portguids", "{}: {count} ports", shown(&name));
        Ok(count as c_int)
    })
}

fn with_pkeys(description: PortDescription) -> Result<UmadPort, Errno> {
    let pkeys = memory::duplicate(&description.pkeys)?.as_ptr();
    Ok(UmadPort { pkeys, pkeys_size: description.pkeys.len() as c_uint, ..description.port })
}

/// Fills the adapter's port pointers. After a failure it still owns those that were made.
fn attach_ports(adapter: &mut UmadCa, ports: Vec<PortDescription>) -> Result<(), Errno> {
    for description in ports {
        let place = adapter.ports.get_mut(description.port.portnum as usize).ok_or(Errno::EIO)?;
        let port = memory::allocate::<UmadPort>(size_of::<UmadPort>())?;
        *place = port.as_ptr();
        // SAFETY: the block is new and has this size.
        unsafe { port.write(with_pkeys(description)?) };
    }
    Ok(())
}

/// # Safety
/// The table is NULL or came from `with_pkeys`.
unsafe fn free_pkeys(port: &mut UmadPort) {
    // SAFETY: as the caller promises.
    unsafe { memory::free(mem::replace(&mut port.pkeys, ptr::null_mut())) };
    port.pkeys_size = 0;
}

/// # Safety
/// The ports are NULL or came from `attach_ports`.
unsafe fn free_ports(ports: &mut [*mut UmadPort]) {
    for place in ports {
        // SAFETY: as the caller promises.
        unsafe {
            if let Some(port) = place.as_mut() {
                free_pkeys(port);
            }
            memory::free(mem::replace(place, ptr::null_mut()));
        }
    }
}

/// Describes an adapter and all its ports in `ca`. Pass the result to `umad_release_ca`.
///
/// A rate or GID that the driver will not give is 0. Returns 0; -ENODEV if there is no default
/// adapter; -ENOENT for an unknown or empty name; -EIO if a port cannot be read. After a failure
/// `ca` has no ports.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_ca(ca_name: *const c_char, ca: *mut UmadCa) -> c_int {
    code(|| {
        // SAFETY: the C contract.
        let name = unsafe { pointers::string(ca_name) };
        trace!("umad_get_ca", "ca_name {}", Shown(name));
        // Copied before `ca` is touched: programs pass its own `ca_name`.
        let name = choice::choose_adapter(name);
        // SAFETY: the C contract.
        let ca = required(unsafe { ca.as_mut() })?;
        // Some programs release the adapter whatever the outcome.
        ca.numports = 0;
        ca.ports.fill(ptr::null_mut());
        let (mut adapter, ports) = Adapter::named(&name?)?.describe()?;
        if let Err(errno) = attach_ports(&mut adapter, ports) {
            // SAFETY: these are the ports that were just attached.
            unsafe { free_ports(&mut adapter.ports) };
            return Err(errno.into());
        }
        *ca = adapter;
        trace!("umad_get_ca", "opened {}", shown(&ca.ca_name));
        Ok(0)
    })
}

/// Frees what `umad_get_ca` allocated, and clears the pointers to it. `ca` itself stays the
/// caller's. Returns 0, or -ENODEV for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_release_ca(ca: *mut UmadCa) -> c_int {
    code(|| {
        // SAFETY: the C contract.
        let ca = unsafe { ca.as_mut() }.ok_or(Errno::ENODEV)?;
        trace!("umad_release_ca", "ca_name {}", shown(&ca.ca_name));
        let count = pointers::size(ca.numports.saturating_add(1)).min(ca.ports.len());
        // SAFETY: the C contract: `umad_get_ca` filled it.
        unsafe { free_ports(ca.ports.get_mut(..count).unwrap_or_default()) };
        trace!("umad_release_ca", "releasing {}", shown(&ca.ca_name));
        Ok(0)
    })
}

/// Describes one port in `port`. Pass the result to `umad_release_port`.
///
/// Returns 0; -ENODEV if no port fits a default; -EIO if the port does not exist or cannot be
/// read. After a failure `port` has no P_Key table.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_port(
    ca_name: *const c_char,
    portnum: c_int,
    port: *mut UmadPort,
) -> c_int {
    code(|| {
        // SAFETY: the C contract.
        let name = unsafe { pointers::string(ca_name) };
        trace!("umad_get_port", "ca_name {} portnum {portnum}", Shown(name));
        let chosen = choice::choose(Wish::new(name, portnum), &Nodes::default());
        // SAFETY: the C contract; `name`, which may lie inside, is no longer used.
        let port = required(unsafe { port.as_mut() })?;
        (port.pkeys, port.pkeys_size) = (ptr::null_mut(), 0);
        *port = with_pkeys(chosen?.describe()?)?;
        Ok(0)
    })
}

/// Frees the P_Key table that `umad_get_port` allocated. `port` itself stays the caller's.
/// Returns 0, or -ENODEV for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_release_port(port: *mut UmadPort) -> c_int {
    code(|| {
        // SAFETY: the C contract.
        let port = unsafe { port.as_mut() }.ok_or(Errno::ENODEV)?;
        trace!("umad_release_port", "port {}:{}", shown(&port.ca_name), port.portnum);
        // SAFETY: the C contract: `umad_get_port` filled it.
        unsafe { free_pkeys(port) };
        trace!("umad_release_port", "releasing {}:{}", shown(&port.ca_name), port.portnum);
        Ok(0)
    })
}

/// Writes at most `max` SMI/GSI pairs to `cas`, zeroes the remaining entries, and returns how
/// many it found.
///
/// Devices whose InfiniBand ports share a GUID form a pair, and any other adapter pairs with
/// itself. Ethernet ports are left out. The preferred ports are 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_smi_gsi_pairs(cas: *mut CaPair, max: usize) -> c_int {
    code(|| {
        // SAFETY: the C contract.
        let places = required(unsafe { pointers::items_mut(cas, max) })?;
        let pairs = pairs::all(max);
        places.fill(CaPair::default());
        places.iter_mut().zip(&pairs).for_each(|(place, pair)| *place = *pair);
        Ok(pairs.len() as c_int)
    })
}

/// Writes to `ca_pair` the pair that has the device `devname` and the port `portnum`, with a port
/// chosen for each side. With `enforce_smi`, the pair must have an SMI device.
///
/// Returns 0; -ENODEV if no pair fits; -1 if `ca_pair` is NULL. A host without any pair also
/// gives 0, with empty names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_smi_gsi_pair_by_ca_name(
    devname: *const c_char,
    portnum: u8,
    ca_pair: *mut CaPair,
    enforce_smi: c_uint,
) -> c_int {
    code(|| {
        // SAFETY: the C contract.
        let adapter = unsafe { pointers::string(devname) };
        let pair =
            pairs::choose(Wish { adapter, port: portnum.into(), needs_smi: enforce_smi != 0 });
        // SAFETY: the C contract; `adapter`, which may lie inside, is no longer used.
        let place = unsafe { ca_pair.as_mut() }.ok_or(Error::MinusOne(Errno::EINVAL))?;
        *place = pair.unwrap_or_default();
        pair.map(|_| 0)
    })
}
