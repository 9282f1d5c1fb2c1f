"""On a sick subnet, results are complete and queues seldom overflow. `make bench` has the times."""

import pytest

from ..harness import compiler, subnets, weather
from ..harness.model import Model
from ..harness.options import product
from ..harness.subnets import Fault
from ..harness.workspace import CTESTS, once


@once
def ports():
    return compiler.build("ports", product(), CTESTS / "bench/ports.c", "-libnetdisc")


@pytest.fixture(scope="module")
def site():
    return Model(subnets.site())


@pytest.fixture(scope="module")
def topology(site):
    return site.run_stock("ibnetdiscover").transcript()


@pytest.mark.parametrize(
    "storm",
    [
        weather.PAUSE,
        weather.HOLDS_4,
        weather.HOLDS_2,
        weather.HOLDS_1,
        weather.DEAF_SPINE,
        weather.LOSS,
    ],
    ids=str,
)
def test_discovery_is_complete_and_gentle(site, topology, storm):
    """Drops are counted on the virtual clock. On the real one, a process that the scheduler has
    held up sends a burst, so their number depends on the machine's load."""
    assert site.run_stock("ibnetdiscover", storm.mock()).transcript() == topology
    ran = site.run_stock("ibnetdiscover", f"{storm.mock()} warp=1")
    assert ran.transcript() == topology
    assert ran.counts["dropped"] <= storm.drops


@pytest.mark.parametrize("kind", ["pma", "smp"])
@pytest.mark.parametrize(
    "storm", [weather.BRIEFLY_DEAF_LEAF, weather.DEAF_LEAF, weather.LOSS], ids=str
)
def test_a_batch_is_complete_and_piles_up_at_no_node(site, kind, storm):
    ran = site.run([ports(), kind, "1000"], storm.mock())
    assert (ran.stdout, ran.counts["dropped"]) == ("0 of 3420 failed\n", 0)
    assert ran.counts["node_peak"] <= 3


def test_a_given_window_holds_under_loss():
    model = Model(subnets.small())
    topology = model.run_stock("ibnetdiscover").transcript()
    # Few seeds lose a probe just as its cable becomes known from the other end.
    for seed in range(100):
        settings = f"{weather.CALM} warp=1 jitter=40 chance=20 seed={seed}"
        ran = model.run_stock("ibnetdiscover -t 50 -o 3", settings)
        assert (ran.transcript(), ran.counts["peak"]) == (topology, 3), f"seed {seed}"


def test_silent_hosts_get_few_copies():
    calm = Model(subnets.site()).run_stock("ibnetdiscover", weather.CALM)
    model = Model(subnets.site().spoil("host", 8, Fault.MUTE))
    ran = model.run_stock("ibnetdiscover -t 100", weather.CALM)
    assert ran.stderr.count("bad status 110") == 112
    assert ran.counts["peak"] <= 128
    assert ran.counts["sent"] <= calm.counts["sent"] + 8 * 112


def test_a_slow_agent_gets_few_copies_of_single_calls():
    line, settings = "ibqueryerrors --skip-sl --counters", "service=150"
    calm = Model(subnets.small()).run_stock(line, settings)
    ran = Model(subnets.small().spoil("spine", 2, Fault.SLOW, 200)).run_stock(line, settings)
    assert ran.transcript() == calm.transcript()
    assert ran.counts["sent"] <= calm.counts["sent"] + 20
