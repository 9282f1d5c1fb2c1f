"""How much faster than the reference we are over many random weathers, on the virtual clock."""

import statistics

from ..harness import climates
from ..harness.reference import reference
from .clients import client

GOALS = {"single": 1.1, "pma": 3.8, "smp": 2.4, "discover": 2.2}
# Over 250 climates, a mean still moves by a fifth with the seeds.
CLIMATES = 1000


def test_random_climates(figure):
    ratios, worse = {kind: [] for kind in GOALS}, []
    for seed in range(CLIMATES):
        climate = climates.draw(seed)
        for kind in GOALS:
            theirs = climate.run(client("ports"), kind, reference())
            ours = climate.run(client("ports"), kind)
            ratios[kind].append(theirs.counts["elapsed_ms"] / max(ours.counts["elapsed_ms"], 1))
            if shortfalls := climates.shortfalls(kind, theirs, ours):
                worse.append(f"seed {seed}: {'; '.join(shortfalls)}")
    means = {kind: statistics.geometric_mean(ratios[kind]) for kind in GOALS}
    for kind, goal in GOALS.items():
        figure(f"{kind} in {CLIMATES} climates", f"{means[kind]:.2f} times as fast, goal {goal}")
    runs = CLIMATES * len(GOALS)
    measured = f"{len(worse)} of {runs}, at most {runs // 100}"
    figure("runs that are worse than the reference's", "\n  ".join([measured, *worse]))
    assert len(worse) <= runs // 100
    assert all(means[kind] >= goal for kind, goal in GOALS.items())
