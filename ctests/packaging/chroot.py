"""A throwaway Debian 13, which has the oldest supported Rust and crates."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path

from ..harness.fabric import Fabric
from ..harness.options import product
from ..harness.workspace import SetupError, output
from . import builds

ENVIRONMENT = {
    "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "LC_ALL": "C.UTF-8",
    "DEBIAN_FRONTEND": "noninteractive",
}
# Debian's packages, whose libraries ours replace.
STOCK = ["libibmad5", "libibnetdisc5t64", "libibumad3"]
STOCK_DEVELOPMENT = ["libibmad-dev", "libibnetdisc-dev", "libibumad-dev"]
LOADER_TRACE = "/tmp/loader-trace"
THE_SAME = "\nVerdict: the same.\n0\n"


def dependents(listing: str) -> list[str]:
    """The packages in the output of `apt-cache rdepends`, but for those that ours replace."""
    names = set(re.findall(r"^ [ |]([^\s:]+)", listing, re.M))
    return sorted(name for name in names if not re.match("libib(u?mad|netdisc)", name))


class Chroot:
    """It has no /sys and no InfiniBand device. Mounts and processes end with each command."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def run(self, script: str, cwd: Path | None = None) -> str:
        """Run shell commands. `cwd` is a folder of the chroot, by its path outside."""
        inside = self.inside(cwd or self.root)
        # rpm runs scriptlets only where the root is a mount point.
        mount_root = 'mount --bind "$0" "$0" && exec "$@"'
        return output(
            *("unshare", "--mount", "sh", "-c", mount_root, self.root),
            *("unshare", "--pid", "--kill-child", "--mount-proc"),
            *(f"--root={self.root}", f"--wd={inside}", "sh", "-ec", script),
            env=ENVIRONMENT,
        )

    def apt(self, arguments: str, cwd: Path | None = None) -> str:
        return self.run(f"apt-get --yes --no-install-recommends {arguments}", cwd)

    def folder(self, *files: Path) -> Path:
        """A new folder in the chroot, with copies of `files`."""
        path = Path(tempfile.mkdtemp(dir=self.root / "srv"))
        path.chmod(0o755)
        for file in files:
            shutil.copy(file, path)
        return path

    def source(self, *tarballs: Path) -> Path:
        return builds.unpack(self.folder() / "source", *tarballs)

    def on_ibsim(self, command: str) -> str:
        """Run one command on a simulated subnet, where one port has errors."""
        with Fabric(product(), relayed=False) as fabric:
            fabric.preset_counters(['PerformanceSet "leaf2"[3] PortCounters.SymbolErrorCounter=77'])
            return self.run(
                "shim=$(ls /usr/lib/*/umad2sim/libumad2sim.so); LD_PRELOAD=$shim "
                f"IBSIM_SOCKNAME={fabric.entrance} SIM_HOST=host1 {command}",
                self.folder(),
            )

    def inside(self, path: Path) -> Path:
        return Path("/", path.relative_to(self.root))

    def compare(self, command: str) -> str:
        """What an ibmad-compare prints on ibsim, and then its exit status."""
        return self.on_ibsim(f"{command} 2>&1 && echo 0 || echo $?")

    def stock_tools(self) -> list[str]:
        """Check the chroot's ibqueryerrors on ibsim, and name the three libraries it loaded."""
        text = self.on_ibsim(
            f"LD_DEBUG=libs ibqueryerrors --skip-sl 2>{LOADER_TRACE} || test $? = 1"
        )
        assert "port 3: [SymbolErrorCounter == 77]" in text, text
        loaded = rf"sed -En 's/.*calling init: (.*libib(u?mad|netdisc)\.so.*)/\1/p' {LOADER_TRACE}"
        return sorted(self.run(f"realpath $({loaded})").split())

    def owners(self, files: list[str]) -> list[str]:
        """The packages that hold these files."""
        lines = self.run(f"dpkg-query --search {' '.join(files)}").splitlines()
        return sorted(line.partition(":")[0] for line in lines)


def debian_13() -> Chroot:
    builds.require_root("to make a chroot")
    if not shutil.which("mmdebstrap"):
        raise SetupError("this test needs the package mmdebstrap")
    chroot = Chroot(builds.folder() / "root")
    builds.run(
        *("unshare", "--mount", "mmdebstrap", "--quiet", "--variant=apt"),
        *("--dpkgopt=force-unsafe-io", "--aptopt=Acquire::Retries 3", "trixie", chroot.root),
    )
    no_services = chroot.root / "usr/sbin/policy-rc.d"
    no_services.write_text("#!/bin/sh\nexit 101\n")
    no_services.chmod(0o755)
    chroot.apt("update")
    chroot.apt("install build-essential pkgconf infiniband-diags libumad2sim0")
    return chroot
