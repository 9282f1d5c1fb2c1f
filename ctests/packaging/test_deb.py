"""`make deb`, with this machine's Rust and the vendored crates."""

import unittest

from . import builds, swap


class Packages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.packages = sorted(builds.release("deb").glob("*.deb"))

    def package(self, name):
        (found,) = (path for path in self.packages if path.name.startswith(f"{name}_"))
        return found

    def test_runtime_packages_have_multiarch_paths_symbols_and_debug_files(self):
        multiarch = builds.run("dpkg-architecture", "--query", "DEB_HOST_MULTIARCH").strip()
        names = "libibumad3-rs", "libibmad5-rs", "libibcommon1"
        for name, soname in zip(names, builds.SONAMES.values(), strict=True):
            with self.subTest(name):
                contents = builds.run("dpkg-deb", "--contents", self.package(name))
                self.assertIn(f"./usr/lib/{multiarch}/{soname} ->", contents)
                symbols = builds.run("dpkg-deb", "--info", self.package(name), "symbols")
                self.assertIn(f"{soname} {name} #MINVER#", symbols)
                debug = builds.run("dpkg-deb", "--contents", self.package(f"{name}-dbgsym"))
                self.assertRegex(debug, r"/\.build-id/../\w+\.debug")

    def test_lintian(self):
        swap.check_lintian(self.packages)

    def test_swap_in_and_back(self):
        swap.check_swap(self, [path for path in self.packages if "-dbgsym" not in path.name])
