"""The port that OpenSM takes when it is given none, on mock hosts with odd devices."""

import os
import select
import subprocess

import pytest

from ..harness import mock
from ..harness.hosts import POLLING, Ca, Host, Port, build_host, ethernet, small
from ..harness.options import product
from ..harness.stock import INFINIBAND

GUID = 0x0002C90300000777
WANTED = Ca("mock_m", [Port(POLLING, pkeys=2, guid=GUID)])
NOTHING = ("ports/1/gids/0", "ports/1/rate", "ports/1/pkeys/0")


def odd_devices(name):
    return {
        "no GID": Ca(name, [ethernet()], missing=("ports/1/gids/0",)),
        "MANA": Ca(name, [ethernet(("0: NOP", "0: <unknown>"))], missing=NOTHING),
        "twelve Ethernet ports": Ca(name, [ethernet() for _ in range(12)]),
        "twelve uncabled ports": Ca(name, [Port(POLLING, pkeys=1) for _ in range(12)]),
        "no rate": small(name, POLLING, "ports/1/rate"),
    }


def require_the_mock(root, names, folder):
    """Without the mock, OpenSM would take over the machine's real fabric. No probe sends a MAD."""
    counts = folder / "counts"
    mock.run_stock("opensm --version", root, MOCK_HCA_COUNTS=str(counts))
    assert counts.exists(), "refusing to start OpenSM: it does not load the mock"
    seen = mock.run_stock("ibstat --list_of_cas", root).stdout.split()
    assert seen == sorted(names), "refusing to start OpenSM: these are not the mock's adapters"


def first_registration(root, folder, *options):
    """The mock's line for OpenSM's first agent, or nothing if OpenSM ends before it has one."""
    (folder / "opensm.conf").touch()
    command = [INFINIBAND.program("opensm"), "-F", "opensm.conf", "-f", "opensm.log", *options]
    reader, writer = os.pipe()
    env = mock.environment(root, product()) | {
        "LD_LIBRARY_PATH": INFINIBAND.library_path(product() / "lib"),
        "MOCK_HCA_LOG": f"/proc/self/fd/{writer}",
        "OSM_CACHE_DIR": ".",
        "OSM_TMP_DIR": ".",
    }
    with (
        open(reader) as log,
        subprocess.Popen(
            command, env=env, cwd=folder, stdin=subprocess.DEVNULL, pass_fds=[writer]
        ) as opensm,
    ):
        os.close(writer)
        try:
            return log.readline() if select.select([log], [], [], 60)[0] else ""
        finally:
            opensm.kill()


@pytest.mark.parametrize("options", [(), (f"--guid={GUID:#x}",)], ids=["default", "named"])
@pytest.mark.parametrize("name", ["mock_a", "mock_z"])
@pytest.mark.parametrize("kind", odd_devices(""))
def test_it_binds_to_the_infiniband_port(kind, name, options, tmp_path):
    root = build_host(tmp_path / "host", Host([WANTED, odd_devices(name)[kind]]))
    require_the_mock(root, [WANTED.name, name], tmp_path)
    assert first_registration(root, tmp_path, *options).startswith("umad0 registers")
    assert mock.run_stock("ibstat", root).stdout.count("CA 'mock_") == 2
