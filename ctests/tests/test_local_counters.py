"""examples/local_counters.c, on the mock's hosts."""

import re
import shutil
from dataclasses import dataclass

import pytest

from ..harness import compiler, mock
from ..harness.dumps import numbers
from ..harness.hosts import COUNTERS
from ..harness.options import product
from ..harness.workspace import scratch

# What `mlx5` has besides two Ethernet ports.
MLX5 = [
    "mlx5_0 port 1, no LID",
    "mlx5_1 port 1, LID 17",
    "mlx5_3 port 1, no LID",
    "mlx5_4 port 1, LID 18",
    "mlx5_5 port 1, no LID",
    "mlx5_6 port 1, LID 19",
]
# What `planes` has besides two SMI devices.
PLANES = [
    "mlx5_0 port 1, no LID",
    "mlx5_1 port 1, LID 17",
    "mlx5_2 port 1, LID 22",
    "mlx5_3 port 1, LID 23",
]


@dataclass
class Reading:
    ports: dict[str, dict[str, int]]  # The counters under each heading.
    stderr: str
    sent: list[tuple[int, bytes]]  # Each MAD, with its destination.


@pytest.fixture
def read(launcher):
    def run(host, *arguments, status=0, **variables):
        log, program = scratch() / "log", compiler.example("local_counters", product())
        ran = mock.run([*launcher, program, *arguments], host, MOCK_HCA_LOG=str(log), **variables)
        assert ran.status == status, ran.stderr
        ports = {
            heading: {label: int(value) for label, value in map(str.split, lines.splitlines())}
            for heading, lines in re.findall(r"^(\S.*)\n((?:  .*\n)*)", ran.stdout, re.M)
        }
        sent = re.findall(r"sends .* lid=(\d+) .* (\S+)$", log.read_text(), re.M)
        mads = [(int(lid), bytes.fromhex(mad.replace(".", "0"))) for lid, mad in sent]
        return Reading(ports, ran.stderr, mads)

    return run


@pytest.mark.parametrize(
    ("host", "ports"),
    [
        ("mlx5", MLX5),
        ("mlx4", ["mlx4_0 port 1, no LID", "mlx4_0 port 2, LID 17", "mlx4_1 port 2, no LID"]),
        ("switch", ["sx_ib_0 port 0, LID 17"]),
        ("roce", []),
        ("planes", PLANES),
    ],
)
def test_every_infiniband_port_and_no_other(read, host, ports):
    got = read(host)
    assert (list(got.ports), got.stderr) == (ports, "")


def test_forty_adapters(read):
    assert len(read("forty").ports) == 40


def test_values_are_those_of_perfquery(read):
    got = read("mlx4").ports["mlx4_0 port 2, LID 17"]
    basic = numbers(mock.run_stock("perfquery 17 2", "mlx4").stdout)
    extended = numbers(mock.run_stock("perfquery --extended 17 2", "mlx4").stdout)
    assert len(got) == len(COUNTERS)
    assert got == {label: (basic | extended)[label] for label in got}
    assert got["PortXmitData"] > 1 << 32


def test_a_port_without_a_lid_is_read_from_sysfs(read):
    reading = read("mlx4")
    got = reading.ports["mlx4_1 port 2, no LID"]
    assert list(got.values()) == [1000 * i + 2 for i in range(len(COUNTERS))]
    assert got["PortXmitDiscards"] == 1000 * COUNTERS.index("port_xmit_discards") + 2
    assert {lid for lid, _ in reading.sent} == {17}


def test_a_port_that_needs_a_grh_is_read_from_sysfs(read):
    got = read("no_smi", MOCK_HCA="needs_grh=1").ports["mlx5_0 port 1, needs a GRH"]
    assert list(got.values()) == [1000 * i + 1 for i in range(len(COUNTERS))]


@pytest.mark.parametrize(("lacking", "has_it"), [(0, True), (1 << 12, False)])
def test_xmit_wait_needs_its_capability(read, lacking, has_it):
    got = read("single", "-r", MOCK_HCA=f"pma_lacks={lacking}")
    assert ("PortXmitWait" in got.ports["mlx5_0 port 1, LID 17"]) == has_it
    counter_select2 = [mad[82] for _, mad in got.sent if (mad[3], mad[17]) == (2, 0x12)]
    assert counter_select2 == [has_it]


def test_only_the_option_resets(read):
    plain, resetting = read("mlx5"), read("mlx5", "-r")
    assert {mad[3] for _, mad in plain.sent} == {1}
    assert resetting.ports == plain.ports
    # Method, attribute, CounterSelect: three Gets, and only then the two Sets.
    wanted = [(1, 0x01, 0), (1, 0x12, 0), (1, 0x1D, 0), (2, 0x12, 0xFFFF), (2, 0x1D, 0xFF)]
    for lid in 17, 18, 19:
        assert [
            (m[3], m[17], m[66] << 8 | m[67]) for to, m in resetting.sent if to == lid
        ] == wanted
    assert resetting.stderr.count("not reset, since no request reaches it (no LID)") == 3


def test_it_goes_on_past_a_silent_agent(read):
    got = read("mlx5", status=1, MOCK_HCA="dead=18")
    assert list(got.ports) == [port for port in MLX5 if "mlx5_4" not in port]
    assert re.search("mlx5_4 port 1: cannot reach .*: Connection timed out", got.stderr)


def test_it_goes_on_past_ports_that_do_not_open(read):
    got = read("container", status=1)
    assert list(got.ports) == ["mlx5_2 port 1, LID 19"]
    assert got.stderr.count("cannot open the port") == 5


def test_it_goes_on_past_missing_sysfs_counters(read):
    host = mock.private_host("mlx5")
    shutil.rmtree(host / "sys/class/infiniband/mlx5_0/ports/1/counters")
    got = read(host, status=1)
    assert list(got.ports) == MLX5[1:]
    assert "mlx5_0 port 1: cannot read the counters from sysfs" in got.stderr


def test_no_adapter(read):
    got = read("empty", status=1)
    assert got.ports == {}
    assert "no InfiniBand adapter" in got.stderr


def test_bad_usage(read):
    assert read("mlx5", "--rest", status=2).ports == {}
