"""examples/sweep.c on ibsim, against stock perfquery."""

import re
from collections import defaultdict

import pytest

from ..harness import compiler, mock
from ..harness.dumps import numbers
from ..harness.fabric import SMALL_TREE
from ..harness.options import product

SAMPLE = re.compile(
    r'infiniband_port_(\w+?)(?:_total)?\{guid="(0x[0-9a-f]{16})",'
    r'node="((?:[^"\\\n]|\\["\\n])*)",port="(\d+)"\} (\d+)'
)
# Each metric, with perfquery's label.
TRAFFIC = {
    "xmit_bytes": "PortXmitData",
    "rcv_bytes": "PortRcvData",
    "xmit_packets": "PortXmitPkts",
    "rcv_packets": "PortRcvPkts",
}
ERRORS = {
    "symbol_errors": "SymbolErrorCounter",
    "link_recoveries": "LinkErrorRecoveryCounter",
    "link_downed": "LinkDownedCounter",
    "rcv_errors": "PortRcvErrors",
    "rcv_remote_physical_errors": "PortRcvRemotePhysicalErrors",
    "rcv_switch_relay_errors": "PortRcvSwitchRelayErrors",
    "xmit_discards": "PortXmitDiscards",
    "xmit_constraint_errors": "PortXmitConstraintErrors",
    "rcv_constraint_errors": "PortRcvConstraintErrors",
    "link_integrity_errors": "LocalLinkIntegrityErrors",
    "buffer_overruns": "ExcessiveBufferOverrunErrors",
    "vl15_dropped": "VL15Dropped",
    "xmit_wait_ticks": "PortXmitWait",
}
DETAILS = {
    "inactive_discards": "PortInactiveDiscards",
    "neighbor_mtu_discards": "PortNeighborMTUDiscards",
    "switch_lifetime_discards": "PortSwLifetimeLimitDiscards",
    "head_of_queue_discards": "PortSwHOQLifetimeLimitDiscards",
}
PERFORMANCE, CLASS_PORT_INFO, EXTENDED_COUNTERS, NODE_DESCRIPTION, DATA = 4, 0x01, 0x1D, 0x10, 64
GUIDS = {node.name: node.guid for node in SMALL_TREE.nodes()}
LINKS = {(node.name, port) for node in SMALL_TREE.nodes() for port in node.links}


@pytest.fixture
def fabric(fabric):
    fabric.preset_counters()
    return fabric


def sweep(fabric, node="host1"):
    """The metrics of each (description, port). Every line must be valid Prometheus text."""
    ran = fabric.run([compiler.example("sweep", product()), "-t", "2000"], node, 60)
    assert (ran.status, ran.stderr) == (0, "")
    ports, family = defaultdict(dict), None
    for line in ran.stdout.encode("latin-1").decode("utf-8").split("\n")[:-1]:
        if declared := re.fullmatch(r"# TYPE (\w+) (?:counter|gauge)", line):
            family = declared[1]
        elif not line.startswith("# HELP "):
            sample = SAMPLE.fullmatch(line)
            assert sample, line
            assert line.partition("{")[0] == family
            metric, guid, name, port, value = sample.groups()
            assert metric not in ports[name, int(port)]
            ports[name, int(port)][metric] = int(value)
            assert int(guid, 16) == GUIDS.get(name, int(guid, 16))
    return dict(ports)


def perfquery(fabric, labels, line):
    ran = fabric.run_stock(f"perfquery {line}")
    assert ran.status == 0, ran.stderr
    found = numbers(ran.stdout)
    return {m: found[label] * (4 if m.endswith("bytes") else 1) for m, label in labels.items()}


def assert_between(before, got, after):
    """The queries are traffic themselves, so these counters move."""
    for metric in TRAFFIC:
        assert 0 < before[metric] <= got[metric] <= after[metric], (metric, got)


