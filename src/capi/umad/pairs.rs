//! Finding SMI/GSI pairs
//!
//! A multi-plane adapter shows up as two devices whose ports share a GUID. One is the subnet
//! management interface (SMI), which carries only SMPs, and the other is the general services
//! interface (GSI), which carries every other class. Any other adapter forms a pair with itself.
//! Ethernet ports and ports without a GUID are in no pair.

use std::ffi::{c_char, c_int, c_uint};

use super::failure::{UmadError, code, required};
use crate::capi::abi::CaPair;
use crate::capi::pointers;
use crate::capi::text::c_array;
use crate::host::Selector;
use crate::host::entry::{AdapterEntry, is_portable_name};
use crate::host::pairs::{Members, Pair, Pairs, Side};
use crate::host::sysfs::optional;
use crate::sys::Errno;

/// Of the adapters whose names fit C's arrays.
fn pairs() -> Result<Pairs, Errno> {
    let mut adapters = optional(AdapterEntry::sorted())?.unwrap_or_default();
    adapters.retain(|adapter| is_portable_name(&adapter.name));
    Pairs::among(adapters)
}

/// Every pair, with its ports left open.
fn all(pairs: &Pairs) -> Result<Vec<Pair>, Errno> {
    let each = pairs.groups().map(|group| Ok(Members::of(group)?.with_ports(0, 0)));
    each.filter(|pair| *pair != Ok(Pair::default())).collect()
}

fn for_c(pair: &Pair) -> CaPair {
    let name = |side: &Side| c_array(side.adapter.as_deref().unwrap_or_default());
    CaPair {
        smi_name: name(&pair.smi),
        smi_preferred_port: pair.smi.port.into(),
        gsi_name: name(&pair.gsi),
        gsi_preferred_port: pair.gsi.port.into(),
    }
}

/// A host without pairs gives an empty one, which then fails to open.
fn choose(selector: Selector<'_>) -> Result<CaPair, Errno> {
    let pairs = pairs()?;
    match pairs.choose(selector)? {
        Some(pair) => Ok(for_c(&pair)),
        None if all(&pairs)?.is_empty() => Ok(CaPair::default()),
        None => Err(Errno::ENODEV),
    }
}

/// Writes the host's pairs to `cas`, which has room for `max` of them, and zeroes the remaining
/// entries. It chooses no ports, so the preferred ports are 0.
///
/// Returns how many pairs it wrote, or on failure the negative of errno.
///
/// # Errors
/// - EINVAL: `cas` is NULL.
/// - EMFILE, ENFILE, ENOMEM: descriptors or memory have run out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_smi_gsi_pairs(cas: *mut CaPair, max: usize) -> c_int {
    code(|| {
        // SAFETY: `cas` is NULL or has room for `max` pairs.
        let places = required(unsafe { pointers::outputs(cas, max) })?;
        let pairs = all(&pairs()?)?;
        for (index, place) in places.iter_mut().enumerate() {
            place.write(pairs.get(index).map_or_else(CaPair::default, for_c));
        }
        Ok(pairs.len().min(max) as c_int)
    })
}

/// Finds the pair to which port `portnum` of the device `devname` belongs, and writes it to
/// `ca_pair` with a port chosen for each side. A name of NULL or a number of 0 stands for the first
/// one whose link is up. If `enforce_smi` is not 0, the pair must have an SMI device.
///
/// Returns 0, which a host without any pair also gives, with empty names. On failure it returns -1
/// if `ca_pair` is NULL, and otherwise the negative of errno.
///
/// # Errors
/// - ENODEV: no pair fits.
/// - EINVAL: `ca_pair` is NULL.
/// - EMFILE, ENFILE, ENOMEM: descriptors or memory have run out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_smi_gsi_pair_by_ca_name(
    devname: *const c_char,
    portnum: u8,
    ca_pair: *mut CaPair,
    enforce_smi: c_uint,
) -> c_int {
    code(|| {
        // SAFETY: `devname` is NULL or a terminated string.
        let adapter = unsafe { pointers::string(devname) };
        let pair = choose(Selector { adapter, port: Some(portnum), needs_smi: enforce_smi != 0 });
        // SAFETY: `ca_pair` is NULL or has room for a pair. `adapter`, which may lie inside, is
        // done with.
        let place = unsafe { pointers::output(ca_pair) };
        place.ok_or(UmadError::minus_one(Errno::EINVAL))?.write(pair.unwrap_or_default());
        Ok(pair.map(|_| 0)?)
    })
}
