"""`make deb`, with this machine's Rust and the vendored crates."""

import re

import pytest

from ..harness.workspace import ROOT
from . import builds
from .chroot import STOCK, STOCK_DEVELOPMENT, THE_SAME, dependents

RUNTIME = {
    "umad": "libibumad3-rs",
    "mad": "libibmad5-rs",
    "netdisc": "libibnetdisc5-rs",
    "common": "libibcommon1",
}
REPLACEMENTS = sorted(name for name in RUNTIME.values() if name.endswith("-rs"))
LAST_RELEASE, LAST_VERSION = "801a8c1", "1.1.0-1"


@pytest.fixture(scope="module")
def dist():
    """The folder with the packages. test_oldest.py and test_rpm.py let their builds run tests."""
    return builds.release("deb", DEB_BUILD_OPTIONS="nocheck")


def package(dist, name):
    (found,) = dist.glob(f"{name}_*.deb")
    return found


def installable(dist):
    return [path for path in dist.glob("*.deb") if "-dbgsym" not in path.name]


@pytest.mark.parametrize("library", RUNTIME)
def test_multiarch_paths_symbols_and_debug_files(dist, library):
    name, soname = RUNTIME[library], builds.SONAMES[library]
    multiarch = builds.run("dpkg-architecture", "--query", "DEB_HOST_MULTIARCH").strip()
    contents = builds.run("dpkg-deb", "--contents", package(dist, name))
    folder = f"{multiarch}/libibmad-rs" if library == "netdisc" else multiarch
    assert f"./usr/lib/{folder}/{soname} ->" in contents
    symbols = builds.run("dpkg-deb", "--info", package(dist, name), "symbols")
    assert f"{soname} {name} #MINVER#" in symbols
    debug = builds.run("dpkg-deb", "--contents", package(dist, f"{name}-dbgsym"))
    assert re.search(r"/\.build-id/../\w+\.debug", debug)


def test_lintian(dist, chroot):
    chroot.apt("install lintian")
    # The first upload to Debian itself would close a bug report that announces it.
    options = "--allow-root --fail-on error,warning --suppress-tags initial-upload-closes-no-bugs"
    said = chroot.run(f"lintian {options} *.deb", chroot.folder(*dist.glob("*.deb")))
    assert not re.search("^[EW]: ", said, re.M)


@pytest.fixture
def swapped(dist, chroot):
    """The chroot with our packages in place of Debian's, which come back afterwards."""
    stock = " ".join(STOCK + STOCK_DEVELOPMENT)
    chroot.apt(f"install {stock}")
    assert chroot.owners(chroot.stock_tools()) == STOCK
    chroot.apt("install ./*.deb", chroot.folder(*installable(dist)))
    yield chroot
    chroot.apt(f"install {stock}")
    assert chroot.owners(chroot.stock_tools()) == STOCK
    chroot.apt("purge '~nlibibcommon' '~nlibibnetdisc5-rs'")


def test_stock_tools_and_new_programs_use_ours(swapped):
    assert swapped.owners(swapped.stock_tools()) == REPLACEMENTS

    work = swapped.folder(builds.CONSUMER / "consumer.c")
    for link in "", "-static":
        flags = f"$(pkg-config {link and '--static'} --cflags --libs {builds.CONSUMER_MODULES})"
        assert swapped.run(f"cc {link} consumer.c {flags}; ./a.out", work) == builds.CONSUMER_OUTPUT

    pages = {
        "mad_rpc": "libibmad-rs-dev",
        "umad_send": "libibumad-rs-dev",
        "ibnd_discover_fabric": "libibnetdisc-rs-dev",
    }
    for name, owner in pages.items():
        page = f"/usr/share/man/man3/{name}.3.gz"
        swapped.run(f"gzip --test --force {page}")
        assert swapped.owners([page]) == [owner]


def unpack(chroot, folder):
    """The tree of all the packages in a folder, by its path inside."""
    chroot.run("for file in *.deb; do dpkg-deb -x $file tree; done", folder)
    return chroot.inside(folder / "tree")


