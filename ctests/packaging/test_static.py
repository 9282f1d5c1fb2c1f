"""The static archives."""

import unittest

from ..harness.fabric import Fabric
from ..harness.symbols import exports
from ..harness.workspace import ROOT
from . import builds
from .builds import CONSUMER, CONSUMER_OUTPUT, pkg_config, run

STRICT = ("-Wall", "-Wextra", "-Werror", "-Wl,--fatal-warnings")


class Archives(unittest.TestCase):
    def setUp(self):
        self.prefix, self.program = builds.installed(ROOT), builds.folder() / "program"
        self.archives = [self.prefix / f"lib/libib{name}.a" for name in ("common", "mad", "umad")]

    def link(self, *arguments):
        run("cc", *STRICT, f"-I{self.prefix}/include", "-o", self.program, *arguments)
        self.assertNotIn("libib", run("readelf", "--dynamic", self.program))

    def test_only_the_c_api_is_global(self):
        for archive in self.archives:
            with self.subTest(archive.name):
                listing = run("nm", "--extern-only", "--defined-only", "--just-symbols", archive)
                api = {name.partition("@")[0] for name in exports(archive.with_suffix(".so"))}
                self.assertEqual(set(listing.split()), api)

    def test_fully_static(self):
        flags = pkg_config(self.prefix, "--static", "--cflags", "--libs", "libibmad")
        self.link("-static", CONSUMER / "consumer.c", "-libcommon", *flags)
        self.assertEqual(run(self.program), CONSUMER_OUTPUT)

    def test_beside_another_rust_archive_and_a_program_s_own_ibdebug(self):
        other = builds.folder() / "libother.a"
        run("rustc", "--edition=2024", "--crate-type=staticlib", "-o", other, CONSUMER / "other.rs")
        for order in [other, *self.archives], [*self.archives, other]:
            self.link(CONSUMER / "beside_rust.c", *order, "-pthread", "-ldl", "-lm")
            self.assertEqual(run(self.program), "caught 1, LID 7, class Perf, ibdebug 3\n")

    def test_a_sweep_of_ibsim(self):
        # ibsim's preload calls umad_size, and has to find the copy that opened the port.
        self.link("-rdynamic", ROOT / "examples/sweep.c", *self.archives, "-pthread", "-ldl")
        with Fabric(self.prefix) as fabric:
            fabric.preset_counters(
                ['PerformanceSet "leaf2"[3] PortCounters.SymbolErrorCounter=4321']
            )
            ran = fabric.run([self.program])
        self.assertEqual(ran.status, 0, ran.stderr)
        self.assertRegex(ran.stdout, r"(?m)leaf2.* 4321$")
