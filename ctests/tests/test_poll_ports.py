"""examples/poll_ports.c on the modelled subnet."""

import pytest

from ..harness import compiler, mock, subnets
from ..harness.model import Model
from ..harness.options import product
from ..harness.subnets import Fault


def program():
    return compiler.example("poll_ports", product())


def test_a_silent_port_holds_up_no_other():
    subnet = subnets.fat_tree(leaves=3, hosts=10, spines=2, ports=12)
    silent = subnet.spoil("spine", 2, Fault.NO_COUNTERS).named("spine")[1].lid
    ran = Model(subnet).run([program(), "100", "3", f"{silent}:1", "41:9", "41:1"], "latency=500")
    *answers, failure = ran.stdout.splitlines()
    assert (ran.status, ran.stderr) == (0, "")
    assert answers == 3 * [
        "lid 41 port 9: 7 symbol errors, 0 times down, 0 discards",
        "lid 41 port 1: 0 symbol errors, 0 times down, 0 discards",
    ]
    assert failure.startswith(f"lid {silent} port 1: Timeout: no reply")


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("10 1 5:1", 1, "no InfiniBand adapter"),
        ("10 1", 2, "usage"),
        ("0 1 5:1", 2, "usage"),
        ("10 1 5", 2, "usage"),
        ("10 1 5:256", 2, "usage"),
    ],
)
def test_no_port_and_bad_usage(line, status, words):
    ran = mock.run([program(), *line.split()], "empty")
    assert (ran.status, ran.stdout) == (status, "")
    assert words in ran.stderr
