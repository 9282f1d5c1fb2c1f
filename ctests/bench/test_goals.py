"""How many times faster than the reference, against each goal.

Both sides run in turn, several times, and each keeps its best time. Rows that need a device use
the mock host with eight adapters, so they show the library's cost and not that of hardware.
"""

import subprocess
import time

from ..harness import compiler, mock, process
from ..harness.cases import Cases
from ..harness.options import SONAMES, product
from ..harness.reference import reference
from ..harness.workspace import CTESTS

# Field access sits near the cost of an empty library call, and a round trip near that of its
# three system calls, so their goals only guard against a loss.
MICRO_GOALS = {
    "decode_counters": 1.2,
    "get_portinfo": 1.1,
    "set_portinfo": 0.95,
    "build_pma": 2,
    "build_dr_smp": 2,
    "dump_counters": 5,
    "dump_counters_ext": 5,
    "dump_portinfo": 5,
    "route_to_text": 5,
}
# row, the reference's case, the candidate's case, mock settings, runs, goal
TRAFFIC_GOALS = (
    ("open a named adapter", "open_named", "open_named", "", 5, 4),
    ("open the default pair", "open_pair", "open_pair", "", 5, 10),
    ("one round trip", "round_trip", "round_trip", "toll=1", 7, 0.85),
    ("2,000 ports, 200 us away", "sweep", "sweep", "toll=1 latency=200", 3, 40),
    ("the same, 2% of them dead", "sweep", "sweep", "toll=1 latency=200 dead_every=50", 2, 30),
    ("batch against a bare window", "bare_window", "sweep", "toll=1 latency=200", 5, 0.85),
)
PERFQUERY_GOAL = 3


def timed(command, prefix, settings=None):
    """What a client prints, as name and nanoseconds, and its whole run as `process`.

    With `settings`, even empty ones, it runs on the mock.
    """
    libraries = [prefix / "lib" / soname for soname in SONAMES]
    env = {"LD_PRELOAD": process.preload(*libraries)}
    if settings is not None:
        env = {
            "LD_PRELOAD": process.preload(mock.library(), *libraries),
            "MOCK_HCA_ROOT": str(mock.shared_host("mlx5")),
            "MOCK_HCA": settings,
        }
    start = time.perf_counter_ns()
    ran = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    elapsed = time.perf_counter_ns() - start
    assert ran.returncode == 0, f"{command} failed on {prefix}: {ran.stderr[-300:]}"
    rows = map(str.split, ran.stdout.splitlines())
    return {"process": elapsed, **{row[0]: float(row[1]) for row in rows if len(row) == 2}}


def best(runs, their_command, our_command, settings=None):
    rounds = [
        (timed(their_command, reference(), settings), timed(our_command, product(), settings))
        for _ in range(runs)
    ]
    sides = zip(*rounds, strict=True)
    return [{name: min(timings[name] for timings in side) for name in side[0]} for side in sides]


def client(name):
    """Linked with the reference, so that it runs on both, but with our headers for mad_ext.h."""
    source = CTESTS / f"bench/{name}.c"
    return compiler.build(name, reference(), f"-idirafter{product()}/include", source)


class Goals(Cases):
    def report(self, row, theirs, ours, goal):
        ratio = theirs / ours
        print(f"{row:30}{theirs:14,.0f}{ours:14,.0f}{ratio:8.2f}{goal:7}", flush=True)
        self.record(row, ratio >= goal, f"{ratio:.2f} times, not {goal}")

    def test_goals(self):
        micro, traffic = client("micro"), client("traffic")
        print(f"{'':30}{'reference ns':>14}{'our ns':>14}{'times':>8}{'goal':>7}")
        theirs, ours = best(9, [micro], [micro])
        for row, goal in MICRO_GOALS.items():
            self.report(row, theirs[row], ours[row], goal)
        for row, their_case, our_case, settings, runs, goal in TRAFFIC_GOALS:
            theirs, ours = best(runs, [traffic, their_case], [traffic, our_case], settings)
            self.report(row, theirs[their_case], ours[our_case], goal)
        perfquery = [reference() / "sbin/perfquery", "5", "1"]
        theirs, ours = best(15, perfquery, perfquery, "")
        row = "stock perfquery, whole process"
        self.report(row, theirs["process"], ours["process"], PERFQUERY_GOAL)
