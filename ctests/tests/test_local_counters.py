"""examples/local_counters.c, on the mock's hosts."""

import re
import shutil
import unittest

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


class LocalCounters(unittest.TestCase):
    launcher = ()

    def ports(self, host, *arguments, status=0, **variables):
        """The counters under each heading. Keeps stderr, and the MADs that were sent."""
        log, program = scratch() / "log", compiler.example("local_counters", product())
        command = [*self.launcher, program, *arguments]
        ran = mock.run(command, host, MOCK_HCA_LOG=str(log), **variables)
        self.assertEqual(ran.status, status, ran.stderr)
        self.stderr = ran.stderr
        sent = re.findall(r"sends .* lid=(\d+) .* (\S+)$", log.read_text(), re.M)
        self.sent = [(int(lid), bytes.fromhex(mad.replace(".", "0"))) for lid, mad in sent]
        return {
            heading: {label: int(value) for label, value in map(str.split, lines.splitlines())}
            for heading, lines in re.findall(r"^(\S.*)\n((?:  .*\n)*)", ran.stdout, re.M)
        }

    def test_every_infiniband_port_and_no_other(self):
        self.assertEqual(list(self.ports("mlx5")), MLX5)
        self.assertEqual(self.stderr, "")
        dual = ["mlx4_0 port 1, no LID", "mlx4_0 port 2, LID 17", "mlx4_1 port 2, no LID"]
        self.assertEqual(list(self.ports("mlx4")), dual)
        self.assertEqual(list(self.ports("switch")), ["sx_ib_0 port 0, LID 17"])
        self.assertEqual(len(self.ports("forty")), 40)
        self.assertEqual(self.ports("roce"), {})

    def test_values_are_those_of_perfquery(self):
        got = self.ports("mlx4")["mlx4_0 port 2, LID 17"]
        basic = numbers(mock.run_stock("perfquery 17 2", "mlx4").stdout)
        extended = numbers(mock.run_stock("perfquery --extended 17 2", "mlx4").stdout)
        self.assertEqual(len(got), len(COUNTERS))
        self.assertEqual(got, {label: (basic | extended)[label] for label in got})
        self.assertGreater(got["PortXmitData"], 1 << 32)

    def test_a_port_without_a_lid_is_read_from_sysfs(self):
        got = self.ports("mlx4")["mlx4_1 port 2, no LID"]
        self.assertEqual(list(got.values()), [1000 * i + 2 for i in range(len(COUNTERS))])
        self.assertEqual(got["PortXmitDiscards"], 1000 * COUNTERS.index("port_xmit_discards") + 2)
        self.assertEqual({lid for lid, _ in self.sent}, {17})

    def test_only_the_option_resets(self):
        before = self.ports("mlx5")
        self.assertEqual({mad[3] for _, mad in self.sent}, {1})
        self.assertEqual(self.ports("mlx5", "-r"), before)
        # Method, attribute, CounterSelect: three Gets, and only then the two Sets.
        wanted = [(1, 0x01, 0), (1, 0x12, 0), (1, 0x1D, 0), (2, 0x12, 0xFFFF), (2, 0x1D, 0xFF)]
        for lid in 17, 18, 19:
            sent = [(m[3], m[17], m[66] << 8 | m[67]) for to, m in self.sent if to == lid]
            self.assertEqual(sent, wanted)
        self.assertEqual(self.stderr.count("not reset, since it has no LID"), 3)

    def test_it_goes_on_past_a_silent_agent(self):
        got = self.ports("mlx5", status=1, MOCK_HCA="dead=18")
        self.assertEqual(list(got), [port for port in MLX5 if "mlx5_4" not in port])
        self.assertRegex(self.stderr, "mlx5_4 port 1: cannot reach .*: Connection timed out")

    def test_it_goes_on_past_ports_that_do_not_open(self):
        self.assertEqual(list(self.ports("container", status=1)), ["mlx5_2 port 1, LID 19"])
        self.assertEqual(self.stderr.count("cannot open the port"), 5)

    def test_it_goes_on_past_missing_sysfs_counters(self):
        host = mock.private_host("mlx5")
        shutil.rmtree(host / "sys/class/infiniband/mlx5_0/ports/1/counters")
        self.assertEqual(list(self.ports(host, status=1)), MLX5[1:])
        self.assertIn("mlx5_0 port 1: cannot read the counters from sysfs", self.stderr)

    def test_no_adapter_and_bad_usage(self):
        self.assertEqual(self.ports("empty", status=1), {})
        self.assertIn("no InfiniBand adapter", self.stderr)
        self.assertEqual(self.ports("mlx5", "--rest", status=2), {})
