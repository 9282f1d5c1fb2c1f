//! Finding addresses
//!
//! The port needs `IB_SMI_DIRECT_CLASS` to ask the local port, and `IB_SA_CLASS` to look up a GUID
//! or a GID. `sm_id` is the subnet manager's address. If it has no valid LID, it is looked up and
//! filled in. If it is NULL, it is looked up on each call. The `timeout` parameters are ignored in
//! favour of the port's timeout.

use std::ffi::{c_char, c_int};

use super::error::{CallError, Mistake, required};
use super::handle::{self, OpenPort};
use super::report::call_for_code;
use super::warnings::warning;
use super::{sa, smp};
use crate::capi::abi::MAD_DEST::*;
use crate::capi::abi::{
    self, DestKind, IB_SA_DATA_SIZE, IB_SMP_DATA_SIZE, LOCAL_PORT, MadPort, PortId, Rpc,
};
use crate::capi::pointers::{self, Buffer};
use crate::client::fault::Cause;
use crate::wire::attribute::Layout;
use crate::wire::attribute::{NodeInfo, PathRecord, PortInfo};
use crate::wire::id::is_unicast;
use crate::wire::{Gid, Guid, address_text, class, method};

fn ask_local_port<A: Layout>(port: &OpenPort) -> Result<A, CallError> {
    let (mut local, mut data) = (LOCAL_PORT, [0; IB_SMP_DATA_SIZE]);
    let get = Rpc::new(class::SMP, method::GET.into(), A::ID.into(), 0, 0);
    smp::call(port, &mut local, get, Buffer::of(&mut data))?;
    Ok(A::read(&data))
}

pub(crate) fn describe_local_port(port: &OpenPort) -> Result<(NodeInfo, PortInfo), CallError> {
    Ok((ask_local_port(port)?, ask_local_port(port)?))
}

fn find_sm(port: &OpenPort, sm: &mut PortId) -> Result<(), CallError> {
    *sm = LOCAL_PORT;
    let info: PortInfo = ask_local_port(port)?;
    if !is_unicast(info.sm_lid()) {
        return Err(port.error(Cause::NoSubnetManager));
    }
    (sm.lid, sm.sl) = (info.sm_lid().into(), info.sm_sl());
    Ok(())
}

/// A look-up whose result goes to `dest`.
struct Lookup<'a> {
    dest: &'a mut PortId,
    sm: Option<&'a mut PortId>,
}

impl Lookup<'_> {
    /// Programs may keep the destination and the subnet manager in one structure.
    ///
    /// # Safety
    /// Each pointer is NULL or valid.
    unsafe fn new(portid: *mut PortId, sm_id: *mut PortId) -> Result<Self, Mistake> {
        // SAFETY: each is NULL or valid, and the second is borrowed only if it is another.
        let (dest, sm) =
            unsafe { (portid.as_mut(), if sm_id == portid { None } else { sm_id.as_mut() }) };
        Ok(Self { dest: required(dest, "portid")?, sm })
    }

    /// Asks the subnet manager for the path between the GIDs that `ends` gives. The destination's LID
    /// becomes the path's, or -1 if there is none.
    fn path(
        &mut self,
        port: &OpenPort,
        ends: impl FnOnce(&mut PortId) -> Result<[Gid; 2], CallError>,
    ) -> Result<PathRecord, CallError> {
        let mut unknown = LOCAL_PORT;
        let sm = self.sm.as_deref_mut().unwrap_or(&mut unknown);
        if !sm.lid.try_into().is_ok_and(is_unicast) {
            find_sm(port, sm)?;
        }
        let ends = ends(self.dest)?;
        self.dest.lid = -1;
        let path = sa::path(port, sm, ends, Buffer::of(&mut [0; IB_SA_DATA_SIZE]))?;
        self.dest.lid = path.destination_lid().into();
        Ok(path)
    }

    fn by_gid(&mut self, port: &OpenPort, gid: Gid) -> Result<(), CallError> {
        self.path(port, |_| Ok([gid, gid])).map(drop)
    }

    /// Without `guid`, the one in the destination's GID is meant.
    fn by_guid(&mut self, port: &OpenPort, guid: Option<Guid>) -> Result<(), CallError> {
        let path = self.path(port, |dest| {
            let (own, given) = (ask_local_port::<NodeInfo>(port)?.port_guid(), Gid(dest.gid));
            let prefix = if given.prefix() == 0 { Gid::DEFAULT_PREFIX } else { given.prefix() };
            dest.gid = Gid::new(prefix, guid.unwrap_or(given.guid())).0;
            Ok([Gid::new(Gid::DEFAULT_PREFIX, own), Gid(dest.gid)])
        })?;
        self.dest.sl = path.sl();
        Ok(())
    }

    fn by_lid_and_route(&mut self, port: &OpenPort, text: &[u8]) -> Result<(), CallError> {
        let (lid, route) = address_text::lid_and_route(text)?;
        self.dest.lid = lid.into();
        let (_, local) = describe_local_port(port)?;
        Ok(self.dest.drpath.read_text(route, local.lid(), 0)?)
    }
}

