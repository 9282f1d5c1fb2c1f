"""ibnd_problems and ibnd_diff on 4,416 and 43,008 nodes: the CPU time of each call."""

import pytest

from ..harness import subnets
from ..harness.subnets import Fault
from ..tests.test_health import lister, saved

RUNS = 3


def changed(pods):
    """Every host has another description, and one in ten a narrow link."""
    subnet = subnets.campus(pods).spoil("host", 10, Fault.SLOW_LINKS)
    for host in subnet.named("host"):
        host.description += b" again"
    return subnet


@pytest.mark.parametrize(
    ("row", "later", "options"),
    [
        ("ibnd_problems, healthy", subnets.campus, []),
        ("ibnd_problems, a tenth of the hosts narrow", changed, []),
        ("ibnd_diff, unchanged", subnets.campus, ["since=cache"]),
        ("ibnd_diff, every host changed", changed, ["since=cache"]),
    ],
)
def test_time_grows_linearly(figure, row, later, options):
    seconds = []
    for pods in 4, 40:
        subnet = later(pods)
        hosts = len(subnet.named("host")) if later is changed else 0
        model = saved(subnets.campus(pods), beside=subnet)
        runs = [model.run([lister(), *options]) for _ in range(RUNS)]
        for ran in runs:
            assert (ran.status, ran.stdout.count("\n")) == (0, hosts // 10 + hosts * len(options))
        seconds.append(sorted(float(ran.stderr.split()[0]) for ran in runs)[RUNS // 2])
    smaller, larger = seconds
    figure(row, f"43,008 nodes take {larger * 1000:.0f} ms; 4,416 take {smaller * 1000:.1f} ms")
    # The larger fabric does not fit the processor's caches. Quadratic growth would give 95.
    assert larger <= 30 * smaller
