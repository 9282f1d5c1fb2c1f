"""A queue that runs for long keeps its size, and a job that does not finish leaves nothing."""

import re

from ..harness import compiler, subnets
from ..harness.model import Model
from ..harness.options import product
from ..harness.workspace import CTESTS, once

ROUNDS = 10_000


@once
def program():
    source = CTESTS / "tests/soak.c"
    return compiler.build("soak", product(), "-D_GNU_SOURCE", source, "-libnetdisc")


def soak(*command, settings):
    subnet = subnets.fat_tree(leaves=2, hosts=2, spines=1, ports=4)
    ran = Model(subnet).run(command, f"records=2 {settings}", timeout=600)
    assert (ran.status, ran.stderr) == (0, "")
    lines = [re.findall(r"(\w+)=(\d+)", line) for line in ran.stdout.splitlines()]
    return [{name: int(value) for name, value in line} for line in lines], ran.counts


def test_memory_and_descriptors_stay_level():
    (*tenths, totals), counts = soak(program(), "rounds", str(ROUNDS), settings="loss=199")
    print(*tenths, totals, counts, sep="\n")
    assert totals == {"ports": 12, "notices": ROUNDS, "incomplete": 0}
    assert counts["timeouts"] > ROUNDS // 10
    # The subscription's memory of reports is full by the middle.
    middle, *later = tenths[4:]
    assert len({tenth["descriptors"] for tenth in tenths}) == 1
    assert max(tenth["heap"] for tenth in later) - middle["heap"] < 64 << 10
    assert max(tenth["resident"] for tenth in later) - middle["resident"] < 1 << 20


def test_jobs_that_fail_or_are_cancelled(launcher):
    """Under valgrind, this shows that they leak nothing."""
    (cancelled, *failures), _ = soak(*launcher, program(), "endings", settings="")
    assert cancelled["cancelled"] > 40
    assert failures == [{"refused": 5}, {"silent": 5}, {"closed": 6}, {"unplugged": 6}]
