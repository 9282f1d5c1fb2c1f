"""The program of queries.c."""

from pathlib import Path

from ..harness import compiler
from ..harness.options import product
from ..harness.workspace import CTESTS, once


@once
def program() -> Path:
    return compiler.build("queries", product(), CTESTS / "tests/queries.c")
