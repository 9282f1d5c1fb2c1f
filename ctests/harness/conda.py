"""Packages from conda-forge, installed under target/."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from .workspace import SetupError, locked, output


def install(prefix: Path, *packages: str, alone: bool = False, advice: str = "") -> Path:
    """Fill `prefix` unless that is done. With `alone`, the dependencies are left out."""
    home, done = prefix.parent, prefix.with_name(f"{prefix.name}.done")
    with locked(home):
        if not done.exists():
            if not shutil.which("micromamba"):
                raise SetupError(
                    f"{packages[0]} comes from conda-forge, and micromamba is not on PATH. "
                    f"Install micromamba{advice}"
                )
            print(f"Fetching {packages[0]} into {home}", file=sys.stderr, flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            output(
                *("micromamba", "create", "--quiet", "--yes", "--root-prefix", home / "mamba"),
                *("--prefix", prefix, "--override-channels", "--channel", "conda-forge"),
                *(["--no-deps"] if alone else []),
                *packages,
            )
            done.touch()
    return prefix
