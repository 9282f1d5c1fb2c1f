"""`make rpm`. Debian's rpm installs the result beside Debian's own libraries."""

import unittest

from . import builds
from .chroot import debian_13


class Packages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        dist = builds.release("rpm")
        (cls.runtime,) = (p for p in dist.glob("libibmad-rs-[0-9]*.rpm") if ".src." not in p.name)
        (cls.devel,) = dist.glob("libibmad-rs-devel-*.rpm")

    def test_no_file_has_a_path_of_rdma_core(self):
        paths = builds.run("rpm", "--query", "--list", "--package", self.runtime, self.devel)
        self.assertIn("/usr/include/libibmad-rs/infiniband/mad.h\n", paths)
        self.assertIn("/crate-licenses/nix/LICENSE\n", paths)
        shared = [path for path in paths.split() if "libibmad-rs" not in path]
        elsewhere = r"^/usr/(lib/\.build-id|share/man/man[37]/(?!umad_))"
        for path in shared:
            self.assertRegex(path, elsewhere)

    def test_install_and_erase(self):
        chroot = debian_13()
        chroot.apt("install rpm")
        stock = chroot.perfquery()
        work = chroot.folder(self.runtime, self.devel, builds.CONSUMER / "consumer.c")
        chroot.run("rpm --install --nodeps *.rpm", work)
        try:
            ours = chroot.perfquery()
            said = chroot.run(
                "export PKG_CONFIG_PATH=$(cat /etc/ld.so.conf.d/libibmad-rs-*.conf)/pkgconfig\n"
                "cc consumer.c $(pkg-config --cflags --libs libibcommon); ./a.out",
                work,
            )
        finally:
            chroot.run("rpm --erase libibmad-rs libibmad-rs-devel")
        self.assertRegex(" ".join(ours), r"/libibmad-rs/libibmad\.\S+ \S+/libibmad-rs/libibumad\.")
        self.assertEqual(said, builds.CONSUMER_OUTPUT)
        self.assertEqual(chroot.perfquery(), stock)
