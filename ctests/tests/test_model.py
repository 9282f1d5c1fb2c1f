"""The modelled subnet, as stock tools see it. Other tests and the benchmarks rely on this."""

import re

import pytest

from ..harness import subnets
from ..harness.dumps import numbers
from ..harness.model import Model
from ..harness.subnets import Fault


def test_every_node_is_found():
    subnet = subnets.small()
    listed = re.findall(r": (0x\w+) ports", Model(subnet).run_stock("ibnetdiscover --list").stdout)
    assert sorted(int(guid, 16) for guid in listed) == sorted(node.guid for node in subnet.nodes)


@pytest.mark.parametrize(
    ("option", "fault", "symbol_errors", "data"),
    [
        ("", Fault.SOUND, 7, 41 * 1000 + 9 * 4),
        ("", Fault.SATURATED, 0xFFFF, 0xFFFF_FFFF),
        ("--extended", Fault.SOUND, 7, (1 << 40) + 41 * 1000 + 9 * 4),
    ],
)
def test_counters(option, fault, symbol_errors, data):
    subnet = subnets.fat_tree(leaves=3, hosts=10, spines=2, ports=12)
    (leaf,) = (node for node in subnet.named("leaf") if node.lid == 41)
    leaf.fault, leaf.value, leaf.capabilities2 = fault, 0x12, subnets.EXTENDED_ERRORS
    got = numbers(Model(subnet).run_stock(f"perfquery {option} 41 9").stdout)
    assert (got["SymbolErrorCounter"], got["PortXmitData"]) == (symbol_errors, data)


def test_a_full_queue_drops_requests():
    model, line = Model(subnets.small()), "ibnetdiscover --outstanding_smps 8 -t 500"
    assert model.run_stock(line, "service=5000 smp_queue=8").counts["dropped"] == 0
    assert model.run_stock(line, "service=5000 smp_queue=1").counts["dropped"] > 0
