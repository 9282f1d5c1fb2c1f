//! Adapters and their ports. Each question reads only the files that answer it.

use std::ffi::c_int;

use super::Error;
use super::sysfs::{Folder, parse_index};
use crate::capi::abi::{UMAD_CA_MAX_PORTS, UMAD_CA_NAME_LEN, UmadCa, UmadPort};
use crate::capi::log::ibwarn;
use crate::capi::text::{c_array, shown};
use crate::sys::Errno;
use crate::wire::text::until_nul;

const CHANNEL_ADAPTER: u32 = 1;
const SWITCH: u32 = 2;
const ROUTER: u32 = 3;

pub const STATE_DOWN: u32 = 1;
pub const STATE_ACTIVE: u32 = 4;
pub const PHYSICAL_DISABLED: u32 = 3;
pub const PHYSICAL_LINK_UP: u32 = 5;
/// The capability bit of a port that takes no subnet management packets.
pub const IS_SM_DISABLED: u32 = 1 << 10;

/// The name that stands in where a host has no adapter to offer.
pub const FALLBACK_NAME: &[u8] = b"mthca0";

pub fn is_infiniband(link_layer: &[u8]) -> bool {
    matches!(until_nul(link_layer), b"InfiniBand" | b"IB")
}

pub fn fits_a_c_name(name: &[u8]) -> bool {
    name.len() < UMAD_CA_NAME_LEN
}

/// A device's entry in sysfs.
pub struct Adapter {
    pub name: Vec<u8>,
    node_type: u32,
    folder: Folder,
}

impl Adapter {
    pub fn named(name: &[u8]) -> Result<Self, Errno> {
        let folder = Folder::adapters().join(name);
        Ok(Self { name: name.to_vec(), node_type: folder.number("node_type")?, folder })
    }

    /// The InfiniBand and RoCE devices among `names`, read as they are asked for.
    pub fn among(names: Vec<Vec<u8>>) -> impl Iterator<Item = Self> {
        let devices = names.into_iter().filter_map(|name| Self::named(&name).ok());
        devices.filter(|device| (CHANNEL_ADAPTER..=ROUTER).contains(&device.node_type))
    }

    /// In the kernel's order.
    pub fn all() -> Result<impl Iterator<Item = Self>, Errno> {
        Folder::adapters().list().map(Self::among)
    }

    /// Those whose names fit C's arrays, by name.
    pub fn sorted() -> Result<impl Iterator<Item = Self>, Errno> {
        let mut names = Folder::adapters().list()?;
        names.retain(|name| fits_a_c_name(name));
        names.sort_unstable();
        Ok(Self::among(names))
    }

    pub fn is_switch(&self) -> bool {
        self.node_type == SWITCH
    }

    fn guids(&self) -> Result<(u64, u64), Errno> {
        // C could not hand a longer name back to us.
        if !fits_a_c_name(&self.name) {
            return Err(Errno::ENOENT);
        }
        Ok((self.folder.guid("node_guid")?, self.folder.guid("sys_image_guid")?))
    }

    fn listed_ports(&self) -> Result<Vec<Port>, Errno> {
        let names = self.folder.join("ports").list().map_err(|_| Errno::ENOENT)?;
        let mut ports = Vec::with_capacity(names.len());
        for name in names {
            let number = parse_index(&name, "").filter(|&n| (n as usize) < UMAD_CA_MAX_PORTS);
            ports.push(Port::new(&self.name, number.ok_or(Errno::EIO)? as c_int));
        }
        ports.sort_unstable_by_key(|port| port.number);
        ports.dedup_by_key(|port| port.number);
        Ok(ports)
    }

    /// The ports by number. It fails for an adapter that `umad_ca_t` could not describe.
    pub fn ports(&self) -> Result<Vec<Port>, Errno> {
        self.guids()?;
        self.listed_ports()
    }

