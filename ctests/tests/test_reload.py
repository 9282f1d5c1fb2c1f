"""Repeated dlopen and dlclose."""

import unittest

from ..harness import compiler, mock
from ..harness.options import product
from ..harness.workspace import CTESTS


class Reload(unittest.TestCase):
    launcher = ()
    cycles = 1500  # More than the 1,024 pthread keys of a process.

    def test_every_cycle_works(self):
        program = compiler.build("reload", product(), "-Wl,--as-needed", CTESTS / "tests/reload.c")
        ran = mock.run([*self.launcher, program, str(self.cycles)])
        self.assertEqual((ran.status, ran.stderr), (0, ""))
        self.assertTrue(ran.stdout == "node-5 at Lid 5\n" * 2 * self.cycles, ran.stdout[-200:])
