"""C and C++ projects outside the checkout build against an installed prefix."""

import shutil
import unittest

from . import builds
from .builds import CONSUMER, CONSUMER_OUTPUT, pkg_config, run


class Consumers:
    def setUp(self):
        self.prefix = builds.installed(self.source())
        self.project = shutil.copytree(CONSUMER, builds.folder() / "project")

    def build(self, command, *arguments):
        search = f"{self.prefix}/lib/pkgconfig"
        run(*command.split(), *arguments, cwd=self.project, PKG_CONFIG_PATH=search)

    def check(self, program, wanted=CONSUMER_OUTPUT):
        self.assertEqual(run(self.project / program, LD_LIBRARY_PATH=f"{self.prefix}/lib"), wanted)

    def flags(self):
        return pkg_config(self.prefix, "--cflags", "--libs", "libibcommon", "libibmad >= 5.5.65.0")

    def test_pkg_config(self):
        self.build("cc consumer.c", *self.flags())
        self.check("a.out")

    def test_cplusplus(self):
        self.build("c++ -Wall -Wextra -Werror -xc++ consumer.c", *self.flags())
        self.check("a.out")

    def test_cmake(self):
        self.build("cmake -S . -B build")
        self.build("cmake --build build")
        self.check("build/consumer")

    def test_meson(self):
        self.build("meson setup build")
        self.build("meson compile -C build")
        self.check("build/consumer")

    def test_dlopen(self):
        self.build("cc loader.c -ldl", *pkg_config(self.prefix, "--cflags", "libibmad"))
        self.check("a.out", "LID 0x1234, class Perf, has mad_last_error\n")

    def test_a_moved_prefix(self):
        self.prefix = shutil.copytree(self.prefix, builds.folder() / "moved", symlinks=True)
        flags = pkg_config(self.prefix, "--define-prefix", "--cflags", "--libs", "libibcommon")
        self.assertIn(f"-L{self.prefix}/lib", flags)
        self.build("cc consumer.c", *flags)
        self.check("a.out")


class FromTheTarball(Consumers, unittest.TestCase):
    source = staticmethod(builds.built_tarball)


class FromAClone(Consumers, unittest.TestCase):
    source = staticmethod(builds.built_clone)
