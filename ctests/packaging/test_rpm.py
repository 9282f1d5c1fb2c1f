"""`make rpm`. Debian's rpm installs the result beside Debian's own libraries."""

import re
from pathlib import Path

import pytest

from . import builds
from .chroot import THE_SAME


@pytest.fixture(scope="module")
def packages():
    """The libraries' package, and the one for development."""
    dist = builds.release("rpm")
    (runtime,) = (p for p in dist.glob("libibmad-rs-[0-9]*.rpm") if ".src." not in p.name)
    (devel,) = dist.glob("libibmad-rs-devel-*.rpm")
    return runtime, devel


def test_no_file_has_a_path_of_rdma_core(packages):
    paths = builds.run("rpm", "--query", "--list", "--package", *packages)
    assert "/usr/include/libibmad-rs/infiniband/mad.h\n" in paths
    assert "/crate-licenses/nix/LICENSE\n" in paths
    shared = [path for path in paths.split() if "libibmad-rs" not in path]
    elsewhere = r"^/usr/(bin/ibmad-compare|lib/\.build-id|share/man/man[137]/(?!umad_|ibnd_))"
    for path in shared:
        assert re.search(elsewhere, path)


def test_install_and_erase(chroot, packages):
    chroot.apt("install rpm python3")
    stock = chroot.stock_tools()
    work = chroot.folder(*packages, builds.CONSUMER / "consumer.c")
    chroot.run("rpm --install --nodeps *.rpm", work)
    try:
        ours = chroot.stock_tools()
        refusal = chroot.compare("ibmad-compare")
        advice = re.search(r"already the system's.* (--system /\S+)\n2\n$", refusal)
        assert advice, refusal
        assert chroot.compare(f"ibmad-compare {advice[1]}").endswith(THE_SAME)
        said = chroot.run(
            "export PKG_CONFIG_PATH=$(cat /etc/ld.so.conf.d/libibmad-rs-*.conf)/pkgconfig\n"
            f"cc consumer.c $(pkg-config --cflags --libs {builds.CONSUMER_MODULES}); ./a.out",
            work,
        )
    finally:
        chroot.run("rpm --erase libibmad-rs libibmad-rs-devel")
    assert [Path(file).parent.name for file in ours] == ["libibmad-rs"] * 3
    assert said == builds.CONSUMER_OUTPUT
    assert chroot.stock_tools() == stock
