"""Faults, threads, odd hosts, mistakes and batches: the C scenarios of scenarios/better."""

from ..harness import scenarios
from ..harness.options import product


@scenarios.each(scenarios.found("better"))
def test_better(scenario):
    trouble = scenarios.play(scenario, product()).trouble
    assert not trouble, f"expected: {scenario.claim}"
