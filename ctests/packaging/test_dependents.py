"""Each program and library of Debian that links libibmad or libibumad resolves against ours."""

import re
import unittest

from ..harness import debian
from ..harness.stock import INFINIBAND
from ..harness.symbols import exports
from ..harness.workspace import ROOT
from . import builds, swap
from .builds import run

EXPECTED = {"opensm", "ibacm", "srp_daemon", "ib_send_bw", "pmdaib", "perfquery"}


def elf_files(root):
    for path in sorted(root.rglob("*")):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                if file.read(4) == b"\x7fELF":
                    yield path


def names(binary):
    return {symbol.partition("@")[0] for symbol in exports(binary)}


class Dependents(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        debian.depends("libibmad5")  # This refreshes the private package lists.
        lists = debian.HOME / "apt-host/apt.conf"
        packages = swap.dependents(run("apt-cache", "-c", lists, "rdepends", *swap.STOCK))
        cls.root = debian.unpack("opensm", *packages)
        cls.lib = builds.installed(ROOT) / "lib"

    def test_every_linked_symbol_resolves(self):
        folders = sorted({path.parent for path in self.root.rglob("lib*.so*")})
        search = ":".join(map(str, [self.lib, *folders]))
        checked = set()
        for path in elf_files(self.root):
            needs = run("readelf", "--dynamic", path)
            if not re.search(r"NEEDED.*lib(ibu?mad|osmvendor)\.so", needs):
                continue
            checked.add(path.name)
            with self.subTest(path.name):
                report = run("sh", "-c", 'ldd -r "$0" 2>&1', path, LD_LIBRARY_PATH=search)
                self.assertIn(f"libibumad.so.3 => {self.lib}/", report)
                self.assertNotRegex(report, "not found|no version information")
                missing = set(re.findall(r"undefined symbol: (\w+)", report))
                if path.parent.name == "ibacm":  # Its plug-ins call back into the program.
                    missing -= names(self.root / "usr/sbin/ibacm")
                self.assertEqual(missing, set())
        self.assertLessEqual(EXPECTED, checked)
        print(f"{len(checked)} files", end=" ", flush=True)

    def test_what_mstflint_looks_up_with_dlsym(self):
        stock = names(INFINIBAND.file("lib/*/libibmad.so.5"))
        wanted = stock & set(run("strings", self.root / "usr/bin/mstflint").split())
        self.assertIn("mad_rpc_open_port", wanted)
        self.assertLessEqual(wanted, names(self.lib / "libibmad.so.5"))
