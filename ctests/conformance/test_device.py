"""On mock hosts: the same results, errno, registrations, bytes sent and stderr as the reference."""

from ..harness import scenarios
from ..harness.options import product
from ..harness.reference import reference
from ..harness.transcripts import difference


@scenarios.each(scenarios.found("same"))
def test_same(scenario):
    wanted, got = (
        scenarios.play(scenario, side, built_against=reference(), log=True)
        for side in (reference(), product())
    )
    assert not wanted.trouble, "the reference itself fails"
    wrong = got.trouble or difference(wanted.lines, got.lines)
    assert not wrong, wrong
