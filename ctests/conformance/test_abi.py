"""The libraries and headers are a superset of the reference's.

Compares sonames, versioned symbols, every constant, every struct layout and every prototype,
and compiles each header as old C, new C and C++ wherever the reference's compiles.
"""

import re

import pytest

from ..harness.compiler import DIALECTS, WARNINGS
from ..harness.options import SONAMES, product
from ..harness.reference import reference
from ..harness.symbols import compile_text, exports
from ..harness.workspace import output
from .header_facts import evaluate, probes, system_includes

HEADERS = (
    "ibnetdisc.h",
    "ibnetdisc_osd.h",
    "mad.h",
    "mad_osd.h",
    "umad.h",
    "umad_cm.h",
    "umad_sa.h",
    "umad_sa_mcm.h",
    "umad_sm.h",
    "umad_str.h",
    "umad_types.h",
)
# The others only warn that they are obsolete.
CURRENT = [header for header in HEADERS if not header.endswith("_osd.h")]


@pytest.mark.parametrize("soname", SONAMES)
def test_linkage(soname):
    dynamic = output("readelf", "-d", product() / "lib" / soname)
    assert f"soname: [{soname}]" in dynamic
    assert "PATH)" not in dynamic
    # In each of the others, this is the library that they need.
    assert "[libibumad.so.3]" in dynamic


@pytest.mark.parametrize("soname", SONAMES)
def test_exports(soname):
    theirs, ours = (exports(side / "lib" / soname) for side in (reference(), product()))
    assert theirs
    assert {symbol: ours.get(symbol) for symbol in theirs} == theirs
    assert [symbol for symbol in ours if "@" not in symbol or re.match("_|rust_", symbol)] == []


@pytest.mark.parametrize("header", HEADERS)
def test_declarations(header, tmp_path):
    facts = probes(reference(), header, tmp_path)
    theirs, ours = (evaluate(side, header, facts, tmp_path) for side in (reference(), product()))
    assert theirs or header not in CURRENT
    assert {name: ours.get(name) for name in theirs} == theirs
    assert system_includes(reference(), header) <= system_includes(product(), header)


@pytest.mark.parametrize(
    "headers",
    [*([header] * 2 for header in CURRENT), CURRENT, CURRENT[::-1]],
    ids=[*CURRENT, "all", "all backwards"],
)
def test_dialects(headers):
    source = "".join(f"#include <infiniband/{header}>\n" for header in headers)

    def errors(side, dialect):
        return compile_text(side, source, *dialect, "-fsyntax-only", *WARNINGS).stderr

    dialects = [dialect for dialect in DIALECTS if not errors(reference(), dialect)]
    assert dialects
    assert [errors(product(), dialect) for dialect in dialects] == [""] * len(dialects)
