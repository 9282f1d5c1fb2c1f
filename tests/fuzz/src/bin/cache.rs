//! Cache files, through the C calls: any bytes, or a good file with changes.

#![no_main]

use std::ffi::{CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::{env, fs, process, ptr};

use ibmad::capi::abi::netdisc::{NetFabric, NetNode};
use ibmad::capi::netdisc::cache::{ibnd_cache_fabric, ibnd_load_fabric};
use ibmad::capi::netdisc::discover::ibnd_destroy_fabric;
use ibmad::capi::netdisc::search::*;
use libibmad_fuzz::checks::Source;

const GOOD: &[u8] = include_bytes!("../../../cache/version-1.cache");

fn changed(source: &mut Source<'_>) -> Vec<u8> {
    let mut file = GOOD.to_vec();
    for _ in 0..source.within(0..=12) {
        let (to, length) = (source.within(0..=file.len() - 16), source.within(1..=16));
        if source.chance(50) {
            // A GUID from elsewhere in the file makes records refer to the wrong ones.
            let from = source.within(0..=file.len() - 16);
            file.copy_within(from..from + length, to);
        } else {
            file.splice(to..to + length, source.bytes(length));
        }
    }
    file
}

/// Follows every pointer that the stock tools follow without a check.
unsafe extern "C" fn check_node(pointer: *mut NetNode, fabric: *mut c_void) {
    // SAFETY: the fabric is live, and the node has `numports + 1` ports that are NULL or live.
    unsafe {
        let (node, fabric) = (&*pointer, fabric.cast::<NetFabric>());
        assert!(node.nodedesc.contains(&0) && node.ch_type_str.contains(&0));
        assert!(node.r#type != 2 || !(*node.ports).is_null());
        assert_eq!((*ibnd_find_node_guid(fabric, node.guid)).guid, node.guid);
        for number in 0..=node.numports {
            if let Some(port) = (*node.ports.add(number as usize)).as_ref() {
                assert_eq!((port.node, port.portnum), (pointer, number));
                assert!(
                    port.lmc < 8 && port.remoteport.as_ref().is_none_or(|to| !to.node.is_null())
                );
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    libibmad_fuzz::checks::discard_warnings();
    let is_whole = data.first() == GOOD.first();
    let path = env::temp_dir().join(format!("fuzz-{}.cache", process::id()));
    fs::write(&path, if is_whole { data.to_vec() } else { changed(&mut Source::Given(data)) })
        .unwrap();
    let name = CString::new(path.as_os_str().as_bytes()).unwrap();
    // SAFETY: the name is terminated, and each fabric is destroyed after its last use.
    unsafe {
        let fabric = ibnd_load_fabric(name.as_ptr(), 0);
        if fabric.is_null() {
            assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(libc::EINVAL));
        } else {
            assert_ne!((*fabric).from_node, ptr::null_mut());
            ibnd_iter_nodes(fabric, Some(check_node), fabric.cast());
            assert_eq!(ibnd_cache_fabric(fabric, c"/dev/null".as_ptr(), 0), 0);
            ibnd_destroy_fabric(fabric);
        }
    }
    fs::remove_file(path).unwrap();
});
