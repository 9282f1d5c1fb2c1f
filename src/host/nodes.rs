//! Which `/dev/infiniband/umadN` belongs to which port.

use std::os::fd::RawFd;

use super::entry::PortEntry;
use super::sysfs::{Folder, optional, parse_index};
use crate::sys::{Errno, fd};

const DEVICE_PREFIX: &str = "/dev/infiniband/umad";

pub fn device_path(device: u32) -> String {
    format!("{DEVICE_PREFIX}{device}")
}

/// The device that a descriptor is open on, where `/proc` tells.
pub fn device_behind(descriptor: RawFd) -> Option<u32> {
    parse_index(&fd::path_of(descriptor)?, DEVICE_PREFIX)
}

pub fn issm_path(device: u32) -> String {
    format!("/dev/infiniband/issm{device}")
}

fn read_adapter(device: u32) -> Result<Option<Vec<u8>>, Errno> {
    optional(Folder::devices().numbered("umad", device).read("ibdev", <[u8]>::to_vec))
}

fn read_port(device: u32) -> Result<Option<u32>, Errno> {
    optional(Folder::devices().numbered("umad", device).number("port"))
}

/// The port that a device serves.
pub fn port_of(device: u32) -> Result<Option<PortEntry>, Errno> {
    let port = read_adapter(device)?.zip(read_port(device)?);
    Ok(port.map(|(adapter, number)| PortEntry::new(&adapter, number)))
}

struct Node {
    device: u32,
    /// `None` until it is read.
    adapter: Option<Vec<u8>>,
}

/// The driver's devices, read on demand and remembered for the length of one choice.
#[derive(Default)]
pub struct Nodes(Vec<Node>);

impl Nodes {
    /// The lowest device that serves port `number` of an adapter whose name passes `test`.
    pub fn find(
        &mut self,
        test: impl Fn(&[u8]) -> bool,
        number: u32,
    ) -> Result<Option<u32>, Errno> {
        if self.0.is_empty() {
            let names = optional(Folder::devices().list())?.unwrap_or_default();
            let devices = names.iter().filter_map(|name| parse_index(name, "umad"));
            self.0.extend(devices.map(|device| Node { device, adapter: None }));
            self.0.sort_unstable_by_key(|node| node.device);
        }
        for Node { device, adapter } in &mut self.0 {
            if adapter.is_none() {
                *adapter = read_adapter(*device)?;
            }
            if adapter.as_deref().is_some_and(&test) && read_port(*device)? == Some(number) {
                return Ok(Some(*device));
            }
        }
        Ok(None)
    }

    pub fn device_of(&mut self, adapter: &[u8], number: u32) -> Result<Option<u32>, Errno> {
        self.find(|name| name == adapter, number)
    }

    /// A container sees all of the host's adapters in sysfs, but only its own in `/dev`.
    pub fn is_present(&mut self, adapter: &[u8], number: u32) -> Result<bool, Errno> {
        let device = self.device_of(adapter, number)?;
        Ok(device.is_some_and(|device| fd::node_exists(&device_path(device))))
    }
}
