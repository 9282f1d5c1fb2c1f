"""What the command line chose."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from .workspace import TARGET, SetupError

SONAMES = ("libibumad.so.3", "libibmad.so.5", "libibnetdisc.so.5")


@dataclass
class Options:
    prefix: Path = TARGET / "stage"
    reference: Path | None = None
    show: bool = False


OPTIONS = Options()


def product() -> Path:
    """The installed prefix under test."""
    prefix = OPTIONS.prefix.resolve()
    for soname in SONAMES:
        if not (prefix / "lib" / soname).exists():
            raise SetupError(f"{prefix}/lib/{soname} is missing: run `make stage`")
    return prefix
