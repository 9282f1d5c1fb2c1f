"""`make install` and `make uninstall`, and the shared libraries as a packager inspects them."""

import re
import shutil
import subprocess
import unittest

from ..harness.symbols import exports
from ..harness.workspace import ROOT
from . import builds
from .builds import SONAMES, files, make, run

NOBODY = 65534


class Install(unittest.TestCase):
    def test_folders_links_modes_and_uninstall(self):
        root = builds.folder() / "with space"
        variables = [f"DESTDIR={root}", "PREFIX=/opt/ib", "LIBDIR=/opt/ib/lib64"]
        variables += ["INCLUDEDIR=/headers", "MANDIR=/manual"]
        run("sh", "-c", 'umask 077; make install "$@"', "sh", *variables, cwd=ROOT)

        self.assertEqual({path.name for path in root.iterdir()}, {"opt", "headers", "manual"})
        self.assertEqual(files(root / "headers"), files(ROOT / "include"))
        lib = root / "opt/ib/lib64"
        for name, soname in SONAMES.items():
            self.assertEqual(str((lib / f"libib{name}.so").readlink()), soname)
            self.assertRegex(str((lib / soname).readlink()), rf"^{soname}\.[\d.]+$")
            self.assertTrue((lib / f"libib{name}.a").is_file())
        for path in root.rglob("*"):
            self.assertIn(path.stat().st_mode & 0o777, (0o644, 0o755), path)
        flags = run(
            "pkg-config", "--cflags", "--libs", "libibmad", PKG_CONFIG_LIBDIR=f"{lib}/pkgconfig"
        )
        self.assertEqual(flags.split(), ["-I/headers", "-L/opt/ib/lib64", "-libmad", "-libumad"])

        (root / "headers/infiniband/verbs.h").touch()
        make(ROOT, "uninstall", *variables, "CARGO=false")
        self.assertEqual(files(root), {"headers/infiniband/verbs.h"})

    def test_a_relative_prefix_is_refused(self):
        root = builds.folder()
        with self.assertRaisesRegex(builds.SetupError, "LIBDIR must be an absolute path"):
            make(ROOT, "install", f"DESTDIR={root}/", "PREFIX=here")
        self.assertEqual(files(root), set())

    def test_another_user_installs_without_cargo_or_write_access_to_the_build(self):
        builds.require_root("to become another user")
        source, root = builds.built_tarball(), builds.folder()
        shutil.chown(root, NOBODY)
        ran = subprocess.run(
            ["make", "install", f"DESTDIR={root}", "CARGO=false", "CC=false"],
            cwd=source,
            env={"PATH": "/usr/bin:/bin"},
            user=NOBODY,
            group=NOBODY,
            extra_groups=[],
            capture_output=True,
            text=True,
        )
        self.assertEqual((ran.returncode, ran.stderr), (0, ""))
        self.assertEqual(files(root / "usr/local"), files(builds.installed(source)))

    def test_every_function_has_a_manual_page(self):
        prefix = builds.installed(ROOT)
        for soname in SONAMES.values():
            for symbol, kind in exports(prefix / "lib" / soname).items():
                name = symbol.partition("@")[0]
                if kind == "FUNC":
                    page = (prefix / f"share/man/man3/{name}.3").read_text()
                    self.assertTrue(name in page, name)
        self.assertEqual(files(prefix / "share/man/man7"), {"libibmad.7", "libibumad.7"})


class SharedLibraries(unittest.TestCase):
    def each(self, check):
        for soname in SONAMES.values():
            with self.subTest(soname):
                check(builds.installed(ROOT) / "lib" / soname)

    def test_hardening(self):
        def check(library):
            facts = run("readelf", "--wide", "--dynamic", "--segments", "--notes", library)
            for wanted in "GNU_RELRO", "BIND_NOW", "GNU_STACK .* RW ", r"Build ID: \w{16}":
                self.assertRegex(facts, wanted)
            self.assertNotRegex(facts, "RPATH|RUNPATH|TEXTREL")
            for needed in re.findall(r"\(NEEDED\).*\[(.*)\]", facts):
                self.assertRegex(needed, r"^(lib(c|dl|pthread|gcc_s|ibumad)\.so|ld)")

        self.each(check)

    def test_no_folder_of_the_builder_is_recorded(self):
        def check(library):
            for folder in str(ROOT), "/.cargo/":
                self.assertFalse(folder.encode() in library.read_bytes(), folder)

        self.each(check)

    def test_debug_information_splits_off(self):
        def check(library):
            work = builds.folder()
            run("objcopy", "--only-keep-debug", library, "debug", cwd=work)
            run("objcopy", "--strip-all", "--add-gnu-debuglink=debug", library, "bare", cwd=work)
            self.assertEqual(exports(work / "bare"), exports(library))
            self.assertNotIn(".debug_info", run("readelf", "--sections", work / "bare"))
            addresses = re.findall(r"^(\w+) T ", run("nm", "--dynamic", library), re.M)
            self.assertIn("src/capi/", run("addr2line", "-i", "-e", "bare", *addresses, cwd=work))

        self.each(check)

    def test_libibcommon_carries_no_rust_runtime(self):
        row = run("size", builds.installed(ROOT) / "lib/libibcommon.so").splitlines()[1]
        self.assertLess(int(row.split()[0]), 20_000)
