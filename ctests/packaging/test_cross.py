"""A build for arm64 by Rust 1.85, with the crates of Cargo.lock and a packager's flags."""

import unittest

from . import builds
from .chroot import debian_13

CC = "aarch64-linux-gnu-gcc"
BUILD_ID = "0123456789abcdef"


class Cross(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.chroot = debian_13()
        cls.chroot.run("dpkg --add-architecture arm64")
        cls.chroot.apt("update")
        cls.chroot.apt(
            "install cargo rustc libstd-rust-dev:arm64 gcc-aarch64-linux-gnu "
            "libc6-dev-arm64-cross qemu-user"
        )
        cls.source = cls.chroot.source(*builds.tarballs())
        cls.lib = cls.source / "prefix/lib"
        cls.chroot.run(
            f"export RUSTFLAGS=--remap-path-prefix=$PWD=/chosen/by/rustflags CC={CC} "
            f"LDFLAGS=-Wl,--build-id=0x{BUILD_ID} RUST_TARGET=aarch64-unknown-linux-gnu\n"
            "unshare --net make -j$(nproc) check-abi install PREFIX=$PWD/prefix",
            cls.source,
        )

    def test_the_variables_take_effect(self):
        for soname in builds.SONAMES.values():
            with self.subTest(soname):
                facts = builds.run("readelf", "--file-header", "--notes", self.lib / soname)
                self.assertIn("AArch64", facts)
                self.assertIn(f"Build ID: {BUILD_ID}", facts)
                image = (self.lib / soname).read_bytes()
                self.assertTrue(b"/chosen/by/rustflags" in image)
                self.assertTrue(b"rustc version 1.85." in image)

    def test_programs_run(self):
        for link, option in ("", ""), ("-static", "--static"):
            with self.subTest(link):
                said = self.chroot.run(
                    "export PKG_CONFIG_LIBDIR=prefix/lib/pkgconfig LD_LIBRARY_PATH=prefix/lib\n"
                    f"{CC} {link} ctests/packaging/consumer/consumer.c "
                    f"$(pkg-config {option} --cflags --libs libibcommon)\n"
                    "qemu-aarch64 ./a.out",
                    self.source,
                )
                self.assertEqual(said, builds.CONSUMER_OUTPUT)