    /// All that sysfs says. The adapter's `ports` are left for the caller to allocate.
    pub fn describe(&self) -> Result<(UmadCa, Vec<PortDescription>), Error> {
        let (node_guid, system_guid) = self.guids()?;
        let ports = self.listed_ports()?;
        let adapter = UmadCa {
            ca_name: c_array(&self.name),
            node_type: self.node_type,
            numports: ports.last().map_or(0, |port| port.number),
            fw_ver: self.folder.text("fw_ver").unwrap_or_default(),
            ca_type: self.folder.text("hca_type").unwrap_or([0; 40]),
            hw_ver: self.folder.text("hw_rev").unwrap_or_default(),
            node_guid: node_guid.to_be(),
            system_guid: system_guid.to_be(),
            ports: [std::ptr::null_mut(); UMAD_CA_MAX_PORTS],
        };
        Ok((adapter, ports.iter().map(Port::describe).collect::<Result<_, _>>()?))
    }

    /// The port GUIDs by port number, with 0 where there is no port.
    pub fn port_guids(&self) -> Result<Vec<u64>, Errno> {
        let mut guids = vec![0];
        for port in self.ports()? {
            guids.resize(port.number as usize, 0);
            guids.push(port.guid().unwrap_or(0));
        }
        Ok(guids)
    }
}

/// A port that may or may not exist.
pub struct Port {
    pub adapter: Vec<u8>,
    pub number: c_int,
    folder: Folder,
}

/// A port whose `pkeys` are left for the caller to allocate.
pub struct PortDescription {
    pub port: UmadPort,
    pub pkeys: Vec<u16>,
}

impl Port {
    pub fn new(adapter: &[u8], number: c_int) -> Self {
        let folder = Folder::adapters().join(adapter).numbered("ports/", number);
        Self { adapter: adapter.to_vec(), number, folder }
    }

    fn link_layer(&self) -> [u8; UMAD_CA_NAME_LEN] {
        self.folder.text("link_layer").unwrap_or(c_array(b"IB"))
    }

    pub fn is_infiniband(&self) -> bool {
        is_infiniband(&self.link_layer())
    }

    pub fn takes_smps(&self) -> bool {
        self.folder.number("cap_mask").is_ok_and(|mask| mask & IS_SM_DISABLED == 0)
    }

    pub fn state(&self) -> Result<u32, Errno> {
        self.folder.number("state")
    }

    pub fn physical_state(&self) -> Result<u32, Errno> {
        self.folder.number("phys_state")
    }

    pub fn lid(&self) -> Result<u32, Errno> {
        self.folder.number("lid")
    }

    fn gid(&self) -> Result<u128, Errno> {
        self.folder.gid("gids/0")
    }

    pub fn guid(&self) -> Option<u64> {
        self.gid().ok().map(|gid| gid as u64)
    }

    pub fn describe(&self) -> Result<PortDescription, Error> {
        let number = |file| self.folder.number(file).map_err(Error::Io);
        // Drivers refuse to give a GID or a rate for some ports that are down.
        let gid = self.gid().unwrap_or(0);
        let port = UmadPort {
            ca_name: c_array(&self.adapter),
            portnum: self.number,
            base_lid: self.lid().map_err(Error::Io)?,
            lmc: number("lid_mask_count")?,
            sm_lid: number("sm_lid")?,
            sm_sl: number("sm_sl")?,
            state: self.state().map_err(Error::Io)?,
            phys_state: self.physical_state().map_err(Error::Io)?,
            rate: number("rate").unwrap_or(0),
            capmask: number("cap_mask")?.to_be(),
            gid_prefix: ((gid >> 64) as u64).to_be(),
            port_guid: (gid as u64).to_be(),
            pkeys_size: 0,
            pkeys: std::ptr::null_mut(),
            link_layer: self.link_layer(),
        };
        Ok(PortDescription { port, pkeys: self.pkeys().map_err(Error::Io)? })
    }

    fn pkeys(&self) -> Result<Vec<u16>, Errno> {
        let folder = self.folder.join("pkeys");
        let names = folder.list().unwrap_or_default();
        let indexes: Vec<u32> = names.iter().filter_map(|name| parse_index(name, "")).collect();
        if indexes.is_empty() {
            let (name, path) = (shown(&self.adapter), shown(folder.path()));
            ibwarn!("get_port", "no pkeys found for {name}:{} (at dir {path})...", self.number);
            return Err(Errno::ENOENT);
        }
        let mut table = vec![0; indexes.len()];
        for index in indexes {
            if let Some(entry) = table.get_mut(index as usize) {
                *entry = folder.number(&index.to_string())? as u16;
            }
        }
        Ok(table)
    }
}
