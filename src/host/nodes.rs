//! Finds the device node `/dev/infiniband/umadN` of a port. The folder
//! `/sys/class/infiniband_mad/umadN` names the adapter and the port that each device serves.

use super::entry::PortEntry;
use super::sysfs::{Folder, optional, parse_index};
use crate::sys::{Errno, fd};

pub(crate) const DEVICE_PREFIX: &str = "/dev/infiniband/umad";

pub(crate) fn device_path(device: u32) -> String {
    format!("{DEVICE_PREFIX}{device}")
}

fn read_adapter(device: u32) -> Result<Option<Vec<u8>>, Errno> {
    optional(Folder::devices().join(format!("umad{device}")).read("ibdev", <[u8]>::to_vec))
}

fn read_port(device: u32) -> Result<Option<u32>, Errno> {
    optional(Folder::devices().join(format!("umad{device}")).number("port"))
}

/// The port that a device serves.
pub(crate) fn port_of(device: u32) -> Result<Option<PortEntry>, Errno> {
    let port = read_adapter(device)?.zip(read_port(device)?);
    Ok(port.map(|(adapter, number)| PortEntry::new(&adapter, number)))
}

struct DeviceEntry {
    device: u32,
    /// `None` until it is read.
    adapter: Option<Vec<u8>>,
}

/// The list of the driver's devices. It is read on first use, and kept only while one port is being
/// chosen.
#[derive(Default)]
pub(crate) struct DeviceNodes(Vec<DeviceEntry>);

impl DeviceNodes {
    /// The lowest device that serves port `number` of an adapter whose name passes `test`.
    pub(crate) fn find(
        &mut self,
        test: impl Fn(&[u8]) -> bool,
        number: u32,
    ) -> Result<Option<u32>, Errno> {
        if self.0.is_empty() {
            let names = optional(Folder::devices().list())?.unwrap_or_default();
            let devices = names.iter().filter_map(|name| parse_index(name, "umad"));
            self.0.extend(devices.map(|device| DeviceEntry { device, adapter: None }));
            self.0.sort_unstable_by_key(|node| node.device);
        }
        for DeviceEntry { device, adapter } in &mut self.0 {
            if adapter.is_none() {
                *adapter = read_adapter(*device)?;
            }
            if adapter.as_deref().is_some_and(&test) && read_port(*device)? == Some(number) {
                return Ok(Some(*device));
            }
        }
        Ok(None)
    }

    pub(crate) fn device_of(&mut self, adapter: &[u8], number: u32) -> Result<Option<u32>, Errno> {
        self.find(|name| name == adapter, number)
    }

    /// Whether the port's device node exists. A container sees all of the host's adapters in sysfs,
    /// but has only its own in `/dev`.
    pub(crate) fn is_present(&mut self, adapter: &[u8], number: u32) -> Result<bool, Errno> {
        let device = self.device_of(adapter, number)?;
        Ok(device.is_some_and(|device| fd::node_exists(&device_path(device))))
    }
}
