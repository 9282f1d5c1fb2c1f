"""The fixtures that several suites use."""

from __future__ import annotations

from collections.abc import Iterator

import pytest

from .harness.fabric import Fabric
from .harness.options import product
from .harness.process import Command


@pytest.fixture
def fabric() -> Iterator[Fabric]:
    """A new small fat tree on ibsim, where OpenSM and every program run on our libraries."""
    with Fabric(product()) as running:
        yield running


@pytest.fixture
def launcher() -> Command:
    """What goes before a program's command line. The valgrind suite overrides it."""
    return ()
