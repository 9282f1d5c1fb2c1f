"""The mock hosts: their adapters and ports, laid out as sysfs and /dev lay them out."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

ACTIVE = ("4: ACTIVE", "5: LinkUp")
ARMED = ("3: ARMED", "5: LinkUp")
INIT = ("2: INIT", "5: LinkUp")
POLLING = ("1: DOWN", "2: Polling")
DISABLED = ("1: DOWN", "3: Disabled")
DEVICE_NUMBERS = range(1000)
SDR = "2.5 Gb/sec (1X SDR)"
# The files of ports/N/counters. Each holds 1000 times its place here, plus the port's number.
COUNTERS = (
    *("symbol_error", "link_error_recovery", "link_downed", "port_rcv_errors"),
    *("port_rcv_remote_physical_errors", "port_rcv_switch_relay_errors", "port_xmit_discards"),
    *("port_xmit_constraint_errors", "port_rcv_constraint_errors", "local_link_integrity_errors"),
    *("excessive_buffer_overrun_errors", "VL15_dropped", "port_xmit_data", "port_rcv_data"),
    *("port_xmit_packets", "port_rcv_packets", "port_xmit_wait"),
)


@dataclass
class Port:
    state: tuple[str, str] = ACTIVE
    rate: str = "400 Gb/sec (4X NDR)"
    link: str = "InfiniBand"
    pkeys: int = 128
    smi: bool = True
    guid: int = 0  # 0: one of its own


@dataclass
class Ca:
    name: str
    ports: list[Port] = field(default_factory=lambda: [Port()])
    node_type: str = "1: CA"
    model: str = "MT4129"
    missing: tuple[str, ...] = ()
    has_nodes: bool = True  # False: in sysfs but not in /dev, as in a container


@dataclass
class Host:
    cas: list[Ca]
    umads: range = DEVICE_NUMBERS
    abi: int | None = 5  # None: the ib_umad module is not loaded
    rdma: bool = True  # False: no RDMA module is


def small(name: str, state: tuple[str, str] = ACTIVE, *missing: str) -> Ca:
    return Ca(name, [Port(state, pkeys=2)], missing=missing)


def ethernet(state: tuple[str, str] = ACTIVE) -> Port:
    return Port(state, "100 Gb/sec (4X EDR)", "Ethernet", pkeys=1, smi=False)


def planarized(number: int, state: tuple[str, str]) -> list[Ca]:
    """A GSI device and an SMI device of four planes, which share one port GUID."""
    guid, rate = 0x5C25730300AB0000 + number, "800 Gb/sec (4X XDR)"
    return [
        Ca(f"mlx5_{number}", [Port(state, rate, smi=False, guid=guid)], model="MT4131"),
        Ca(f"smi{number}", [Port(state, rate, pkeys=1, guid=guid) for _ in range(4)]),
    ]


HOSTS = {
    "single": Host([Ca("mlx5_0")]),
    "mlx5": Host(
        [
            Ca("mlx5_0", [Port(POLLING, SDR)]),
            Ca("mlx5_1"),
            Ca("mlx5_2", [ethernet()]),
            Ca("mlx5_3", [Port(INIT, "200 Gb/sec (4X HDR)")]),
            Ca("mlx5_4"),
            Ca("mlx5_5", [Port(DISABLED, "10 Gb/sec (4X SDR)")]),
            Ca("mlx5_6", [Port(rate="100 Gb/sec (2X HDR)")]),
            Ca("mlx5_7", [ethernet(DISABLED)]),
        ]
    ),
    "mlx4": Host(
        [
            Ca(
                "mlx4_0",
                [Port(POLLING, "10 Gb/sec (4X)"), Port(rate="56 Gb/sec (4X FDR)")],
                model="MT4099",
            ),
            Ca("mlx4_1", [ethernet(), Port(ARMED, "40 Gb/sec (4X QDR)")], model="MT4103"),
        ]
    ),
    "switch": Host([Ca("sx_ib_0", [Port(pkeys=8)], "2: switch", "MT54000")]),
    "down": Host([small("mlx5_0", DISABLED), small("mlx5_1", POLLING), small("mlx5_2", INIT)]),
    "disabled": Host([small("mlx5_0", DISABLED)]),
    "roce": Host([Ca("mlx5_bond_0", [ethernet()]), Ca("irdma0", [ethernet()], "4: RNIC")]),
    "no_smi": Host([Ca("mlx5_0", [Port(smi=False, pkeys=2)])]),
    "planes": Host(
        [
            *planarized(0, POLLING),
            *planarized(1, ACTIVE),
            small("mlx5_2"),
            Ca("mlx5_3", [Port(smi=False, pkeys=2)]),
        ]
    ),
    "xdr": Host(planarized(1, ACTIVE)),
    "forty": Host([small(f"mlx5_{i}", POLLING if i % 3 == 0 else ACTIVE) for i in range(40)]),
    "gaps": Host([small(f"ibp{i}s0") for i in (12, 75, 141, 186)], umads=range(7, 192, 59)),
    "names": Host(
        [
            small("ibp175s0f1v12-rail"),
            small("ibp175s0f1v12-rail07"),
            small("storage-fabric-a-rack-12-leaf-3"),
        ]
    ),
    "nineteen": Host([small("ibp175s0f1v12-rail7")]),
    "missing": Host(
        [
            small("hfi1_0", ACTIVE, "hca_type", "fw_ver", "hw_rev"),
            small("mlx5_1", ACTIVE, "node_guid"),
            small("mthca0", ACTIVE, "ports/1/link_layer"),
        ]
    ),
    "patchy": Host(
        [
            small("mlx5_0", POLLING, "ports/1/rate"),
            Ca("mlx5_1", [ethernet()], missing=("ports/1/gids/0",)),
            small("mlx5_2"),
        ]
    ),
    "many": Host([small(f"mlx5_{i}") for i in range(200)]),
    "container": Host([Ca(f"mlx5_{i}", [Port(pkeys=2)], has_nodes=i == 2) for i in range(6)]),
    "no_umad": Host([small("mlx5_0")], abi=None),
    "old_abi": Host([small("mlx5_0")], abi=4),
    "empty": Host([]),
    "bare": Host([], abi=None, rdma=False),
    "live": Host([small("mlx5_0"), small("mlx5_1", POLLING)]),  # each process gets its own
}


def colons(value: int, groups: int) -> str:
    return ":".join(f"{value >> 16 * i & 0xFFFF:04x}" for i in reversed(range(groups)))


def port_files(port: Port, number: int, lid: int, guid: int) -> dict[str, str]:
    pkeys = {0: 0xFFFF, 1: 0x8001, 10: 0x000A, 127: 0x807F}
    return {
        "state": port.state[0],
        "phys_state": port.state[1],
        "rate": port.rate,
        "link_layer": port.link,
        "lid": hex(lid),
        "lid_mask_count": str(lid % 2),
        "sm_lid": hex(port.state == ACTIVE),
        "sm_sl": str(lid % 4),
        "cap_mask": "0x00010000"
        if port.link == "Ethernet"
        else "0xa751e848"
        if port.smi
        else "0xa751ec48",
        "gids/0": colons(0xFE80 << 112 | guid, 8),
        **{f"counters/{name}": str(1000 * i + number) for i, name in enumerate(COUNTERS)},
        **{f"pkeys/{i}": f"{pkeys.get(i, 0):#06x}" for i in range(port.pkeys)},
    }


def build_host(root: Path, host: Host) -> Path:
    """Lay out a host as sysfs does: the class folders hold links to the devices."""

    def write(folder: str, files: dict[str, str]) -> None:
        for parent in {os.path.dirname(name) for name in files}:
            (root / folder / parent).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (root / folder / name).write_text(text + "\n")

    def add(group: str, name: str, files: dict[str, str]) -> None:
        write(f"sys/devices/{group}/{name}", files)
        (root / "sys/class" / group / name).symlink_to(f"../../devices/{group}/{name}")

    (root / "sys/class" / ("infiniband" if host.rdma else "")).mkdir(parents=True)
    if host.abi:
        write("sys/class/infiniband_mad", {"abi_version": str(host.abi)})
    umads, lids = iter(host.umads), count(0x11)
    for index, ca in enumerate(host.cas):
        node = 0xA088C20300F10000 + 0x10 * index
        files = {
            "node_type": ca.node_type,
            "fw_ver": "28.39.1002",
            "hw_rev": "0x0",
            "hca_type": ca.model,
            "node_guid": colons(node, 4),
            "sys_image_guid": colons(node + 15, 4),
            "node_desc": f"host {ca.name}",
        }
        for number, port in enumerate(ca.ports, 0 if "switch" in ca.node_type else 1):
            lid = 0 if port.link == "Ethernet" else next(lids) if port.state == ACTIVE else 0xFFFF
            guid = port.guid or node + number
            for name, text in port_files(port, number, lid, guid).items():
                files[f"ports/{number}/{name}"] = text
            node_text = f"{lid} {port.state == ACTIVE:d} {number} {port.smi:d} {guid:x}"
            if host.abi and "RNIC" not in ca.node_type:
                umad = next(umads)
                for name in (f"umad{umad}", f"issm{umad}"):
                    add("infiniband_mad", name, {"ibdev": ca.name, "port": str(number)})
                    if ca.has_nodes:
                        write("dev/infiniband", {name: node_text})
        add("infiniband", ca.name, {k: v for k, v in files.items() if k not in ca.missing})
    return root