def test_values_are_those_of_perfquery(fabric):
    ports = {
        (node.name, port): f"-G {node.guid + (0 if node.kind == 'Switch' else port):#x} {port}"
        for node in fabric.tree.nodes()
        for port in node.links
    }
    before = {port: perfquery(fabric, TRAFFIC, f"-x {line}") for port, line in ports.items()}
    swept = sweep(fabric)
    assert set(swept) == LINKS
    for port, line in ports.items():
        got = swept[port]
        assert_between(before[port], got, perfquery(fabric, TRAFFIC, f"-x {line}"))
        wanted = {"up": 1, "peer_up": 1} | perfquery(fabric, ERRORS, line)
        assert bool(wanted["xmit_discards"]) == (port[1] % 3 == 1)
        if wanted["xmit_discards"]:
            wanted |= perfquery(fabric, DETAILS, f"--xmtdisc {line}")
        assert {m: got[m] for m in got if m not in TRAFFIC} == wanted


@pytest.mark.parametrize("node", ["host2", "leaf2", "spine1"])
def test_any_starting_point_finds_every_port(fabric, node):
    assert set(sweep(fabric, node)) == LINKS


def test_an_agent_without_64_bit_counters(fabric):
    def edit(lid, mad):
        if (lid, mad[1], mad[17]) == (102, PERFORMANCE, CLASS_PORT_INFO):
            mad[DATA + 2] &= ~0x06

    fabric.relay.edit = edit
    before, swept = perfquery(fabric, TRAFFIC, "102 1"), sweep(fabric)
    assert_between(before, swept["leaf2", 1], perfquery(fabric, TRAFFIC, "102 1"))
    assert swept["leaf2", 1]["up"] == 1
    assert swept["leaf1", 1]["xmit_bytes"] > 1 << 34


def test_an_agent_with_64_bit_error_counters(fabric):
    def edit(lid, mad):
        if (lid, mad[1], mad[17]) == (102, PERFORMANCE, CLASS_PORT_INFO):
            mad[DATA + 7] |= 0x40
        if (lid, mad[1], mad[17]) == (102, PERFORMANCE, EXTENDED_COUNTERS):
            mad[DATA + 72 :] = range(120)

    fabric.relay.edit = edit
    # libumad2sim cuts a MAD short of the last two.
    labels = dict(list(ERRORS.items())[:-2])
    wanted, got = perfquery(fabric, labels, "-x 102 2"), sweep(fabric)["leaf2", 2]
    assert wanted["symbol_errors"] == 283686952306183
    assert {metric: got[metric] for metric in labels} == wanted


def test_descriptions_are_escaped(fabric):
    cases = {
        b"host3": (b'say "hi" \\ and\nbye', r"say \"hi\" \\ and\nbye"),
        b"host4": ("salle n\u00b0 4".encode(), "salle n\u00b0 4"),
        b"host5": (b"bad \xff\r\xed\xa0\x80 cut \xe2\x82", "bad ????? cut ??"),
        b"host6": (b"x" * 64, "x" * 64),
    }

    def edit(lid, mad):
        name = bytes(mad[DATA : DATA + 64]).rstrip(b"\0")
        if mad[17] == NODE_DESCRIPTION and name in cases:
            mad[DATA : DATA + 64] = cases[name][0].ljust(64, b"\0")

    fabric.relay.edit = edit
    swept = sweep(fabric)
    for _, shown in cases.values():
        assert (shown, 1) in swept


def test_dead_ports_are_metrics(fabric):
    fabric.console('Error "host6" 100')
    fabric.console(f'Error "host9" 100 {EXTENDED_COUNTERS}')
    fabric.console(f'Error "host11" 100 {CLASS_PORT_INFO}')
    fabric.console('Unlink "host12"')
    swept = sweep(fabric)
    assert LINKS - set(swept) == {("host6", 1), ("host12", 1), ("leaf3", 4)}
    assert [port for port in swept if not swept[port]["peer_up"]] == [("leaf2", 2)]
    down = {port for port in swept if not swept[port]["up"]}
    assert down == {("host9", 1), ("host11", 1)}
    assert swept["host11", 1] == {"up": 0, "peer_up": 1}
    assert set(swept["host9", 1]) & {*TRAFFIC, *ERRORS} == set(ERRORS)


@pytest.mark.parametrize(
    ("arguments", "status", "words"), [([], 1, "cannot open a port"), (["-t", "1s"], 2, "usage")]
)
def test_no_port_and_bad_usage(arguments, status, words):
    ran = mock.run([compiler.example("sweep", product()), *arguments], "empty")
    assert (ran.status, ran.stdout) == (status, "")
    assert words in ran.stderr
