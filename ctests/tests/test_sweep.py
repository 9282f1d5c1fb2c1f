"""examples/sweep.c on ibsim, against stock perfquery."""

import re
import unittest
from collections import defaultdict

from ..harness import compiler, mock
from ..harness.dumps import numbers
from ..harness.fabric import Fabric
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


class Sweep(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.fabric = self.enterContext(Fabric(product()))
        self.fabric.preset_counters()
        self.links = {(n.name, port) for n in self.fabric.tree.nodes() for port in n.links}

    def sweep(self, node="host1"):
        """The metrics of each (description, port). Every line must be valid Prometheus text."""
        ran = self.fabric.run([compiler.example("sweep", product()), "-t", "2000"], node, 60)
        self.assertEqual((ran.status, ran.stderr), (0, ""))
        ports, family, self.guids = defaultdict(dict), None, {}
        for line in ran.stdout.encode("latin-1").decode("utf-8").split("\n")[:-1]:
            if declared := re.fullmatch(r"# TYPE (\w+) (?:counter|gauge)", line):
                family = declared[1]
            elif not line.startswith("# HELP "):
                self.assertTrue(sample := SAMPLE.fullmatch(line), line)
                self.assertEqual(line.partition("{")[0], family)
                metric, guid, name, port, value = sample.groups()
                self.assertNotIn(metric, ports[name, int(port)])
                ports[name, int(port)][metric] = int(value)
                self.guids[name] = int(guid, 16)
        return dict(ports)

    def perfquery(self, labels, line):
        ran = self.fabric.run_stock(f"perfquery {line}")
        self.assertEqual(ran.status, 0, ran.stderr)
        found = numbers(ran.stdout)
        return {m: found[label] * (4 if m.endswith("bytes") else 1) for m, label in labels.items()}

    def assert_between(self, before, got, after):
        """The queries are traffic themselves, so these counters move."""
        for metric in TRAFFIC:
            self.assertTrue(0 < before[metric] <= got[metric] <= after[metric], (metric, got))

    def test_values_are_those_of_perfquery(self):
        ports = {
            (node.name, port): f"-G {node.guid + (0 if node.kind == 'Switch' else port):#x} {port}"
            for node in self.fabric.tree.nodes()
            for port in node.links
        }
        before = {port: self.perfquery(TRAFFIC, f"-x {line}") for port, line in ports.items()}
        swept = self.sweep()
        self.assertEqual(set(swept), self.links)
        self.assertEqual(self.guids, {node.name: node.guid for node in self.fabric.tree.nodes()})
        for port, line in ports.items():
            with self.subTest(port):
                got = swept[port]
                self.assert_between(before[port], got, self.perfquery(TRAFFIC, f"-x {line}"))
                wanted = {"up": 1, "peer_up": 1} | self.perfquery(ERRORS, line)
                self.assertEqual(bool(wanted["xmit_discards"]), port[1] % 3 == 1)
                if wanted["xmit_discards"]:
                    wanted |= self.perfquery(DETAILS, f"--xmtdisc {line}")
                self.assertEqual({m: got[m] for m in got if m not in TRAFFIC}, wanted)

    def test_any_starting_point_finds_every_port(self):
        for node in "host2", "leaf2", "spine1":
            with self.subTest(node):
                self.assertEqual(set(self.sweep(node)), self.links)

    def test_an_agent_without_64_bit_counters(self):
        def edit(lid, mad):
            if (lid, mad[1], mad[17]) == (102, PERFORMANCE, CLASS_PORT_INFO):
                mad[DATA + 2] &= ~0x06

        self.fabric.relay.edit = edit
        before, swept = self.perfquery(TRAFFIC, "102 1"), self.sweep()
        self.assert_between(before, swept["leaf2", 1], self.perfquery(TRAFFIC, "102 1"))
        self.assertEqual(swept["leaf2", 1]["up"], 1)
        self.assertGreater(swept["leaf1", 1]["xmit_bytes"], 1 << 34)

    def test_an_agent_with_64_bit_error_counters(self):
        def edit(lid, mad):
            if (lid, mad[1], mad[17]) == (102, PERFORMANCE, CLASS_PORT_INFO):
                mad[DATA + 7] |= 0x40
            if (lid, mad[1], mad[17]) == (102, PERFORMANCE, EXTENDED_COUNTERS):
                mad[DATA + 72 :] = range(120)

        self.fabric.relay.edit = edit
        # libumad2sim cuts a MAD short of the last two.
        labels = dict(list(ERRORS.items())[:-2])
        wanted, got = self.perfquery(labels, "-x 102 2"), self.sweep()["leaf2", 2]
        self.assertEqual(wanted["symbol_errors"], 0x0001020304050607)
        self.assertEqual({metric: got[metric] for metric in labels}, wanted)

    def test_descriptions_are_escaped(self):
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

        self.fabric.relay.edit = edit
        swept = self.sweep()
        for _, shown in cases.values():
            self.assertIn((shown, 1), swept)

    def test_dead_ports_are_metrics(self):
        self.fabric.console('Error "host6" 100')
        self.fabric.console(f'Error "host9" 100 {EXTENDED_COUNTERS}')
        self.fabric.console(f'Error "host11" 100 {CLASS_PORT_INFO}')
        self.fabric.console('Unlink "host12"')
        swept = self.sweep()
        self.assertEqual(self.links - set(swept), {("host6", 1), ("host12", 1), ("leaf3", 4)})
        self.assertEqual([port for port in swept if not swept[port]["peer_up"]], [("leaf2", 2)])
        down = {port for port in swept if not swept[port]["up"]}
        self.assertEqual(down, {("host9", 1), ("host11", 1)})
        self.assertEqual(swept["host11", 1], {"up": 0, "peer_up": 1})
        self.assertEqual(set(swept["host9", 1]) & {*TRAFFIC, *ERRORS}, set(ERRORS))


class Failures(unittest.TestCase):
    def test_no_port_and_bad_usage(self):
        for arguments, status, words in ([], 1, "cannot open a port"), (["-t", "1s"], 2, "usage"):
            ran = mock.run([compiler.example("sweep", product()), *arguments], "empty")
            self.assertEqual((ran.status, ran.stdout), (status, ""))
            self.assertIn(words, ran.stderr)
