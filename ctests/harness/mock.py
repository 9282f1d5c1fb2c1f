"""Runs programs on a mock host. ctests/mock/mock_hca.h lists what its fabric can be told to do.

mock.run([program], "mlx5", MOCK_HCA="dead=9")
mock.run_stock("perfquery 9 1", "single", stderr="terminal")
"""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from . import process
from .compiler import WARNINGS
from .hosts import HOSTS, build_host
from .options import product
from .process import Command, Outcome, Stderr
from .stock import INFINIBAND
from .workspace import CTESTS, once, output, scratch


@once
def library() -> Path:
    file = scratch() / "mock_hca.so"
    sources = sorted((CTESTS / "mock").glob("*.c"))
    # Link-time optimisation keeps the mock's own cost out of the benchmarks.
    flags = ("-O2", "-g", "-flto", "-shared", "-fPIC", *WARNINGS)
    output("cc", *flags, "-o", file, *sources, "-ldl", "-pthread")
    return file


def private_host(name: str) -> Path:
    """The root of a new copy of a host, which the caller may change."""
    return build_host(scratch(), HOSTS[name])


shared_host = once(private_host)


def environment(host: str | Path, prefix: Path) -> dict[str, str]:
    if isinstance(host, str):
        host = private_host(host) if host == "live" else shared_host(host)
    return {
        "PATH": os.defpath,
        "LD_LIBRARY_PATH": str(prefix / "lib"),
        "LD_PRELOAD": process.preload(library()),
        "MOCK_HCA_ROOT": str(host),
    }


def run(
    command: Command, host: str | Path = "single", stderr: Stderr = "file", **variables: str
) -> Outcome:
    """Run a program on our libraries. `host` is a name in HOSTS, or a private_host()."""
    return process.run(command, environment(host, product()) | variables, None, 120, stderr)


def run_stock(
    line: str, host: str | Path = "single", stderr: Stderr = "file", **variables: str
) -> Outcome:
    """The same for a command line of infiniband-diags."""
    name, *arguments = shlex.split(line)
    variables = {"LD_LIBRARY_PATH": INFINIBAND.library_path(product() / "lib"), **variables}
    return run([INFINIBAND.program(name), *arguments], host, stderr, **variables)
