//! Finding the address of the local port, the subnet manager, or a node named in text.

use std::ffi::{c_int, c_uint};

use super::address::{self, is_unicast};
use super::port::Port;
use super::warnings::warning;
use super::{Error, Failure, method, sa, smp};
use crate::capi::abi::MAD_DEST::*;
use crate::capi::abi::SMI_ATTR_ID::{self, IB_ATTR_NODE_INFO, IB_ATTR_PORT_INFO};
use crate::capi::abi::{
    Attribute, DestKind, Gid, IB_DEFAULT_SUBN_PREFIX, IB_SA_DATA_SIZE, IB_SMP_DATA_SIZE, PortId,
};
use crate::wire::field::Field::*;

fn gid(prefix: u64, guid: u64) -> Gid {
    (u128::from(prefix) << 64 | u128::from(guid)).to_be_bytes()
}

fn query_local(port: &Port, id: SMI_ATTR_ID) -> Result<[u8; IB_SMP_DATA_SIZE], Failure> {
    let (mut local, mut data) = (PortId::LOCAL, [0; IB_SMP_DATA_SIZE]);
    let attr = Attribute { id: id as c_uint, r#mod: 0 };
    smp::call(port, &mut local, method::GET, attr, 0, &mut data)?;
    Ok(data)
}

pub struct LocalPort {
    pub lid: c_int,
    /// The service level that reaches the subnet manager.
    pub sm_sl: u8,
    pub number: c_int,
    pub gid: Gid,
}

pub fn local_port(port: &Port) -> Result<LocalPort, Failure> {
    let node_info = query_local(port, IB_ATTR_NODE_INFO)?;
    let port_info = query_local(port, IB_ATTR_PORT_INFO)?;
    Ok(LocalPort {
        lid: IB_PORT_LID_F.get(&port_info) as c_int,
        sm_sl: IB_PORT_SMSL_F.get(&port_info) as u8,
        number: IB_NODE_LOCAL_PORT_F.get(&node_info) as c_int,
        gid: gid(IB_PORT_GID_PREFIX_F.get64(&port_info), IB_NODE_PORT_GUID_F.get64(&node_info)),
    })
}

pub fn subnet_manager(port: &Port, sm: &mut PortId) -> Result<(), Failure> {
    *sm = PortId::LOCAL;
    let port_info = query_local(port, IB_ATTR_PORT_INFO)?;
    let lid = IB_PORT_SMLID_F.get(&port_info) as c_int;
    if !is_unicast(lid) {
        return Err(port.failure(Error::NoSubnetManager));
    }
    (sm.lid, sm.sl) = (lid, IB_PORT_SMSL_F.get(&port_info) as u8);
    Ok(())
}

/// Runs `ask` with the subnet manager's address, which is looked up unless `sm` has it.
fn with_sm<T>(
    port: &Port,
    sm: Option<&mut PortId>,
    ask: impl FnOnce(&mut PortId) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let mut unknown = PortId::LOCAL;
    let sm = sm.unwrap_or(&mut unknown);
    if !is_unicast(sm.lid) {
        subnet_manager(port, sm)?;
    }
    ask(sm)
}

/// Sets the LID of `dest`, to -1 if there is no path, and returns the path's service level.
fn find_path(
    port: &Port,
    sm: &mut PortId,
    [from, to]: [Gid; 2],
    dest: &mut PortId,
) -> Result<u8, Failure> {
    let mut record = [0; IB_SA_DATA_SIZE];
    dest.lid = -1;
    dest.lid = sa::path(port, sm, &from, &to, &mut record)?;
    Ok(IB_SA_PR_SL_F.get(&record) as u8)
}

pub fn by_gid(
    port: &Port,
    dest: &mut PortId,
    gid: Gid,
    sm: Option<&mut PortId>,
) -> Result<(), Failure> {
    with_sm(port, sm, |sm| find_path(port, sm, [gid, gid], dest).map(drop))
}

/// Without `guid`, the one in the GID of `dest` is meant.
pub fn by_guid(
    port: &Port,
    dest: &mut PortId,
    guid: Option<u64>,
    sm: Option<&mut PortId>,
) -> Result<(), Failure> {
    with_sm(port, sm, |sm| {
        let own_guid = IB_NODE_PORT_GUID_F.get64(&query_local(port, IB_ATTR_NODE_INFO)?);
        let prefix = match IB_GID_PREFIX_F.get64(&dest.gid) {
            0 => IB_DEFAULT_SUBN_PREFIX,
            prefix => prefix,
        };
        dest.gid = gid(prefix, guid.unwrap_or(IB_GID_GUID_F.get64(&dest.gid)));
        dest.sl = find_path(port, sm, [gid(IB_DEFAULT_SUBN_PREFIX, own_guid), dest.gid], dest)?;
        Ok(())
    })
}

/// A LID or a directed route needs no port.
pub fn by_text(
    port: Option<&Port>,
    dest: &mut PortId,
    text: &[u8],
    kind: DestKind,
    sm: Option<&mut PortId>,
) -> Result<(), Failure> {
    let port = port.ok_or(Error::Null("srcport"));
    *dest = PortId::LOCAL;
    let kinds = [IB_DEST_LID, IB_DEST_DRPATH, IB_DEST_GUID, IB_DEST_DRSLID, IB_DEST_GID];
    match kinds.into_iter().find(|&known| known as DestKind == kind) {
        Some(IB_DEST_LID) => dest.lid = address::parse_lid(text)?,
        Some(IB_DEST_DRPATH) => dest.drpath.read(text, 0, 0)?,
        Some(IB_DEST_GUID) => by_guid(port?, dest, Some(address::parse_guid(text)?), sm)?,
        Some(IB_DEST_GID) => by_gid(port?, dest, address::parse_gid(text)?, sm)?,
        Some(IB_DEST_DRSLID) => {
            let (lid, route) = address::parse_lid_and_route(text)?;
            dest.lid = lid;
            dest.drpath.read(route, local_port(port?)?.lid as u16, 0)?;
        }
        None => {
            warning!("ib_resolve_portid_str_via", "bad dest_type {}", kind as c_int);
            return Err(Error::OutOfRange("dest").into());
        }
    }
    Ok(())
}
