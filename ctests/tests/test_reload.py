"""Repeated dlopen and dlclose."""

from ..harness import compiler, mock
from ..harness.options import product
from ..harness.workspace import CTESTS


def test_every_cycle_works(launcher):
    # More than the 1,024 pthread keys of a process. Valgrind sees a leak in the first few.
    cycles = 5 if launcher else 1500
    program = compiler.build("reload", product(), "-Wl,--as-needed", CTESTS / "tests/reload.c")
    ran = mock.run([*launcher, program, str(cycles)])
    assert (ran.status, ran.stderr) == (0, "")
    assert ran.stdout.splitlines() == ["node-5 at Lid 5"] * 2 * cycles
