"""The reference: a private copy of rdma-core 65, with its known errors corrected."""

from __future__ import annotations

import shutil
import struct
from pathlib import Path

from . import conda
from .options import OPTIONS, SONAMES
from .workspace import TARGET, SetupError, once, scratch

VERSION = "65.0"
# The last release that conda-forge has from before ibnd_node_t changed.
OLD_VERSION = "28.9"

# rdma-core reads these 16-bit fields from the wrong half of their word (QP1Dropped shows
# VL15Dropped). Each maps to its true first bit. The copy is corrected, so that no comparison
# with it can demand the wrong value.
ERRATA = {
    "QP1Dropped": 160,
    "HDRFECModeSupported": 112,
    "HDRFECModeEnabled": 128,
    "NDRFECModeSupported": 144,
    "NDRFECModeEnabled": 160,
}


@once
def reference() -> Path:
    """A prefix with lib/, include/ and sbin/."""
    return corrected_copy(OPTIONS.reference.resolve() if OPTIONS.reference else from_conda(VERSION))


def corrected_copy(source: Path) -> Path:
    prefix = scratch()
    for folder in "lib", "include":
        (prefix / folder).mkdir()
    for soname in SONAMES:
        found = [*source.glob(f"lib*/{soname}"), *source.glob(f"lib/*-linux-*/{soname}")]
        if not found:
            raise SetupError(f"{source} has no {soname}, so it is no prefix of rdma-core {VERSION}")
        shutil.copyfile(found[0], prefix / "lib" / soname)
        (prefix / "lib" / soname).with_suffix("").symlink_to(soname)
    for folder in "include/infiniband", "sbin":
        (prefix / folder).symlink_to(source / folder)
    _apply_errata(prefix / "lib/libibmad.so.5")
    return prefix


def _apply_errata(library: Path) -> None:
    """Correct rows of the library's ib_field_t table: offset, width, label."""
    image = library.read_bytes()
    for label, bit in ERRATA.items():
        wrong, right = (
            struct.pack("=ii", offset, 16) + label.encode() + b"\0" for offset in (bit, bit ^ 16)
        )
        image = image.replace(wrong, right)
    library.write_bytes(image)


def from_conda(version: str) -> Path:
    """The prefix of conda-forge's build of an rdma-core release."""
    return conda.install(
        TARGET / f"reference/rdma-core-{version}",
        f"rdma-core={version}",
        advice=f", or for {VERSION} name a prefix that has it: REFERENCE=DIR",
    )
