"""The Rust tests, the struct layouts and driver.c, on each architecture."""

import os
import re

import pytest

from ..harness.compiler import WARNINGS
from ..harness.workspace import CTESTS, ROOT
from . import layouts
from .crate import Crate
from .toolchain import ARCHITECTURES

CHOSEN = os.environ.get("CROSS_ARCHITECTURES", "").split() or list(ARCHITECTURES)
RUST_TESTS = ["--lib", *sorted(f"--test={f.parent.name}" for f in ROOT.glob("tests/*/main.rs"))]


@pytest.fixture(
    scope="module", params=[pytest.param(a, marks=pytest.mark.xdist_group(a)) for a in CHOSEN]
)
def machine(request):
    return ARCHITECTURES[request.param]


@pytest.fixture(scope="module")
def crate(machine):
    return Crate(machine)


@pytest.mark.parametrize("target", RUST_TESTS)
def test_rust(crate, target):
    assert re.search(r"test result: ok\. [1-9]", crate.test(target))


def test_rust_structs_have_the_layout_of_our_headers(crate):
    in_rust, in_c = layouts.rust_and_headers(crate)
    assert in_rust
    assert in_rust == in_c


def test_our_headers_have_the_layouts_of_debian_s(machine):
    ours, theirs = layouts.headers_and_debian(machine)
    assert theirs
    assert ours == theirs


def test_the_driver_s_interface(machine, crate):
    driver = machine.build_c(
        CTESTS / "cross/driver.c", *WARNINGS, f"-I{ROOT}/include", crate.archive
    )
    assert machine.run(driver)
