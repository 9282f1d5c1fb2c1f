"""libibnetdisc on modelled subnets: bad nodes, bad files, and how hard it presses the fabric."""

import re
import struct

import pytest

from ..harness import subnets
from ..harness.model import OUT_OF_ORDER, REAL_TIME, Model, walk
from ..harness.options import product
from ..harness.subnets import Fault

FAILED = "failed with errno set\n"
# What exporters match.
SILENT = (
    r"^src/query_smp\.c:\d+; umad \(DR path .* Attr 0x11:0\) bad status 110; Connection timed out$"
)
REFUSED = "bad status 0xc"


def run_walk(model, options="", settings="", launcher=()):
    return model.run([*launcher, walk(product()), *options.split()], settings)


def found(ran):
    assert ran.status == 0, ran.stderr
    return len(re.findall("^node ", ran.stdout, re.M))


def assert_survives(subnet, lost, message):
    """All but `lost` nodes are found, stderr says why, and no stock tool crashes on the result."""
    model = Model(subnet)
    ran = run_walk(model, "timeout=20 save=saved", OUT_OF_ORDER)
    assert found(ran) >= len(subnet.nodes) - lost
    assert re.search(message, ran.stderr, re.M | re.I)
    assert run_walk(model, "load=saved").status == 0
    for line in "ibnetdiscover -t 20 -g", "iblinkinfo -t 20":
        assert model.run_stock(line).status == 0, line
    errors = model.run_stock("ibqueryerrors -t 20 --skip-sl --report-port --counters")
    assert errors.status in (0, 1)


BAD_NODES = {
    "silent hosts": ("host", 4, Fault.MUTE, 0, 5, SILENT),
    "a silent spine": ("spine", 2, Fault.MUTE, 0, 1, SILENT),
    "a spine refuses NodeDescription": ("spine", 2, Fault.REFUSES, 0x10, 1, REFUSED),
    "a spine refuses SwitchInfo": ("spine", 2, Fault.REFUSES, 0x12, 1, REFUSED),
    "a spine refuses PortInfo": ("spine", 2, Fault.REFUSES, 0x15, 1, REFUSED),
    "hosts refuse PortInfo": ("host", 9, Fault.REFUSES, 0x15, 2, REFUSED),
    "hosts name port 200": ("host", 9, Fault.WRONG_PORT, 200, 2, "port"),
    "hosts name port 0": ("host", 9, Fault.WRONG_PORT, 0, 2, "port"),
    "a spine names port 255": ("spine", 2, Fault.WRONG_PORT, 255, 2, "port"),
}


@pytest.mark.parametrize("case", BAD_NODES)
def test_a_bad_node_costs_only_itself(case):
    *fault, lost, message = BAD_NODES[case]
    assert_survives(subnets.small().spoil(*fault), lost, message)


@pytest.mark.parametrize(
    ("first", "second"), [("host", "host"), ("host", "leaf"), ("leaf", "host")]
)
def test_a_duplicate_guid_is_reported(first, second):
    subnet = subnets.small()
    subnet.named(second)[-1].guid = subnet.named(first)[1].guid
    assert_survives(subnet, 7, "duplicate")


def test_70_switches_in_a_row_give_the_63_within_reach():
    assert_survives(subnets.chain(70), 7, ".")


@pytest.mark.parametrize(
    ("options", "settings"),
    [("config=null", ""), ("", "latency=100 eintr=20"), ("", "latency=100 duplicate=50")],
    ids=["no configuration", "signals", "repeated replies"],
)
def test_every_node_is_found(options, settings, launcher):
    model = Model(subnets.small())
    assert found(run_walk(model, options, settings, launcher)) == len(model.subnet.nodes)


@pytest.mark.parametrize("route", ["0,1,12", "0,1,200", "0,1,2,1,1,1,9", "zz"])
def test_a_route_that_leads_nowhere_finds_nothing(route):
    ran = run_walk(Model(subnets.small()), f"find={route} print=nothing")
    assert ran.status == 0
    assert ran.stdout.endswith("node at route 0\n")


def test_a_route_of_no_hops_returns():
    assert run_walk(Model(subnets.small()), "find=0 print=nothing").status == 0


def test_a_removed_device_ends_discovery_with_errno():
    assert run_walk(Model(subnets.site()), "", "service=2000 unplug=300").stdout == FAILED


@pytest.mark.parametrize("subnet", [subnets.site, subnets.trunked])
def test_by_default_8_smps_are_under_way_and_none_is_dropped(subnet):
    counts = run_walk(Model(subnet()), "print=nothing", REAL_TIME).counts
    assert (counts["live_peak"], counts["dropped"]) == (8, 0)


def test_a_given_window_is_never_exceeded_even_by_silent_nodes():
    model = Model(subnets.small().spoil("host", 4, Fault.MUTE))
    assert run_walk(model, "window=3 timeout=50", REAL_TIME).counts["peak"] == 3


def test_49_silent_hosts_at_two_depths_are_awaited_together():
    subnet = subnets.fat_tree(leaves=10, hosts=20, spines=4, ports=24).spoil("host", 4, Fault.MUTE)
    ran = run_walk(Model(subnet), "timeout=500", REAL_TIME)
    assert found(ran) == len(subnet.nodes) - 49
    assert ran.counts["peak"] >= 49


@pytest.fixture
def cached():
    """A subnet whose folder holds its cache file, `good`."""
    model = Model(subnets.small())
    assert run_walk(model, "save=good print=nothing").stdout == "saved 0\n"
    return model


def load(model, content):
    """The limit on memory catches a reader that believes a count in the file."""
    (model.folder / "bad").write_bytes(content)
    return run_walk(model, "load=bad", launcher=("prlimit", f"--as={2 << 30}"))


def is_refusal(ran):
    return ran.stdout == FAILED and ran.stderr != ""


def test_a_saved_fabric_loads(cached, launcher):
    assert found(run_walk(cached, "load=good", launcher=launcher)) == len(cached.subnet.nodes)


def test_a_foreign_or_cut_cache_file_is_refused(cached):
    good = (cached.folder / "good").read_bytes()
    for content in b"# Topology file\n" * 9, *(good[:size] for size in (0, 3, 27, 200, -1)):
        assert is_refusal(load(cached, content)), len(content)


@pytest.mark.parametrize("offset", [4, 8, 12, 16])
def test_a_cache_file_with_a_wrong_header_is_refused(cached, offset):
    content = bytearray((cached.folder / "good").read_bytes())
    struct.pack_into("<I", content, offset, 0xFFFFFFFF)
    assert is_refusal(load(cached, content))


def test_a_cache_file_with_a_flipped_byte_is_refused_or_loads(cached):
    good = (cached.folder / "good").read_bytes()
    for offset in *range(96, 107), *range(234, 245), *range(-96, -82), *range(-19, 0):
        content = bytearray(good)
        content[offset] ^= 0xFF
        ran = load(cached, content)
        assert is_refusal(ran) or ran.status == 0, offset


@pytest.mark.parametrize(
    ("how", "limit"),
    [("save", ("env", "--ignore-signal=XFSZ", "prlimit", "--fsize=4096")), ("keep", ())],
    ids=["a full disk", "no overwriting"],
)
def test_a_save_that_fails_leaves_the_old_file(cached, how, limit):
    before, names = (cached.folder / "good").read_bytes(), set(cached.folder.iterdir())
    ran = run_walk(cached, f"{how}=good hops=2 print=nothing", launcher=limit)
    assert ran.stdout == "saved -1\n"
    assert (cached.folder / "good").read_bytes() == before
    assert set(cached.folder.iterdir()) == names
