"""Puts valgrind before every program that takes the launcher."""

from __future__ import annotations

import shutil

import pytest

from ..harness.process import Command
from ..harness.workspace import CTESTS, SetupError

LOST = "definite,indirect,possible"


@pytest.fixture
def launcher() -> Command:
    if not (valgrind := shutil.which("valgrind")):
        raise SetupError("valgrind is not installed")
    return (
        *(valgrind, "--quiet", "--error-exitcode=99", "--fair-sched=yes", "--leak-check=full"),
        *(f"--show-leak-kinds={LOST}", f"--errors-for-leak-kinds={LOST}"),
        f"--suppressions={CTESTS}/valgrind/open_ports.supp",
    )
