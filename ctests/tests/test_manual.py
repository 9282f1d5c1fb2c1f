"""The programs of examples/manual, which the manual pages show: each builds, runs and can fail."""

import re

import pytest

from ..harness import compiler, mock, subnets
from ..harness.model import Model
from ..harness.options import product
from ..harness.workspace import ROOT, once

FOLDER = ROOT / "examples/manual"
# What each prints on the host `single`, when given LID 5.
OUTPUTS = {
    "mad_get_field": r"LID 101, prefix 0xfe80000000000000\nLinkState: Active\n",
    "mad_queue_subscribe": r"(subscribed\n)?",
    "mad_rpc_open_port": r"node-17\n",
    "pma_query_batch": "".join(rf"port {n}: \d+ symbol errors\n" for n in range(1, 9)),
    "pma_query_via": r"\d+ symbol errors, link downed \d+ times\n",
    "sa_get_table": r"(LID \d+, GUID 0x[0-9a-f]{16}\n){10}",
    "smp_query_via": r"GUID 0x0002c90300000005, 36 ports\n",
    "umad_get_ca": r"mlx5_0 port 1: InfiniBand, 400 Gb/s\n",
    "umad_get_port": r"mlx5_0 port 1: LID 17, GUID 0xa088c20300f10001\n",
    "umad_open_port": r"agent 0, headers of 64 bytes\n",
    "umad_send": r"node-5\n",
}
NAMES = sorted(file.stem for file in FOLDER.glob("*.c"))


@once
def program(name):
    libraries = ["-libnetdisc"] if name.startswith("ibnd_") else []
    return compiler.build(name, product(), FOLDER / f"{name}.c", *libraries)


@pytest.mark.parametrize("name", NAMES)
def test_it_is_on_the_page_of_its_function(name):
    page = (product() / f"share/man/man3/{name}.3").read_text()
    assert re.search(rf"^\.SH EXAMPLES$.*\b{name}\(", page, re.M | re.S)


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith("ibnd_")])
def test_what_it_prints(name, launcher):
    ran = mock.run([*launcher, program(name), "5"], MOCK_HCA="records=10")
    assert (ran.status, ran.stderr) == (0, "")
    assert re.fullmatch(OUTPUTS[name], ran.stdout), ran.stdout


def test_discovery_prints_each_cable_from_both_ends(launcher):
    subnet = subnets.small()
    ran = Model(subnet).run([*launcher, program("ibnd_discover_fabric")])
    assert (ran.status, ran.stderr) == (0, "")
    assert sorted(ran.stdout.splitlines()) == sorted(
        f"{node.description.decode()}[{number}] - {peer.description.decode()}[{its_number}]"
        for node in subnet.nodes
        for number, (peer, its_number) in node.peers.items()
    )


def test_a_narrow_link_is_a_problem_and_a_change(launcher):
    sound, narrow = subnets.small(), subnets.small().spoil("host", 20, subnets.Fault.SLOW_LINKS)
    before, after = Model(sound), Model(narrow)
    ran = after.run([*launcher, program("ibnd_problems")])
    assert re.fullmatch(r".* runs at 1X HDR, .*\n0 other problems\n", ran.stdout)
    assert before.run([program("ibnd_diff")]).stdout == ""
    (before.folder / "last.cache").rename(after.folder / "last.cache")
    ran = after.run([*launcher, program("ibnd_diff")])
    assert (ran.status, ran.stderr) == (0, "")
    assert re.fullmatch(r"the link .* is 1X, and was 4X\n", ran.stdout)


@pytest.mark.parametrize("name", [name for name in NAMES if name != "mad_get_field"])
def test_it_fails_with_a_message_without_an_adapter(name):
    ran = mock.run([program(name)], "empty")
    assert (ran.status, ran.stdout, bool(ran.stderr)) == (1, "", True)


@pytest.mark.parametrize("name", ["pma_query_batch", "pma_query_via", "smp_query_via", "umad_send"])
def test_it_fails_with_a_message_at_a_silent_node(name):
    ran = mock.run([program(name), "5"], MOCK_HCA="dead=5", LIBIBMAD_RETRIES="1")
    assert (ran.status, ran.stdout, bool(ran.stderr)) == (1, "", True)
