//! A host whose sysfs has arbitrary contents and names, through the C calls that read it.

#![no_main]

use std::ffi::{OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::{fs, mem, ptr};

use ibmad::capi::abi::{CaPair, UmadCa, UmadPort};
use ibmad::capi::mad::ports::{mad_rpc_close_port2, mad_rpc_open_port2};
use ibmad::capi::umad::adapters::*;
use ibmad::capi::umad::device_list::*;
use ibmad::capi::umad::pairs::*;
use ibmad::capi::umad::ports::umad_get_issm_path;
use ibmad::class;
use libibmad_fuzz::checks::Source;
use libibmad_fuzz::{check_failure, host};

const PLAUSIBLE: [&str; 8] = ["", "0", "1", "2", "3", "0x400", "Ethernet", "mlx5_1"];

fn text(source: &mut Source<'_>, original: &[u8]) -> Vec<u8> {
    match source.within(0..=2) {
        0 => source.pick(&PLAUSIBLE).into(),
        1 => source.mistype(original),
        _ => {
            let length = source.within(0..=255);
            source.bytes(length)
        }
    }
}

/// Changes a file's content, or the name of the file or of a folder above it. Returns the undoing.
fn damage(source: &mut Source<'_>) -> Option<Box<dyn FnOnce()>> {
    let (file, content) = &host::FILES[source.within(0..=host::FILES.len() - 1)];
    if !source.chance(30) {
        file.is_file().then_some(())?;
        fs::write(file, text(source, content.as_bytes())).unwrap();
        return Some(Box::new(move || fs::write(file, content).unwrap()));
    }
    let old = file.ancestors().nth(source.within(0..=4)).filter(|path| host::contains(path))?;
    let name = text(source, old.file_name()?.as_bytes());
    let new = old.with_file_name(OsStr::from_bytes(&name));
    // A slash could lead out of the host.
    (!name.contains(&b'/') && !new.try_exists().ok()?).then_some(())?;
    fs::rename(old, &new).ok()?;
    Some(Box::new(move || fs::rename(new, old).unwrap()))
}

fn check_port(port: &UmadPort) {
    assert!(port.ca_name.contains(&0) && port.link_layer.contains(&0));
    assert!(!port.pkeys.is_null());
}

fn check_rust_api() {
    let Ok(adapters) = ibmad::adapters() else { return };
    for adapter in &adapters {
        assert!(adapter.ports().is_sorted_by_key(|port| port.number()));
    }
    match ibmad::Port::open_default().and_then(|port| port.attributes()) {
        Ok(port) => assert!(adapters.iter().any(|adapter| adapter.name() == port.adapter())),
        Err(error) => assert!(error.to_string().len() > 10),
    }
}

/// What the kernel writes is read back.
fn check_round_trip(source: &mut Source<'_>) {
    let (rate, mask, gid) = (source.number() as u32, source.number() as u32, source.bytes(16));
    let groups: Vec<_> =
        gid.chunks(2).map(|pair| format!("{:02x}{:02x}", pair[0], pair[1])).collect();
    let lines = [
        ("rate", format!("{rate}.5 Gb/sec (4X)\n")),
        ("cap_mask", format!("{mask:#010x}\n")),
        ("gids/0", groups.join(":") + "\n"),
    ];
    let files = lines.map(|(name, line)| {
        let file = host::FILES.iter().find(|(path, _)| path.ends_with(name)).unwrap();
        fs::write(&file.0, line).unwrap();
        file
    });
    let adapters = ibmad::adapters().unwrap();
    let port = &adapters[0].ports()[0];
    assert_eq!((port.rate_gbps(), port.capability_mask()), (Some(rate), mask));
    assert_eq!(port.gid().unwrap().0[..], gid);
    files.iter().for_each(|(path, content)| fs::write(path, content).unwrap());
}

fn ask(source: &mut Source<'_>) {
    let name: *const c_char = source.pick(&[ptr::null(), c"mlx5_0".as_ptr(), c"mlx5_1".as_ptr()]);
    let (number, room, needs_smi) =
        (source.pick(&[0, 1, 2, 3]), source.pick(&[4, 1, 0]), source.pick(&[0, 1]));
    // SAFETY: each result has the room stated, may start as zeros, and is released once.
    unsafe {
        match source.within(0..=8) {
            0 => {
                let mut ca: UmadCa = mem::zeroed();
                if umad_get_ca(name, &mut ca) == 0 {
                    let texts = [&ca.ca_name[..], &ca.fw_ver, &ca.ca_type, &ca.hw_ver];
                    assert!(texts.iter().all(|text| text.contains(&0)));
                    assert!((ca.numports as usize) < ca.ports.len());
                    ca.ports.iter().filter_map(|port| port.as_ref()).for_each(check_port);
                    umad_release_ca(&mut ca);
                }
            }
            1 => {
                let mut port: UmadPort = mem::zeroed();
                if umad_get_port(name, number, &mut port) == 0 {
                    check_port(&port);
                    umad_release_port(&mut port);
                }
            }
            2 => {
                assert!(umad_get_cas_names([[0; 20]; 4].as_mut_ptr(), room) <= room.max(1));
                let mut list = umad_get_ca_device_list();
                umad_sort_ca_device_list(&mut list, 0);
                umad_free_ca_device_list(list);
            }
            3 => assert!(umad_get_ca_portguids(name, [0; 4].as_mut_ptr(), room) <= room),
            4 => {
                let mut pairs = [CaPair::default(); 4];
                assert!(umad_get_smi_gsi_pairs(pairs.as_mut_ptr(), room as usize) <= room);
                assert!(pairs.iter().all(|p| p.smi_name.contains(&0) && p.gsi_name.contains(&0)));
            }
            5 => {
                let mut path = [1; 64];
                let code = umad_get_issm_path(name, number, path.as_mut_ptr(), 64);
                assert!(code < 0 || path.contains(&0));
            }
            6 => {
                let mut pair = CaPair::default();
                let code =
                    umad_get_smi_gsi_pair_by_ca_name(name, number as u8, &mut pair, needs_smi);
                // A host without pairs gives an empty one.
                if code == 0 && (pair.smi_name, pair.gsi_name) != Default::default() {
                    assert!(pair.gsi_name[0] != 0 && (pair.smi_name[0] != 0 || needs_smi == 0));
                }
                check_rust_api();
            }
            _ => {
                let mut classes = [class::SMP, class::PERFORMANCE].map(i32::from);
                let pair =
                    mad_rpc_open_port2(name.cast_mut(), number, classes.as_mut_ptr(), 2, needs_smi);
                if pair.is_null() {
                    check_failure();
                }
                mad_rpc_close_port2(pair);
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    libibmad_fuzz::checks::discard_warnings();
    let source = &mut Source::Given(data);
    let undoings: Vec<_> = (0..source.within(0..=7)).filter_map(|_| damage(source)).collect();
    ask(source);
    undoings.into_iter().rev().for_each(|undo| undo());
    if source.chance(10) {
        check_round_trip(source);
    }
});
