//! The folders of adapters and ports under `/sys/class/infiniband`. Each method reads only the
//! files that it needs, because reading one can cost a firmware command.

use super::sysfs::{Folder, optional, parse_index};
use crate::sys::Errno;
use crate::wire::{Gid, Guid, NodeType, PhysicalState, PortState};

/// The longest name that libibumad's structures hold.
pub(crate) const LONGEST_PORTABLE_NAME: usize = 19;
/// The highest port number that they hold.
pub(crate) const HIGHEST_PORTABLE_PORT: u32 = 9;

/// The capability bit of a port that takes no subnet management packets.
pub(crate) const IS_SM_DISABLED: u32 = 1 << 10;

pub(crate) fn is_portable_name(name: &[u8]) -> bool {
    name.len() <= LONGEST_PORTABLE_NAME
}

/// Whether a port's `link_layer` says InfiniBand.
pub(crate) fn is_infiniband(link_layer: &[u8]) -> bool {
    matches!(link_layer, b"InfiniBand" | b"IB")
}

/// A device under `/sys/class/infiniband`.
pub(crate) struct AdapterEntry {
    pub name: Vec<u8>,
    pub node_type: NodeType,
    pub(super) folder: Folder,
}

impl AdapterEntry {
    pub(crate) fn named(name: &[u8]) -> Result<Self, Errno> {
        let folder = Folder::adapters().join(name);
        let node_type = NodeType::from(folder.number("node_type")? as u8);
        Ok(Self { name: name.to_vec(), node_type, folder })
    }

    /// The names of all RDMA devices, in the kernel's order. `None` if no RDMA module is loaded.
    pub(crate) fn names() -> Result<Option<Vec<Vec<u8>>>, Errno> {
        match Folder::adapters().list() {
            Err(Errno::ENOENT) => Ok(None),
            names => names.map(Some),
        }
    }

    /// The InfiniBand and RoCE devices among `names`, read as they are asked for.
    pub(crate) fn among(names: Vec<Vec<u8>>) -> impl Iterator<Item = Result<Self, Errno>> {
        let devices = names.into_iter().filter_map(|name| optional(Self::named(&name)).transpose());
        devices.filter(|device| device.as_ref().map_or(true, Self::has_management))
    }

    /// The InfiniBand and RoCE devices, by name.
    pub(crate) fn sorted() -> Result<Vec<Self>, Errno> {
        let mut names = Self::names()?.unwrap_or_default();
        names.sort_unstable();
        Self::among(names).collect()
    }

    fn has_management(&self) -> bool {
        matches!(self.node_type, NodeType::ChannelAdapter | NodeType::Switch | NodeType::Router)
    }

    pub(crate) fn is_switch(&self) -> bool {
        self.node_type == NodeType::Switch
    }

    /// The node's GUID and the system image's. An adapter without them is never chosen.
    pub(crate) fn guids(&self) -> Result<(Guid, Guid), Errno> {
        let guid = |file| self.folder.guid(file).map(Guid::from);
        Ok((guid("node_guid")?, guid("sys_image_guid")?))
    }

    /// The ports, by number.
    pub(crate) fn ports(&self) -> Result<Vec<PortEntry>, Errno> {
        let names = self.folder.join("ports").list()?;
        let mut numbers: Vec<u32> = names.iter().filter_map(|name| parse_index(name, "")).collect();
        numbers.sort_unstable();
        numbers.dedup();
        Ok(numbers.into_iter().map(|number| PortEntry::new(&self.name, number)).collect())
    }
}

/// Whether rdma-core would hide an adapter with these ports. It does so if a port has a number
/// above 9, or lacks its rate, GID or P_Keys. We list such an adapter, but prefer any other as the
/// default, so that a host that works with rdma-core keeps its default port.
pub(crate) fn is_irregular(ports: &[PortEntry]) -> Result<bool, Errno> {
    if ports.iter().any(|port| port.number > HIGHEST_PORTABLE_PORT) {
        return Ok(true);
    }
    for port in ports {
        for file in ["rate", "gids/0", "pkeys/0"] {
            if optional(port.folder.read(file, |_| ()))?.is_none() {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The folder of a port, which may not exist. A method gives `None` if its file is missing or
/// cannot be read.
#[derive(Clone)]
pub(crate) struct PortEntry {
    pub adapter: Vec<u8>,
    /// An Ethernet switch has a port for each virtual function, so there may be more than 255.
    pub number: u32,
    pub(super) folder: Folder,
}

impl PortEntry {
    pub(crate) fn new(adapter: &[u8], number: u32) -> Self {
        let folder = Folder::adapters().join(adapter).join(format!("ports/{number}"));
        Self { adapter: adapter.to_vec(), number, folder }
    }

    /// The link layer's name. Kernels that have no such file support only InfiniBand.
    pub(super) fn link_layer(&self) -> Result<String, Errno> {
        Ok(optional(self.folder.text("link_layer"))?.unwrap_or_else(|| "IB".into()))
    }

    pub(crate) fn is_infiniband(&self) -> Result<bool, Errno> {
        Ok(is_infiniband(self.link_layer()?.as_bytes()))
    }

    pub(crate) fn takes_smps(&self) -> Result<bool, Errno> {
        Ok(optional(self.folder.number("cap_mask"))?.is_some_and(|mask| mask & IS_SM_DISABLED == 0))
    }

    pub(crate) fn state(&self) -> Result<Option<PortState>, Errno> {
        Ok(optional(self.folder.number("state"))?.map(|state| (state as u8).into()))
    }

    pub(crate) fn physical_state(&self) -> Result<Option<PhysicalState>, Errno> {
        Ok(optional(self.folder.number("phys_state"))?.map(|state| (state as u8).into()))
    }

    pub(crate) fn lid(&self) -> Result<Option<u16>, Errno> {
        Ok(optional(self.folder.number("lid"))?.map(|lid| lid as u16))
    }

    pub(crate) fn gid(&self) -> Result<Option<Gid>, Errno> {
        Ok(optional(self.folder.gid("gids/0"))?.map(|gid| Gid(gid.to_be_bytes())))
    }

    /// The port's GUID. A virtual function has the GUID 0 until it is given one, and that gives
    /// `None`.
    pub(crate) fn guid(&self) -> Result<Option<Guid>, Errno> {
        Ok(self.gid()?.map(Gid::guid).filter(|&guid| u64::from(guid) != 0))
    }

    /// The GUID, if this is an InfiniBand port.
    pub(crate) fn infiniband_guid(&self) -> Result<Option<Guid>, Errno> {
        if self.is_infiniband()? { self.guid() } else { Ok(None) }
    }
}
