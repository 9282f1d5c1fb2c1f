"""examples/counters.rs and rust_*.rs, built outside the tree on the crate's git URL."""

import os
import re
import shutil

import pytest

from ..harness import mock, process, subnets
from ..harness.fabric import SMALL_TREE
from ..harness.model import Model
from ..harness.subnets import Fault
from ..harness.workspace import CTESTS, ROOT, TARGET, locked, output, scratch
from .extensions import ERRORS, assert_between, perfquery

SOURCES = (ROOT / "examples/counters.rs", *sorted(CTESTS.glob("tests/rust_*.rs")))
MANIFEST = """\
[package]
name = "outside"
edition = "2024"
version = "0.0.0"

[dependencies]
libibmad-rs = {{ git = "{url}" }}

[profile.dev]
debug = false
"""
# The same files then give the same commit, which cargo need not build again.
GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "PATH": os.environ["PATH"]} | {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "test", "EMAIL": "test@invalid", "DATE": "@0 +0000"}.items()
}
LINE = re.compile(r'^(0x[0-9a-f]{16}) "(.*)" port (\d+): (.*)$', re.M)


def publish(repository):
    """A repository of the working tree, so that what is not yet committed is tested too."""
    shutil.rmtree(repository, ignore_errors=True)
    for folder in "src", "tools":
        shutil.copytree(ROOT / folder, repository / folder)
    shutil.copy(ROOT / "Cargo.toml", repository)
    for words in ["init"], ["add", "."], ["commit", "--message=The working tree"]:
        output("git", *words, cwd=repository, env=GIT)
    return repository.as_uri()


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    crate, home, built = tmp_path_factory.mktemp("outside"), TARGET / "outside", scratch()
    (crate / "src/bin").mkdir(parents=True)
    for source in SOURCES:
        shutil.copy(source, crate / "src/bin")
    shutil.copy(ROOT / "Cargo.lock", crate)
    with locked(home):
        (crate / "Cargo.toml").write_text(MANIFEST.format(url=publish(home / "repository")))
        output(os.environ.get("CARGO", "cargo"), "build", f"--target-dir={home}", cwd=crate)
        for source in SOURCES:
            shutil.copy(home / "debug" / source.stem, built)
    return built


def three_leaves():
    return subnets.fat_tree(leaves=3, hosts=10, spines=2, ports=12)


def listed(ran):
    """What the example says of each (description, port)."""
    found = {(name, int(port)): text for _, name, port, text in LINE.findall(ran.stdout)}
    assert (ran.status, len(found)) == (0, ran.stdout.count("\n")), ran.stderr
    return found


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_no_c_symbol_or_library(programs, source):
    symbols = output("nm", "--just-symbols", programs / source.stem).split()
    assert "main" in symbols
    assert not [name for name in symbols if re.match(r"(umad|mad|madrpc|ibnd)_|ibdebug", name)]
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", output("readelf", "-d", programs / source.stem))
    assert needed
    assert not [name for name in needed if name.startswith("libib")]


def test_the_example_on_ibsim(programs, fabric):
    fabric.preset_counters()
    data = {"xmit_bytes": "PortXmitData", "rcv_bytes": "PortRcvData"}
    ports = {("leaf2", 1): "102 1", ("leaf2", 2): "102 2", ("host7", 1): "207 1"}
    before = {port: perfquery(fabric, data, f"-x {line}") for port, line in ports.items()}
    found = listed(fabric.run([programs / "counters"], timeout=60))
    assert set(found) == {(node.name, port) for node in SMALL_TREE.nodes() for port in node.links}
    for port, line in ports.items():
        got = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", found[port])}
        assert_between(before[port], got, perfquery(fabric, data, f"-x {line}"))
        errors = {name: n for name, n in perfquery(fabric, ERRORS, line).items() if n}
        assert {name: n for name, n in got.items() if name not in data} == errors


def test_the_example_on_the_modelled_subnet(programs):
    subnet = three_leaves()
    stuck, refusing, unaddressed, odd = subnet.named("host")[:4]
    stuck.fault, refusing.fault = Fault.SATURATED, Fault.REFUSES
    stuck.value = refusing.value = 0x12
    unaddressed.lid, odd.description = 0, b'two\nlines "\x1b[2J'
    found = listed(Model(subnet).run([programs / "counters"]))
    octets = 4 * ((1 << 40) + 41_036)
    assert len(found) == sum(len(node.peers) for node in subnet.nodes)
    assert found["leaf0-2", 9] == f"xmit_bytes={octets} rcv_bytes={octets + 4} symbol_errors=7"
    assert " symbol_errors=65535+ " in found[stuck.description.decode(), 1]
    assert "unsupported" in found[refusing.description.decode(), 1]
    assert found[unaddressed.description.decode(), 1] == "it has no LID"
    assert (r"two\nlines \"\u{1b}[2J", 1) in found


def run_case(programs, case, host="single", settings="latency=200 reorder=300", **variables):
    """None of our C libraries is within the program's reach."""
    env = {
        "LD_PRELOAD": process.preload(mock.library()),
        "MOCK_HCA_ROOT": str(mock.shared_host(host)),
        "MOCK_HCA": settings,
    }
    folder = scratch()
    if host == "single":
        (folder / "subnet").write_text(three_leaves().text())
        env["MOCK_HCA_SUBNET"] = "subnet"
    ran = process.run([programs / "rust_api", case], env | variables, folder, 60)
    assert (ran.status, ran.stderr) == (0, "")
    return ran.stdout


@pytest.mark.parametrize(
    "case",
    [
        *("get", "get_many", "counters", "threads", "drop_closes", "queue_by_timeout"),
        *("queue_cancel", "cache_files", "request_errors"),
    ],
)
def test_the_api_on_the_modelled_subnet(programs, case):
    assert run_case(programs, case) == ""


@pytest.mark.parametrize(
    ("case", "host", "settings"),
    [
        ("adapters", "mlx4", ""),
        ("host_errors", "mlx5", ""),
        ("planes", "xdr", "smi_only=1 latency=200"),
        ("tables", "single", "records=500"),
    ],
)
def test_the_api_on_mock_hosts(programs, case, host, settings):
    assert run_case(programs, case, host, settings) == ""


def test_what_a_set_sends(programs):
    log = run_case(programs, "set", MOCK_HCA_LOG="-", MOCK_HCA="show_tid=1")
    smp, pma = map(bytes.fromhex, re.findall(r" sends .* (\w+)$", log, re.M))
    assert (smp[3], smp[16:32].hex()) == (2, "00150000000000010102030405060708")
    assert smp[80:82].hex() == "abcd"
    assert (pma[3], pma[17], pma[64:68].hex()) == (2, 0x12, "00091234")


def test_the_tables_of_opensm(programs, fabric):
    ran = fabric.run([programs / "rust_api", "tables_of_opensm"], "host3", 60)
    assert (ran.status, ran.stderr) == (0, "")


def test_attributes_agree_with_the_records_of_opensm(programs, fabric):
    fabric.preset_counters()
    ran = fabric.run([programs / "rust_attributes"], "host3", 60)
    assert (ran.status, ran.stderr) == (0, "")
