"""Runs the Rust tests, the layout comparisons and driver.c on other architectures."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from ..harness.compiler import WARNINGS
from ..harness.workspace import ROOT, SetupError
from . import layouts
from .crate import Crate
from .toolchain import ARCHITECTURES, Architecture


def agree(title: str, first: layouts.Facts, second: layouts.Facts) -> bool:
    different = [name for name in first | second if first.get(name) != second.get(name)]
    for name in different:
        print(f"{title}: {name}: {first.get(name)} and {second.get(name)}")
    print(f"{title}: {len(first)} measures, {len(different)} differ")
    return bool(first) and not different


def rust_tests_pass(crate: Crate, source: Path) -> bool:
    command = [*crate.machine.emulator(), str(crate.build_rust(source, "--test")), "--quiet"]
    return subprocess.run(command, check=False).returncode == 0


def passes(machine: Architecture) -> bool:
    crate = Crate(machine)
    tests = [ROOT / "src/lib.rs", *ROOT.glob("tests/*.rs"), *ROOT.glob("tests/*/main.rs")]
    verdicts = [
        *(rust_tests_pass(crate, source) for source in tests),
        agree("Rust and our headers", *layouts.rust_and_headers(crate)),
        agree("Our headers and Debian's", *layouts.headers_and_debian(machine)),
    ]
    driver = machine.build_c(
        ROOT / "ctests/cross/driver.c", *WARNINGS, f"-I{ROOT}/include", crate.archive
    )
    print(machine.run(driver), end="", flush=True)
    return all(verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architectures", nargs="+", choices=ARCHITECTURES)
    failed = []
    for name in parser.parse_args().architectures:
        print(f"--- {name}", flush=True)
        try:
            if not passes(ARCHITECTURES[name]):
                failed.append(name)
        except SetupError as error:
            print(error)
            failed.append(name)
    if failed:
        sys.exit(f"FAILED on {' and '.join(failed)}")


if __name__ == "__main__":
    main()
