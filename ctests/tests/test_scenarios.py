"""Faults, threads, odd hosts, mistakes and batches: the C scenarios of scenarios/better."""

from ..harness import scenarios
from ..harness.cases import Cases
from ..harness.options import product


class Scenarios(Cases):
    def test_better(self):
        def judge(scenario):
            return scenarios.play(scenario, product()).trouble

        for scenario, wrong in scenarios.judged("better", product(), judge):
            self.record(str(scenario), not wrong, f"{wrong}\n    expected: {scenario.claim}")
