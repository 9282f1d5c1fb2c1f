"""The packages as Debian 13 would build them: unpatched, with its Rust 1.85 and its crates."""

import shutil
import unittest

from . import builds, swap
from .chroot import debian_13


class Oldest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.chroot = debian_13()
        cls.source = cls.chroot.source(builds.tarballs()[0])
        shutil.copytree(cls.source / "packaging/debian", cls.source / "debian")
        cls.chroot.apt("install cargo rustc")  # Otherwise apt may pick the newer rustc-web.
        cls.chroot.apt("build-dep ./", cls.source)
        cls.chroot.run("unshare --net dpkg-buildpackage --build=binary --no-sign", cls.source)
        cls.packages = [p for p in cls.source.parent.glob("*.deb") if "-dbgsym" not in p.name]

    def test_the_versions_are_the_oldest_that_we_support(self):
        (package,) = (path for path in self.packages if path.name.startswith("libibmad5-rs_"))
        used = builds.run("dpkg-deb", "--field", package, "Static-Built-Using")
        for source in (
            *("rustc (= 1.85.", "rust-libc (= 0.2.169", "rust-nix (= 0.29."),
            *("rust-once-cell (= 1.20.", "rust-parking-lot (= 0.12."),
        ):
            self.assertIn(source, used)

    def test_rust_tests(self):
        said = self.chroot.run(
            "CARGO_HOME=$PWD/debian/cargo-home cargo test --offline --all-features --lib",
            self.source,
        )
        self.assertRegex(said, r"test result: ok\. [1-9]")

    def test_lintian(self):
        swap.check_lintian(self.packages)

    def test_swap_in_and_back(self):
        swap.check_swap(self, self.packages)