/// Writes the subnet manager's LID and service level to `sm_id`, and zeroes the rest of it.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// - ENXIO: no subnet manager has configured the port.
/// - ETIMEDOUT, EIO, EINVAL and others: a request failed, as `mad_rpc` describes.
#[unsafe(no_mangle)]
#[allow(unused_variables)] // The header shows the parameter's name.
pub unsafe extern "C" fn ib_resolve_smlid_via(
    sm_id: *mut PortId,
    timeout: c_int,
    srcport: *const MadPort,
) -> c_int {
    // SAFETY: `srcport` is NULL or open, and `sm_id` is NULL or has room for an `ib_portid_t`.
    call_for_code(|| unsafe {
        handle::using(srcport, "srcport", |port| {
            find_sm(port, required(pointers::output(sm_id), "sm_id")?.write(LOCAL_PORT))
        })
    })
}

/// Writes the LID, service level and GID of the port GUID `*guid` to `portid`. A subnet prefix in
/// `portid->gid` is kept, and so is its GUID if `guid` is NULL. If there is no path, the LID becomes -1.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// The errors are those of `ib_resolve_smlid_via`.
#[unsafe(no_mangle)]
#[allow(unused_variables)] // The header shows the parameter's name.
pub unsafe extern "C" fn ib_resolve_guid_via(
    portid: *mut PortId,
    guid: *mut u64,
    sm_id: *mut PortId,
    timeout: c_int,
    srcport: *const MadPort,
) -> c_int {
    // SAFETY: `portid`, `guid` and `sm_id` are NULL or valid, and `srcport` is NULL or open.
    call_for_code(|| unsafe {
        let (guid, mut lookup) = (guid.as_ref().copied().map(Guid), Lookup::new(portid, sm_id)?);
        handle::using(srcport, "srcport", |port| lookup.by_guid(port, guid))
    })
}

/// Writes the LID of `gid` to `portid`. If there is no path, the LID becomes -1.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// The errors are those of `ib_resolve_smlid_via`.
#[unsafe(no_mangle)]
#[allow(unused_variables)] // The header shows the parameter's name.
pub unsafe extern "C" fn ib_resolve_gid_via(
    portid: *mut PortId,
    gid: *mut u8,
    sm_id: *mut PortId,
    timeout: c_int,
    srcport: *const MadPort,
) -> c_int {
    // SAFETY: `gid` is NULL or has 16 bytes, and is copied first since it may lie in `portid`. That
    // and `sm_id` are NULL or valid, and `srcport` is NULL or open.
    call_for_code(|| unsafe {
        let gid = Gid(*required(pointers::array(gid), "gid")?);
        let mut lookup = Lookup::new(portid, sm_id)?;
        handle::using(srcport, "srcport", |port| lookup.by_gid(port, gid))
    })
}

