"""On mock hosts: the same results, errno, registrations, bytes sent and stderr as the reference."""

from ..harness import scenarios
from ..harness.cases import Cases, difference
from ..harness.options import product
from ..harness.reference import reference


def compare(scenario):
    wanted, got = (scenarios.play(scenario, side, log=True) for side in (reference(), product()))
    if wanted.trouble:
        return f"the reference itself gives {wanted.trouble}"
    return "; ".join(filter(None, [got.trouble, difference(wanted.lines, got.lines)]))


class Device(Cases):
    def test_same(self):
        for scenario, wrong in scenarios.judged("same", reference(), compare):
            self.record(str(scenario), not wrong, wrong)
