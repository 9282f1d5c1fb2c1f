"""The shape of a simulated subnet, and the counters that its ports start with."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

RATES = ("4xEDR", "4xHDR", "4xFDR", "4xQDR", "2xHDR", "4xFDR10", "12xDDR", "8xQDR", "1xSDR")

# PerformanceSet names and widths in bits. Every port has TRAFFIC; a third also have ERRORS.
TRAFFIC = {
    **{f"PortCounters.Port{name}": 31 for name in ("XmitData", "RcvData", "XmitPkts", "RcvPkts")},
    **{
        f"PortCountersExtended.Port{kind}{way}Pkts": 47
        for kind in ("", "Unicast", "MultiCast")
        for way in ("Xmit", "Rcv")
    },
    "PortCountersExtended.PortXmitData": 59,
    "PortCountersExtended.PortRcvData": 59,
}
MOVED_BY_DROPS = [
    f"PortCounters.Port{name}" for name in ("RcvErrors", "RcvSwitchRelayErrors", "XmitDiscards")
]
ERRORS = {
    **dict.fromkeys(MOVED_BY_DROPS, 15),
    **{
        f"PortCounters.{name}": bits
        for name, bits in {
            "SymbolErrorCounter": 16,
            "LinkErrorRecoveryCounter": 8,
            "LinkDownedCounter": 8,
            "PortRcvRemotePhysicalErrors": 16,
            "PortXmitConstraintErrors": 8,
            "PortRcvConstraintErrors": 8,
            "LocalLinkIntegrityErrors": 4,
            "ExcessiveBufferOverrunErrors": 4,
            "VL15Dropped": 16,
            "PortXmitWait": 32,
        }.items()
    },
    **{
        f"PortRcvErrorDetails.Port{name}Errors": 16
        for name in (
            "LocalPhysical",
            "MalformedPacket",
            "BufferOverrun",
            "DLIDMapping",
            "VLMapping",
            "Looping",
        )
    },
    **{
        f"PortXmitDiscardDetails.Port{name}Discards": 16
        for name in ("Inactive", "NeighborMTU", "SwLifetimeLimit", "SwHOQLifetimeLimit")
    },
    **{f"PortOpRcvCounters.PortOpRcv{name}": 32 for name in ("Pkts", "Data")},
    **{f"PortFlowCtlCounters.Port{way}FlowPkts": 32 for way in ("Xmit", "Rcv")},
    **{
        f"PortVL{name}.PortVL{name}{lane}": bits
        for lane in range(16)
        for name, bits in {
            "OpPackets": 16,
            "OpData": 32,
            "XmitFlowCtlUpdateErrors": 2,
            "XmitWaitCounters": 16,
        }.items()
    },
}


def noise(seed: object, size: int) -> bytes:
    return hashlib.shake_128(repr(seed).encode()).digest(size)


@dataclass
class Node:
    kind: str
    name: str
    guid: int
    lid: int
    size: int
    links: dict[int, tuple[Node, int, str]] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class FatTree:
    """Two levels of switches, with `hosts` hosts on each leaf, at mixed link rates.

    node     LID                  node GUID             ports
    spineN   N                    0x0002c90200000000+N  L: leafL
    leafN    100+N                0x0002c90200000100+N  its hosts, the spines, a spare, one down
    hostN    (200+N) << lmc       0x0002c90300000000+N*16, port GUIDs follow
    host2 has a second port, on leaf2's spare, with the LID of a host0. router1 is on leaf1's
    spare, and opensm picks its LID. Without `numbered`, opensm picks them all.
    """

    spines: int = 2
    leaves: int = 3
    hosts: int = 4
    lmc: int = 0
    numbered: bool = True

    def nodes(self) -> list[Node]:
        def link(a: Node, a_port: int, b: Node, b_port: int, rate: str) -> None:
            a.links[a_port], b.links[b_port] = (b, b_port, rate), (a, a_port, rate)

        spare = self.hosts + self.spines + 1
        spines = [
            Node("Switch", f"spine{n}", 0x0002C902_00000000 + n, n, self.leaves + 1)
            for n in range(1, self.spines + 1)
        ]
        leaves = [
            Node("Switch", f"leaf{n}", 0x0002C902_00000100 + n, 100 + n, spare + 1)
            for n in range(1, self.leaves + 1)
        ]
        hosts = [
            Node(
                "Ca",
                f"host{n}",
                0x0002C903_00000000 + n * 16,
                (200 + n) << self.lmc,
                2 if n == 2 else 1,
            )
            for n in range(1, self.leaves * self.hosts + 1)
        ]
        router = Node("Rt", "router1", 0x0002C904_00000000, 0, 1)
        for n, host in enumerate(hosts):
            link(leaves[n // self.hosts], n % self.hosts + 1, host, 1, RATES[n % len(RATES)])
        for (s, spine), (n, leaf) in itertools.product(enumerate(spines, 1), enumerate(leaves, 1)):
            link(spine, n, leaf, self.hosts + s, RATES[s % 2])
        link(leaves[0], spare, router, 1, "4xSDR")
        link(leaves[1], spare, hosts[1], 2, "4xQDR")
        return [*hosts, *leaves, *spines, router]

    def text(self) -> str:
        """The topology in ibnetdiscover's format, which ibsim reads."""

        def address(lid: int, lmc: int) -> str:
            return f"lid {lid} lmc {lmc}" if self.numbered else "lid 0 lmc 0"

        lines = []
        for node in self.nodes():
            switch = node.kind == "Switch"
            port0 = "enhanced" if node.name.startswith("spine") else "base"
            lines += [
                "vendid=0x2c9",
                f"devid={0xCF08 if switch else 0x1017:#x}",
                f"{node.kind.lower()}guid={node.guid:#x}",
                f'{node.kind} {node.size} "{node.name}" # "{node.name}"'
                + (f" {port0} port 0 {address(node.lid, 0)}" if switch else ""),
            ]
            for port, (peer, peer_port, rate) in sorted(node.links.items()):
                lid = node.lid if port == 1 else 200 << self.lmc
                own = "" if switch else address(lid, self.lmc)
                lines.append(f'[{port}] "{peer.name}"[{peer_port}] # {own} "" lid 0 {rate}')
            lines.append("")
        return "\n".join(lines) + "\n"

    def counters(self) -> Iterator[str]:
        """Console commands that give counters distinct values. Ports 1, 4, 7... have errors."""
        for node in self.nodes():
            for port in range(0 if node.name.startswith("spine") else 1, node.size + 1):
                widths = TRAFFIC | (ERRORS if port % 3 == 1 else dict.fromkeys(MOVED_BY_DROPS, 0))
                for name, bits in widths.items():
                    value = int.from_bytes(noise((node.name, port, name), 8), "big") >> 64 - bits
                    yield f'PerformanceSet "{node.name}"[{port}] {name}={value or min(bits, 1)}'
