//! Which `/dev/infiniband/umadN` belongs to which port.

use std::cell::OnceCell;
use std::ffi::c_int;

use super::adapter::fits_a_c_name;
use super::debug::trace;
use super::sysfs::{Folder, parse_index};
use crate::capi::abi::UMAD_CA_NAME_LEN;
use crate::capi::text::shown;
use crate::sys::fd;

pub fn device_path(id: u32) -> String {
    format!("/dev/infiniband/umad{id}")
}

pub fn issm_path(id: u32) -> String {
    format!("/dev/infiniband/issm{id}")
}

struct Device {
    id: u32,
    adapter: OnceCell<Vec<u8>>,
}

impl Device {
    fn folder(&self) -> Folder {
        Folder::devices().numbered("umad", self.id)
    }

    fn adapter(&self) -> &[u8] {
        self.adapter.get_or_init(|| self.folder().read("ibdev", <[u8]>::to_vec).unwrap_or_default())
    }

    fn serves(&self, port: c_int) -> bool {
        self.folder().number("port") == Ok(port as u32)
    }
}

/// The driver's devices, read on demand and remembered for one call.
#[derive(Default)]
pub struct Nodes(OnceCell<Vec<Device>>);

impl Nodes {
    fn devices(&self) -> &[Device] {
        self.0.get_or_init(|| {
            let names = Folder::devices().list().unwrap_or_default();
            let mut ids: Vec<u32> = names.iter().filter_map(|n| parse_index(n, "umad")).collect();
            ids.sort_unstable();
            ids.into_iter().map(|id| Device { id, adapter: OnceCell::new() }).collect()
        })
    }

    fn search(&self, adapter: &[u8], port: c_int) -> Option<u32> {
        if adapter.is_empty() || !fits_a_c_name(adapter) {
            return None;
        }
        let find = |fits: &dyn Fn(&[u8]) -> bool| {
            self.devices().iter().find(|device| fits(device.adapter()) && device.serves(port))
        };
        // `umad_port_t` cuts a long name, and programs open the port by what is left.
        let is_cut = |name: &[u8]| name.get(..UMAD_CA_NAME_LEN - 1) == Some(adapter);
        find(&|name| name == adapter).or_else(|| find(&is_cut)).map(|device| device.id)
    }

    pub fn id_of(&self, adapter: &[u8], port: c_int) -> Option<u32> {
        let id = self.search(adapter, port)?;
        trace!("dev_to_umad_id", "mapped {} {port} to {id}", shown(adapter));
        Some(id)
    }

    /// A container sees all of the host's adapters in sysfs, but only its own in `/dev`.
    pub fn is_present(&self, adapter: &[u8], port: c_int) -> bool {
        self.search(adapter, port).is_some_and(|id| fd::node_exists(&device_path(id)))
    }
}

/// The adapter and port of a device.
pub fn port_of(id: u32) -> Option<(Vec<u8>, c_int)> {
    let device = Device { id, adapter: OnceCell::new() };
    Some((device.adapter().to_vec(), device.folder().number("port").ok()? as c_int))
}
