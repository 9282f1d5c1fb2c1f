"""libibmad and libibumad, built with ThreadSanitizer."""

from __future__ import annotations

import os
import platform
from pathlib import Path

from ..harness import conda
from ..harness.workspace import ROOT, TARGET, once, output, scratch

# The standard library's locks must be instrumented too, which takes a compiler with its source.
RUST = "1.93.1"
HOST = f"{platform.machine()}-unknown-linux-gnu"
HOME = TARGET / "sanitizer"


def _toolchain() -> Path:
    packages = (f"{name}={RUST}" for name in ("rust", "rust-src", f"rust-std-{HOST}"))
    return conda.install(HOME / f"rust-{RUST}", *packages, "libgcc", "libzlib", alone=True)


def _archive(toolchain: Path) -> Path:
    settings = {
        "RUSTC": str(toolchain / "bin/rustc"),
        # Sanitizers are an unstable option.
        "RUSTC_BOOTSTRAP": "1",
        "RUSTFLAGS": "-Zsanitizer=thread -Cforce-unwind-tables",
        "CARGO_PROFILE_DEV_PANIC": "abort",
        "CARGO_PROFILE_DEV_DEBUG": "line-tables-only",
    }
    output(
        *(toolchain / "bin/cargo", "rustc", "--locked", "--lib", "--crate-type=staticlib"),
        *("--features=umad,mad", "-Zbuild-std=std,panic_abort", f"--target={HOST}"),
        *(f"--target-dir={HOME}", "--", "--cfg=c_library"),
        cwd=ROOT,
        env=os.environ | settings,
    )
    return HOME / HOST / "debug/libibmad.a"


@once
def sanitized() -> Path:
    """A prefix whose libraries are linker scripts, since the sanitizer must be in the program."""
    toolchain, prefix = _toolchain(), scratch()
    (prefix / "include").symlink_to(ROOT / "include")
    (lib := prefix / "lib").mkdir()
    runtime = toolchain / f"lib/rustlib/{HOST}/lib/librustc-stable_rt.tsan.a"
    output("ld", "-r", "--whole-archive", runtime, "-o", lib / "runtime.o")
    (lib / "libibmad.so").write_text(f'INPUT("{lib}/runtime.o" "{_archive(toolchain)}" -lm)\n')
    (lib / "libibumad.so").write_text("/* Part of libibmad. */\n")
    return prefix
