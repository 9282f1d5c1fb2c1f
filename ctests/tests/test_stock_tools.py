"""OpenSM and the distribution's tools, on our libraries, report what the simulator was given.

FatTree's docstring gives the LIDs, GUIDs and ports that these tests expect.
"""

import re

import pytest

from ..harness.dumps import fields, numbers
from ..harness.fabric import misloaded
from ..harness.options import product


@pytest.fixture
def tool(fabric):
    def run(line, node="host1", status=0):
        ran = fabric.run_stock(line, node)
        assert misloaded(ran, product()) == ""
        assert ran.status == status, ran.stderr
        return ran.stdout + ran.stderr

    return run


def assert_has(got, **wanted):
    assert {label: got.get(label) for label in wanted} == wanted


def preset(fabric, place, **counters):
    fabric.preset_counters(
        [f"PerformanceSet {place} PortCounters.{name}={n}" for name, n in counters.items()]
    )


def test_opensm_activates_every_link(fabric, tool):
    assert misloaded(fabric.outcome(fabric.manager), product()) == ""
    ends = sum(len(node.links) for node in fabric.tree.nodes())
    assert tool("iblinkinfo --line").count("Active/  LinkUp") == ends
    assert re.search("sm lid 201 .* SMINFO_MASTER", tool("sminfo", "host7"))


def test_ibstat(tool):
    text = tool("ibstat", "host9")
    for line in "State: Active", "Base lid: 209", "SM lid: 201", "GUID: 0x0002c90300000091":
        assert line in text


def test_ibnetdiscover(fabric, tool):
    found = re.findall(r': (0x\w+) ports (\d+) .* "(\w+)"', tool("ibnetdiscover --list"))
    wanted = [(f"{n.guid:#018x}", str(n.size), n.name) for n in fabric.tree.nodes()]
    assert sorted(found) == sorted(wanted)


@pytest.mark.parametrize("address", ["102", "-D 0,1,5,2", "-G 0x0002c90200000102"])
def test_smpquery_by_lid_route_and_guid(tool, address):
    got = fields(tool(f"smpquery nodeinfo {address}"))
    assert_has(got, NodeType="Switch", NumPorts="8", Guid="0x0002c90200000102")


def test_smpquery_portinfo(tool):
    got = fields(tool("smpquery portinfo 205 1"))
    assert_has(got, Lid="205", SMLid="201", LinkState="Active", LinkWidthActive="2X")
    assert_has(fields(tool("smpquery portinfo 101 8")), LinkState="Down")


def test_ibroute(tool):
    rows = re.findall(r"^(0x\w+) (\d+) :", tool("ibroute 101"), re.M)
    ports = {int(lid, 16): int(port) for lid, port in rows}
    assert [ports[lid] for lid in (101, 201, 202, 203, 204)] == [0, 1, 2, 3, 4]
    assert {ports[lid] for lid in range(205, 213)} == {5, 6}


def test_perfquery_reads_and_resets(fabric, tool):
    preset(fabric, '"leaf2"[3]', SymbolErrorCounter=999, LinkDownedCounter=7, VL15Dropped=1234)
    got = numbers(tool("perfquery --reset_after_read 102 3"))
    assert_has(got, SymbolErrorCounter=999, LinkDownedCounter=7, VL15Dropped=1234)
    assert_has(got, QP1Dropped=0, PortSelect=3)
    got = numbers(tool("perfquery 102 3"))
    assert_has(got, SymbolErrorCounter=0, LinkDownedCounter=0, VL15Dropped=0)


def test_perfquery_has_64_bits(fabric, tool):
    value = 0x0123456789ABCDEF
    fabric.preset_counters([f'PerformanceSet "leaf3"[2] PortCountersExtended.PortXmitData={value}'])
    assert_has(numbers(tool("perfquery --extended 103 2")), PortXmitData=value)


def test_ibqueryerrors_finds_the_bad_port(fabric, tool):
    preset(fabric, '"leaf3"[2]', SymbolErrorCounter=999)
    text = tool("ibqueryerrors --details", status=1)
    assert "GUID 0x2c90200000103 port 2: [SymbolErrorCounter == 999]" in text
    assert "18 nodes checked, 1 bad nodes found" in text


def test_saquery_path(tool):
    text = tool("saquery --src-to-dst 201:212")
    assert re.search(r"dgid\.+fe80::2:c903:0:c1\n", text)
    assert re.search(r"dlid\.+212\n", text)


def test_an_unlinked_host_fails(fabric, tool):
    assert "host5" in tool("smpquery nodedesc 205")
    fabric.console('Unlink "host5"')
    assert "node info query failed" in tool("smpquery nodeinfo 205", status=255)
