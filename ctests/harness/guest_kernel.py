"""The guest's kernel: Debian's image and modules, and our fake adapter built for it.

KERNEL_PACKAGE picks another kernel metapackage, such as linux-image-amd64.
"""

from __future__ import annotations

import lzma
import os
import platform
import shutil
from pathlib import Path

from . import debian
from .workspace import CTESTS, SetupError, locked, once, output, scratch

ADAPTER = CTESTS / "guest/adapter"
# In load order. rdma_rxe asks for crc32 by name, and the guest has no module loader.
MODULES = (
    *("crc32_generic", "dummy", "udp_tunnel", "ip6_udp_tunnel"),
    *("ib_core", "ib_uverbs", "ib_umad", "rdma_rxe"),
)


def _package() -> str:
    # Debian 12's default, Linux 6.1, cannot open the fake SMI device for MADs.
    bookworm = Path("/etc/debian_version").read_text().startswith("12.")
    default = "linux-image-6.12-amd64" if bookworm else "linux-image-amd64"
    return os.environ.get("KERNEL_PACKAGE", default)


def supported() -> bool:
    """Whether this machine can have a guest, which runs the machine's own binaries."""
    return debian.available() and platform.machine() == "x86_64"


@once
def home() -> Path:
    """A folder with `vmlinuz`, `modules/` and the matching `headers/`, made on first use."""
    if not supported():
        raise SetupError("the QEMU guest needs Debian on x86-64")
    folder = debian.HOME / f"kernel-{_package()}"
    with locked(folder):
        if not (folder / "vmlinuz").exists():
            _unpack(folder)
    return folder


def _unpack(folder: Path) -> None:
    image = next(name for name in debian.depends(_package()) if name.startswith("linux-image"))
    headers = image.replace("image", "headers")
    parts = [n for n in debian.depends(headers) if n.startswith(("linux-headers", "linux-kbuild"))]
    shutil.rmtree(folder / "headers", ignore_errors=True)
    debian.unpack(headers, *parts, alone=True).rename(folder / "headers")

    kernel = debian.unpack(image, alone=True)
    (folder / "modules").mkdir(exist_ok=True)
    for order, name in enumerate(MODULES):
        for module in kernel.rglob(f"{name}.ko*"):
            data = module.read_bytes()
            plain = lzma.decompress(data) if module.suffix == ".xz" else data
            (folder / f"modules/{order}-{name}.ko").write_bytes(plain)
    next(kernel.glob("boot/vmlinuz-*")).rename(folder / "vmlinuz")
    shutil.rmtree(kernel)  # Some 400 MB of other modules.


@once
def fake_adapter() -> Path:
    """Build the module, with every warning an error. It is never loaded on this machine."""
    headers, folder = home() / "headers/usr/src", scratch()
    shutil.copytree(ADAPTER, folder, dirs_exist_ok=True)
    # The kernel's objtool needs libelf.
    libraries = debian.library_folders(debian.unpack("libelf-dev"))
    output(
        # The usual way in, the amd64 folder's Makefile, names the common folder by /usr/src.
        *("make", "-C", next(headers.glob("linux-headers-*-common")), "-j2", "W=1"),
        f"O={next(headers.glob('linux-headers-*-amd64'))}",
        *(f"M={folder}", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"),
        env={"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": ":".join(map(str, libraries))},
    )
    output("strip", "--strip-debug", folder / "fake_adapter.ko")
    return folder / "fake_adapter.ko"
