"""What the command line chose. Under plain `python3 -m unittest` the defaults hold."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from .workspace import TARGET, SetupError

SONAMES = ("libibumad.so.3", "libibmad.so.5")


@dataclass
class Options:
    prefix: Path = TARGET / "stage"
    reference: Path | None = None
    match: str = ""
    show: bool = False


OPTIONS = Options()


def product() -> Path:
    """The installed prefix under test."""
    prefix = OPTIONS.prefix.resolve()
    for soname in SONAMES:
        if not (prefix / "lib" / soname).exists():
            raise SetupError(f"{prefix}/lib/{soname} is missing: run `make stage`")
    return prefix


def selected(case: str) -> bool:
    return bool(re.search(OPTIONS.match, case))
