"""Compilers and an emulator for another architecture, unpacked from Debian 12's packages."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from ..harness import debian
from ..harness.workspace import output, scratch

# The oldest supported Rust, and the only one that Debian 12 builds for every architecture.
RUST = "1.85"
GCC = "12"


@dataclass(frozen=True)
class Architecture:
    gnu: str
    debian: str

    @property
    def rust_target(self) -> str:
        return f"{self.gnu}-unknown-linux-gnu"

    @property
    def triplet(self) -> str:
        return f"{self.gnu}-linux-gnu"

    def unpack(self, *packages: str) -> Path:
        """A tree of this architecture's own packages, without their dependencies."""
        return debian.unpack(*packages, architecture=self.debian, alone=True)

    def rust_sysroot(self) -> Path:
        return self.unpack(f"libstd-rust-web-{RUST}", f"libstd-rust-web-dev={RUST}*") / "usr"

    def gcc_root(self) -> Path:
        # Each part is named, because a dependency that the machine has would be left out.
        programs = (f"gcc-{GCC}", f"cpp-{GCC}", "binutils")
        libraries = ("libc6", "libc6-dev", "linux-libc-dev", "libgcc-s1", f"libgcc-{GCC}-dev")
        return debian.unpack(
            *(f"{name}-{self.triplet}" for name in programs),
            *(f"{name}-{self.debian}-cross" for name in libraries),
        )

    def compiler(self) -> list[str]:
        root = self.gcc_root()
        return [f"{root}/usr/bin/{self.triplet}-gcc-{GCC}", f"--sysroot={root}"]

    def emulator(self) -> list[str]:
        qemu = debian.unpack("qemu-user-static", alone=True) / f"usr/bin/qemu-{self.debian}-static"
        libraries = self.gcc_root() / "usr" / self.triplet
        return [str(qemu), "-L", str(libraries), "-E", f"LD_LIBRARY_PATH={libraries}/lib"]

    def rust_flags(self) -> list[str]:
        compiler, sysroot = self.compiler()
        linking = [f"-Clinker={compiler}", f"-Clink-arg={sysroot}"]
        return [f"--sysroot={self.rust_sysroot()}", *linking]

    def rustc(self) -> list[str]:
        return [f"{rustc_root()}/usr/bin/rustc", f"--target={self.rust_target}", *self.rust_flags()]

    def environment(self) -> dict[str, str]:
        """What the compilers need, and what makes cargo build for this architecture."""
        roots = (rustc_root(), debian.unpack("libllvm19"), self.gcc_root())
        folders = [folder for root in roots for folder in debian.library_folders(root)]
        return os.environ | {
            "LD_LIBRARY_PATH": ":".join(map(str, folders)),
            "RUSTC": self.rustc()[0],
            "CARGO_BUILD_TARGET": self.rust_target,
            "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(self.rust_flags()),
            "CARGO_PROFILE_DEV_DEBUG": "false",
        }

    def build_c(self, source: Path, *arguments: str | Path) -> Path:
        program = scratch() / source.stem
        output(*self.compiler(), "-o", program, source, *arguments, env=self.environment())
        return program

    def run(self, program: Path) -> str:
        """The stdout of a program that must succeed."""
        return output(*self.emulator(), program)


ARCHITECTURES = {
    "s390x": Architecture("s390x", "s390x"),  # Big-endian, 64 bits
    "i686": Architecture("i686", "i386"),  # 32 bits, with 64-bit integers aligned to four bytes
}


def rustc_root() -> Path:
    """Debian's rustc: no other can read Debian's builds of the standard library."""
    versioned = (f"{name}={RUST}*" for name in ("rustc-web", "libstd-rust-web-dev"))
    return debian.unpack(f"libstd-rust-web-{RUST}", *versioned, alone=True)
