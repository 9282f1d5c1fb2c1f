"""The program of extensions.c, and the counters that it and the examples report."""

from pathlib import Path

from ..harness import compiler
from ..harness.dumps import numbers
from ..harness.fabric import Fabric
from ..harness.options import product
from ..harness.workspace import CTESTS, once

# Each counter's name, with perfquery's label.
TRAFFIC = {
    "xmit_bytes": "PortXmitData",
    "rcv_bytes": "PortRcvData",
    "xmit_packets": "PortXmitPkts",
    "rcv_packets": "PortRcvPkts",
}
CASTS = {
    f"{kind}_{way}_packets": f"Port{kind.title()}{way.title()}Pkts"
    for kind in ("unicast", "multicast")
    for way in ("xmit", "rcv")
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
}
WAIT = {"xmit_wait_ticks": "PortXmitWait"}
DISCARD_DETAILS = {
    "inactive_discards": "PortInactiveDiscards",
    "neighbor_mtu_discards": "PortNeighborMTUDiscards",
    "switch_lifetime_discards": "PortSwLifetimeLimitDiscards",
    "head_of_queue_discards": "PortSwHOQLifetimeLimitDiscards",
}
ERROR_DETAILS = {
    "local_physical_errors": "PortLocalPhysicalErrors",
    "malformed_packet_errors": "PortMalformedPktErrors",
    "buffer_overrun_errors": "PortBufferOverrunErrors",
    "dlid_mapping_errors": "PortDLIDMappingErrors",
    "vl_mapping_errors": "PortVLMappingErrors",
    "looping_errors": "PortLoopingErrors",
}


@once
def program() -> Path:
    return compiler.build("extensions", product(), CTESTS / "tests/extensions.c")


def perfquery(fabric: Fabric, labels: dict[str, str], line: str) -> dict[str, int]:
    """What stock perfquery shows for these counters, with data in octets."""
    ran = fabric.run_stock(f"perfquery {line}")
    assert ran.status == 0, ran.stderr
    found = numbers(ran.stdout)
    return {m: found[label] * (4 if m.endswith("bytes") else 1) for m, label in labels.items()}


def assert_between(before: dict[str, int], got: dict[str, int], after: dict[str, int]) -> None:
    """The queries are traffic themselves, so these counters move."""
    assert before["xmit_bytes"] > 0
    for name in before:
        assert before[name] <= got[name] <= after[name], name