def test_ibmad_compare_runs_before_anything_is_installed(dist, chroot):
    chroot.apt("install python3")
    tree = unpack(chroot, chroot.folder(*installable(dist)))
    said = chroot.compare(f"{tree}/usr/bin/ibmad-compare")
    assert said.endswith(THE_SAME) and said.count(f"  {tree}/usr/lib/") == 3, said


def test_ibmad_compare_asks_for_debian_s_libraries_once_they_are_replaced(swapped):
    assert re.search(r"already the system's.*\n2\n$", swapped.compare("ibmad-compare"))
    downloads = swapped.folder()
    swapped.apt(f"download {' '.join(STOCK)}", downloads)
    said = swapped.compare(f"ibmad-compare --system {unpack(swapped, downloads)}")
    assert said.endswith(THE_SAME), said
    assert swapped.owners(["/usr/share/man/man1/ibmad-compare.1.gz"]) == ["ibmad-compare"]


@pytest.fixture(scope="module")
def last_dist():
    """The last release's packages. They are not optimised, which takes most of a build's time."""
    source = builds.folder() / "source"
    builds.run("git", "clone", "--quiet", "--no-checkout", ROOT, source)
    builds.run("git", "checkout", "--quiet", LAST_RELEASE, cwd=source)
    profile = {"OPT_LEVEL": "0", "LTO": "off", "DEBUG": "false"}
    variables = {f"CARGO_PROFILE_RELEASE_{name}": value for name, value in profile.items()}
    return builds.release("deb", source, DEB_BUILD_OPTIONS="nocheck nostrip", **variables)


def test_an_upgrade_from_the_last_release_and_the_way_back(dist, last_dist, chroot):
    def versions():
        query = f"dpkg-query --show --showformat '${{Version}} ' {' '.join(REPLACEMENTS)}"
        return set(chroot.run(query).split())

    chroot.apt("install ./*.deb", chroot.folder(*installable(last_dist)))
    try:
        assert (chroot.owners(chroot.stock_tools()), versions()) == (REPLACEMENTS, {LAST_VERSION})
        work = chroot.folder(builds.CONSUMER / "consumer.c")
        chroot.run(f"cc consumer.c $(pkg-config --cflags --libs {builds.CONSUMER_MODULES})", work)

        chroot.apt("install ./*.deb", chroot.folder(*installable(dist)))
        assert chroot.owners(chroot.stock_tools()) == REPLACEMENTS
        assert LAST_VERSION not in versions()
        assert chroot.run("./a.out", work) == builds.CONSUMER_OUTPUT

        # The docs warn of this: it is not the way back.
        plan = chroot.apt(f"--simulate remove {' '.join(REPLACEMENTS)}")
        assert re.search(r"^Remv infiniband-diags ", plan, re.M)

        chroot.apt("remove libibnetdisc5-rs")
        mixed = ["libibmad5-rs", "libibnetdisc5t64", "libibumad3-rs"]
        assert chroot.owners(chroot.stock_tools()) == mixed
    finally:
        chroot.apt("install libibumad3 libibmad5")
    assert chroot.owners(chroot.stock_tools()) == STOCK
    chroot.apt("purge '~nlibibcommon' '~nlibibnetdisc5-rs'")
    assert chroot.owners(chroot.stock_tools()) == STOCK
    assert chroot.run("find /etc /usr -name '*libibmad-rs*' -o -name 'ibmad-compare*'") == ""


def test_every_dependent_still_installs(swapped):
    users = dependents(swapped.run(f"apt-cache rdepends {' '.join(STOCK)}"))
    assert "mstflint" in users
    plan = swapped.apt(f"--simulate install opensm {' '.join(users)}")
    assert not re.search(r"^(Remv|Inst libibu?mad)", plan, re.M)


def test_autopkgtest(swapped, tarballs):
    swapped.apt("install autopkgtest")
    source = swapped.source(tarballs[0])
    said = swapped.run(
        "cp -R packaging/debian .; autopkgtest --no-built-binaries . -- null 2>&1", source
    )
    assert re.search(r"^stock-tools +PASS$", said, re.M)