/// Zeroes `portid`, and fills it from the text `addr_str`, which is of the kind `dest`:
///
/// - `IB_DEST_LID`: a number as C writes them, such as "101" or "0x65".
/// - `IB_DEST_DRPATH`: a route as `str2drpath` reads it, such as "0,1,5".
/// - `IB_DEST_DRSLID`: a LID and a route that starts there, such as "6,0,3".
/// - `IB_DEST_GUID`: a number, or four groups such as "0002:c903:0000:0065".
/// - `IB_DEST_GID`: an IPv6 address.
///
/// What tools print after an address is ignored, as in "101 (0x65)" or `0x2c90300000065[1]`. Text that
/// could mean another node is refused, such as "101x" or "1,2". For a LID or a route, `srcport` may be
/// NULL.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// - EINVAL: the text is not of that kind, or the kind is unknown.
/// - ENXIO, ETIMEDOUT, EIO and others: the look-up failed, as for `ib_resolve_smlid_via`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_portid_str_via(
    portid: *mut PortId,
    addr_str: *mut c_char,
    dest: DestKind,
    sm_id: *mut PortId,
    srcport: *const MadPort,
) -> c_int {
    call_for_code(|| {
        // SAFETY: `addr_str` is NULL or a terminated string. `portid` is NULL or has room for an
        // `ib_portid_t`, which is valid once it is written, and `sm_id` is NULL or valid.
        let (text, mut lookup) = unsafe {
            let text = required(pointers::string(addr_str), "addr_str")?;
            required(pointers::output(portid), "portid")?.write(LOCAL_PORT);
            (text, Lookup::new(portid, sm_id)?)
        };
        // SAFETY: `srcport` is NULL or open.
        let on_port = |work: &mut dyn FnMut(&OpenPort) -> _| unsafe {
            handle::using(srcport, "srcport", work)
        };
        let kinds = [IB_DEST_LID, IB_DEST_DRPATH, IB_DEST_GUID, IB_DEST_DRSLID, IB_DEST_GID];
        match kinds.into_iter().find(|&kind| kind as DestKind == dest) {
            Some(IB_DEST_LID) => lookup.dest.lid = address_text::lid(text)?.into(),
            Some(IB_DEST_DRPATH) => lookup.dest.drpath.read_text(text, 0, 0)?,
            Some(IB_DEST_GUID) => {
                on_port(&mut |port| lookup.by_guid(port, Some(address_text::guid(text)?)))?
            }
            Some(IB_DEST_GID) => {
                on_port(&mut |port| lookup.by_gid(port, address_text::gid(text)?))?
            }
            Some(IB_DEST_DRSLID) => on_port(&mut |port| lookup.by_lid_and_route(port, text))?,
            None => {
                warning!("ib_resolve_portid_str_via", "bad dest_type {}", dest as c_int);
                return Err(Mistake::OutOfRange("dest").into());
            }
        }
        Ok(())
    })
}

/// Writes the local port's LID, and the service level that reaches its subnet manager, to `portid`.
/// It writes the port's number to `portnum` and its GID to `gid`, unless those are NULL.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// The errors are those of `mad_rpc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ib_resolve_self_via(
    portid: *mut PortId,
    portnum: *mut c_int,
    gid: *mut abi::RawGid,
    srcport: *const MadPort,
) -> c_int {
    // SAFETY: `srcport` is NULL or open. The others are NULL or have room for their results, each of
    // which is written before the next place is borrowed.
    call_for_code(|| unsafe {
        required(pointers::output(portid), "portid")?;
        let (node, info) = handle::using(srcport, "srcport", describe_local_port)?;
        ((*portid).lid, (*portid).sl) = (info.lid().into(), info.sm_sl());
        if let Some(place) = pointers::output(portnum) {
            place.write(node.local_port().into());
        }
        if let Some(place) = pointers::output(gid) {
            place.write(Gid::new(info.gid_prefix(), node.port_guid()).0);
        }
        Ok(())
    })
}
