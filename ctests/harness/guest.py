"""Boots Debian's x86-64 kernel under QEMU, with no network and two soft-RoCE devices.

KERNEL_PACKAGE picks another kernel metapackage, such as linux-image-6.12-amd64.
"""

from __future__ import annotations

import lzma
import os
import platform
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import debian, process
from .options import OPTIONS, SONAMES
from .workspace import CTESTS, SetupError, locked, output, scratch

FOLDER = CTESTS / "guest"
PACKAGE = os.environ.get("KERNEL_PACKAGE", "linux-image-amd64")
# In load order. rdma_rxe asks for crc32 by name, and the guest has no module loader.
MODULES = (
    *("crc32_generic", "dummy", "udp_tunnel", "ip6_udp_tunnel"),
    *("ib_core", "ib_uverbs", "ib_umad", "rdma_rxe"),
)
EMULATOR = ("qemu-system-x86", "qemu-system-common", "qemu-system-data", "seabios")

Files = dict[str, bytes]


@dataclass
class Boot:
    transcripts: dict[str, list[str]]  # By side, and `end` if the guest got that far.
    console: str


def cpio(files: Files) -> bytes:
    """An initramfs of executable files. The kernel accepts several, end to end."""
    folders = {"dev", "proc", "sys"} | {str(p) for f in files for p in Path(f).parents[:-1]}
    entries = [
        *((name, 0o40755, b"") for name in sorted(folders)),
        *((name, 0o100755, data) for name, data in files.items()),
        ("TRAILER!!!", 0, b""),
    ]
    archive = bytearray()
    for name, mode, data in entries:
        fields = (0, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0)
        for part in (f"070701{''.join(f'{n:08x}' for n in fields)}{name}\0".encode(), data):
            archive += part + bytes(-len(part) % 4)
    return bytes(archive)


def _needed(binary: Path, *folders: Path) -> Files:
    """The shared objects that a binary loads, apart from the two under test."""
    env = {**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, folders))}
    paths = map(Path, re.findall(r"(/\S+) \(0x", output("ldd", binary, env=env)))
    return {
        f"{'lib64' if path.name.startswith('ld-') else 'lib'}/{path.name}": path.read_bytes()
        for path in paths
        if path.name not in SONAMES
    }


def _machine() -> Path:
    """A folder with the kernel and the base initramfs, made on first use."""
    home = debian.HOME / f"guest-{PACKAGE}"
    with locked(home):
        if not (home / "vmlinuz").exists():
            image = next(name for name in debian.depends(PACKAGE) if name.startswith("linux-image"))
            kernel = debian.unpack(image, alone=True)
            tools = debian.unpack("busybox-static", "iproute2")
            rdma = next(tools.rglob("*bin/rdma"))
            files = {
                "bin/busybox": next(tools.rglob("bin/busybox")).read_bytes(),
                "bin/rdma": rdma.read_bytes(),
                **_needed(rdma, *debian.library_folders(tools)),
            }
            for order, name in enumerate(MODULES):
                for module in kernel.rglob(f"{name}.ko*"):
                    data = module.read_bytes()
                    packed = module.suffix == ".xz"
                    files[f"modules/{order}-{name}.ko"] = lzma.decompress(data) if packed else data
            (home / "base.cpio").write_bytes(cpio(files))
            next(kernel.glob("boot/vmlinuz-*")).rename(home / "vmlinuz")
            shutil.rmtree(kernel)  # Some 400 MB of other modules.
    return home


def boot(client: Path, sides: dict[str, Path]) -> Boot:
    """Run the client on each side's prefix, in one guest."""
    if platform.machine() != "x86_64":
        raise SetupError("the guest runs this machine's binaries, which must be x86-64")
    home, qemu, work = _machine(), debian.unpack(*EMULATOR), scratch()
    files = {"init": (FOLDER / "init").read_bytes(), "bin/client": client.read_bytes()}
    for side, prefix in sides.items():
        files |= _needed(client, prefix / "lib")
        files |= {f"sides/{side}/{name}": (prefix / "lib" / name).read_bytes() for name in SONAMES}
    (work / "initramfs").write_bytes((home / "base.cpio").read_bytes() + cpio(files))
    command: process.Command = [
        qemu / "usr/bin/qemu-system-x86_64",
        # -icount ties the guest's clock to its instructions, so load on the host cannot expire
        # a timeout, and waits cost no real time.
        *("-accel", "tcg", "-icount", "shift=2,sleep=off", "-m", "512"),
        *("-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"),
        *("-L", qemu / "usr/share/qemu", "-L", qemu / "usr/share/seabios"),
        *("-kernel", home / "vmlinuz", "-initrd", "initramfs"),
        *("-append", "console=ttyS0 quiet panic=-1 nokaslr mitigations=off cryptomgr.notests"),
        *("-serial", "file:console", "-serial", "file:transcript"),
    ]
    env = {
        "LD_LIBRARY_PATH": ":".join(map(str, debian.library_folders(qemu))),
        "QEMU_MODULE_DIR": str(qemu / "usr/lib/x86_64-linux-gnu/qemu"),
    }
    ran = process.run(command, env, work, timeout=600)
    if not (work / "transcript").exists():
        raise SetupError(f"QEMU did not start: {ran.stderr}")
    transcript, console = (
        (work / name).read_text(errors="replace") for name in ("transcript", "console")
    )
    if OPTIONS.show:
        print(console, transcript, sep="\n")
    parts = re.split(r"^== (\w+)\n", transcript, flags=re.M)
    lines = map(str.splitlines, parts[2::2])
    return Boot(dict(zip(parts[1::2], lines, strict=True)), console)
