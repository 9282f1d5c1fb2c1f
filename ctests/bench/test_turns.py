"""The longest call on a queue, and the longest run of mad_queue_next until it returns NULL.

Times are the thread's CPU time, the mock's included, so that other programs do not count. Each is
the median over several runs of the longest in a run.
"""

import re
from statistics import median

import pytest

from ..harness import compiler, mock, subnets
from ..harness.model import REAL_TIME, Model
from ..harness.options import product
from ..harness.workspace import CTESTS, once

RUNS = 5
GOAL_MS = 5
# It drops every entry at once, when the loop is done with the queue.
FREE_GOAL_MS = 15


@once
def program():
    return compiler.build("turns", product(), CTESTS / "bench/turns.c", "-libnetdisc")


def site(settings):
    subnet = subnets.site()
    ports = sum(len(node.peers) for node in subnet.nodes)
    return ports, Model(subnet).run([program(), "site"], settings)


def entries(settings):
    return 26_624, mock.run([program(), "entries"], MOCK_HCA=settings)


@pytest.mark.parametrize(
    ("row", "work", "settings"),
    [
        ("queue: discovery and sweep of the site", site, REAL_TIME),
        ("queue: the same, answered at once", site, "toll=1"),
        ("queue: 26,624 entries", entries, "toll=1 latency=170"),
        ("queue: the same, answered at once", entries, "toll=1"),
    ],
)
def test_no_call_holds_the_loop(figure, row, work, settings):
    runs = []
    for _ in range(RUNS):
        ports, ran = work(settings)
        runs.append({name: float(ms) for name, ms in re.findall(r"(\w+)=(\S+)", ran.stdout)})
        assert (ran.status, runs[-1].pop("read")) == (0, ports)
    longest = {name: median(run[name] for run in runs) for name in runs[0]}
    figure(row, "longest in ms: " + ", ".join(f"{name} {ms:.2f}" for name, ms in longest.items()))
    assert longest.pop("free") <= FREE_GOAL_MS
    assert max(longest.values()) <= GOAL_MS
