//! A host with two adapters, in a temporary folder. The `open` and `opendir` here replace the C
//! library's, so that the library sees neither the machine's sysfs nor its devices.

use std::ffi::{CStr, CString, c_char, c_int};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const ADAPTER: [(&str, &str); 6] = [
    ("node_type", "1: CA"),
    ("node_guid", "0002:c903:0000:0010"),
    ("sys_image_guid", "0002:c903:0000:0010"),
    ("fw_ver", "20.31.1014"),
    ("hca_type", "MT4123"),
    ("hw_rev", "0x0"),
];
const PORT: [(&str, &str); 11] = [
    ("lid", "0x5"),
    ("lid_mask_count", "0"),
    ("sm_lid", "0x1"),
    ("sm_sl", "0"),
    ("state", "4: ACTIVE"),
    ("phys_state", "5: LinkUp"),
    ("rate", "200 Gb/sec (4X HDR)"),
    ("cap_mask", "0xa651e848"),
    ("link_layer", "InfiniBand"),
    ("pkeys/0", "0xffff"),
    ("pkeys/1", "0x0000"),
];

static ROOT: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::temp_dir().join(format!("libibmad-host-{}", std::process::id())));

/// Each file of the host with its content. The first use makes them.
pub static FILES: LazyLock<Vec<(PathBuf, String)>> = LazyLock::new(|| {
    let mut files = Vec::new();
    let mut add = |path: String, line: &str| files.push((ROOT.join(path), format!("{line}\n")));
    add("sys/class/infiniband_mad/abi_version".into(), "5");
    for (id, (name, port)) in [("mlx5_0", 1), ("mlx5_0", 2), ("mlx5_1", 1)].into_iter().enumerate()
    {
        let adapter = format!("sys/class/infiniband/{name}");
        if port == 1 {
            ADAPTER.iter().for_each(|(file, line)| add(format!("{adapter}/{file}"), line));
        }
        PORT.iter().for_each(|(file, line)| add(format!("{adapter}/ports/{port}/{file}"), line));
        let gid = format!("fe80:0000:0000:0000:0002:c903:0000:001{port}");
        add(format!("{adapter}/ports/{port}/gids/0"), &gid);
        add(format!("sys/class/infiniband_mad/umad{id}/ibdev"), name);
        add(format!("sys/class/infiniband_mad/umad{id}/port"), &port.to_string());
        add(format!("dev/infiniband/umad{id}"), "");
    }
    for (path, content) in &files {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    extern "C" fn remove() {
        _ = fs::remove_dir_all(&*ROOT);
    }
    // SAFETY: `remove` is a plain function.
    unsafe { libc::atexit(remove) };
    files
});

/// The place for a file that goes away with the host.
pub fn spare_path(name: &str) -> PathBuf {
    LazyLock::force(&FILES);
    ROOT.join(name)
}

/// Whether `path` is a part of the host, as opposed to the folder that holds it.
pub fn contains(path: &Path) -> bool {
    path.starts_with(&*ROOT) && path != *ROOT
}

#[unsafe(no_mangle)]
unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: libc::mode_t) -> c_int {
    // SAFETY: callers pass a C string.
    let mut path = unsafe { CStr::from_ptr(path) }.to_bytes().to_vec();
    let is_device = path.starts_with(b"/dev/infiniband");
    if is_device || path.starts_with(b"/sys/class/infiniband") {
        LazyLock::force(&FILES);
        path = [ROOT.as_os_str().as_bytes(), &path].concat();
    }
    let path = CString::new(path).unwrap();
    // SAFETY: the path is terminated.
    let fd = unsafe { libc::openat(libc::AT_FDCWD, path.as_ptr(), flags, mode) };
    if is_device {
        crate::device::opened(fd);
    }
    fd
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opendir(path: *const c_char) -> *mut libc::DIR {
    // SAFETY: callers pass a C string, and the stream takes the descriptor.
    unsafe {
        match open(path, libc::O_RDONLY | libc::O_DIRECTORY, 0) {
            -1 => std::ptr::null_mut(),
            fd => libc::fdopendir(fd),
        }
    }
}
