"""OpenSM and the distribution's tools, on our libraries, report what the simulator was given."""

import re
import unittest

from ..harness.dumps import fields, numbers
from ..harness.fabric import Fabric, misloaded
from ..harness.options import product


class StockTools(unittest.TestCase):
    """FatTree's docstring gives the LIDs, GUIDs and ports that these tests expect."""

    def setUp(self):
        self.fabric = self.enterContext(Fabric(product()))

    def tool(self, line, node="host1", status=0):
        ran = self.fabric.run_stock(line, node)
        self.assertEqual(misloaded(ran, product()), "")
        self.assertEqual(ran.status, status, ran.stderr)
        return ran.stdout + ran.stderr

    def assert_has(self, got, **wanted):
        self.assertEqual({label: got.get(label) for label in wanted}, wanted)

    def preset(self, place, **counters):
        self.fabric.preset_counters(
            [f"PerformanceSet {place} PortCounters.{name}={n}" for name, n in counters.items()]
        )

    def test_opensm_activates_every_link(self):
        self.assertEqual(misloaded(self.fabric.outcome(self.fabric.manager), product()), "")
        ends = sum(len(node.links) for node in self.fabric.tree.nodes())
        self.assertEqual(self.tool("iblinkinfo --line").count("Active/  LinkUp"), ends)
        self.assertRegex(self.tool("sminfo", "host7"), "sm lid 201 .* SMINFO_MASTER")

    def test_ibstat(self):
        text = self.tool("ibstat", "host9")
        for line in "State: Active", "Base lid: 209", "SM lid: 201", "GUID: 0x0002c90300000091":
            self.assertIn(line, text)

    def test_ibnetdiscover(self):
        found = re.findall(r': (0x\w+) ports (\d+) .* "(\w+)"', self.tool("ibnetdiscover --list"))
        wanted = [(f"{n.guid:#018x}", str(n.size), n.name) for n in self.fabric.tree.nodes()]
        self.assertCountEqual(found, wanted)

    def test_smpquery_by_lid_route_and_guid(self):
        for address in "102", "-D 0,1,5,2", "-G 0x0002c90200000102":
            with self.subTest(address):
                got = fields(self.tool(f"smpquery nodeinfo {address}"))
                self.assert_has(got, NodeType="Switch", NumPorts="8", Guid="0x0002c90200000102")

    def test_smpquery_portinfo(self):
        got = fields(self.tool("smpquery portinfo 205 1"))
        self.assert_has(got, Lid="205", SMLid="201", LinkState="Active", LinkWidthActive="2X")
        self.assert_has(fields(self.tool("smpquery portinfo 101 8")), LinkState="Down")

    def test_ibroute(self):
        rows = re.findall(r"^(0x\w+) (\d+) :", self.tool("ibroute 101"), re.M)
        ports = {int(lid, 16): int(port) for lid, port in rows}
        self.assertEqual([ports[lid] for lid in (101, 201, 202, 203, 204)], [0, 1, 2, 3, 4])
        self.assertEqual({ports[lid] for lid in range(205, 213)}, {5, 6})

    def test_perfquery_reads_and_resets(self):
        self.preset('"leaf2"[3]', SymbolErrorCounter=999, LinkDownedCounter=7, VL15Dropped=1234)
        got = numbers(self.tool("perfquery --reset_after_read 102 3"))
        self.assert_has(got, SymbolErrorCounter=999, LinkDownedCounter=7, VL15Dropped=1234)
        self.assert_has(got, QP1Dropped=0, PortSelect=3)
        got = numbers(self.tool("perfquery 102 3"))
        self.assert_has(got, SymbolErrorCounter=0, LinkDownedCounter=0, VL15Dropped=0)

    def test_perfquery_has_64_bits(self):
        value = 0x0123456789ABCDEF
        self.fabric.preset_counters(
            [f'PerformanceSet "leaf3"[2] PortCountersExtended.PortXmitData={value}']
        )
        self.assert_has(numbers(self.tool("perfquery --extended 103 2")), PortXmitData=value)

    def test_ibqueryerrors_finds_the_bad_port(self):
        self.preset('"leaf3"[2]', SymbolErrorCounter=999)
        text = self.tool("ibqueryerrors --details", status=1)
        self.assertIn("GUID 0x2c90200000103 port 2: [SymbolErrorCounter == 999]", text)
        self.assertIn("18 nodes checked, 1 bad nodes found", text)

    def test_saquery_path(self):
        text = self.tool("saquery --src-to-dst 201:212")
        self.assertRegex(text, r"dgid\.+fe80::2:c903:0:c1\n")
        self.assertRegex(text, r"dlid\.+212\n")

    def test_an_unlinked_host_fails(self):
        self.assertIn("host5", self.tool("smpquery nodedesc 205"))
        self.fabric.console('Unlink "host5"')
        self.assertIn("node info query failed", self.tool("smpquery nodeinfo 205", status=255))
