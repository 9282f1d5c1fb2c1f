"""What any build of the Debian packages must pass."""

from __future__ import annotations

import re
import unittest
from pathlib import Path

from . import builds
from .chroot import debian_13

STOCK = ["libibmad5", "libibumad3"]
STOCK_DEVELOPMENT = ["libibmad-dev", "libibumad-dev"]


def dependents(listing: str) -> list[str]:
    """The packages in the output of `apt-cache rdepends`, but for those that ours replace."""
    names = set(re.findall(r"^ [ |]([^\s:]+)", listing, re.M))
    return sorted(name for name in names if not re.match("libibu?mad", name))


def check_lintian(packages: list[Path]) -> None:
    chroot = debian_13()
    chroot.apt("install lintian")
    # The first upload to Debian itself would close a bug report that announces it.
    options = "--allow-root --fail-on error,warning --suppress-tags initial-upload-closes-no-bugs"
    chroot.run(f"lintian {options} *.deb", chroot.folder(*packages))


def check_swap(test: unittest.TestCase, packages: list[Path]) -> None:
    chroot = debian_13()
    stock = " ".join(STOCK + STOCK_DEVELOPMENT)
    chroot.apt(f"install {stock}")
    test.assertEqual(chroot.owners(chroot.perfquery()), STOCK)

    work = chroot.folder(*packages, builds.CONSUMER / "consumer.c")
    chroot.apt("install ./*.deb", work)
    test.assertEqual(chroot.owners(chroot.perfquery()), ["libibmad5-rs", "libibumad3-rs"])
    for link in "", "-static":
        flags = f"$(pkg-config {link and '--static'} --cflags --libs libibcommon)"
        said = chroot.run(f"cc {link} consumer.c {flags}; ./a.out", work)
        test.assertEqual(said, builds.CONSUMER_OUTPUT)
    pages = [f"/usr/share/man/man3/{name}.3.gz" for name in ("mad_rpc", "umad_send")]
    chroot.run(f"gzip --test --force {' '.join(pages)}")
    test.assertEqual(chroot.owners(pages), ["libibmad-rs-dev", "libibumad-rs-dev"])

    users = dependents(chroot.run(f"apt-cache rdepends {' '.join(STOCK)}"))
    test.assertIn("mstflint", users)
    plan = chroot.apt(f"--simulate install opensm {' '.join(users)}")
    test.assertNotRegex(plan, r"(?m)^(Remv|Inst libibu?mad)")

    chroot.apt(f"install {stock}")
    test.assertEqual(chroot.owners(chroot.perfquery()), STOCK)
    chroot.apt("purge '~nlibibcommon'")
