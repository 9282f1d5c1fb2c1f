"""The libraries and headers are a superset of the reference's.

Compares sonames, versioned symbols, every constant, every struct layout and every prototype,
and compiles each header as old C, new C and C++ wherever the reference's compiles.
"""

import re

from ..harness.cases import Cases
from ..harness.compiler import DIALECTS, WARNINGS
from ..harness.options import SONAMES, product
from ..harness.reference import reference
from ..harness.symbols import compile_text, exports
from ..harness.workspace import output, scratch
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


class Abi(Cases):
    def test_libraries(self):
        for name in SONAMES:
            ours = product() / "lib" / name
            dynamic, offered = output("readelf", "-d", ours), exports(ours)
            self.record(f"{name} has its soname", f"soname: [{name}]" in dynamic)
            self.record(f"{name} has no run path", "PATH)" not in dynamic)
            if not name.startswith("libibumad"):
                self.record(f"{name} links libibumad.so.3", "[libibumad.so.3]" in dynamic)
            for symbol, kind in exports(reference() / "lib" / name).items():
                self.record(f"{name} exports {kind} {symbol}", offered.get(symbol) == kind)
            stray = sorted(s for s in offered if "@" not in s or re.match(r"_|rust_", s))
            self.record(name, not stray, f"unversioned or internal exports {stray[:5]}")

    def test_declarations(self):
        ours, theirs, work = product(), reference(), scratch()
        for header in HEADERS:
            facts = probes(theirs, header, work)
            expected, actual = (evaluate(side, header, facts, work) for side in (theirs, ours))
            for name, value in expected.items():
                got = actual.get(name, " missing")
                self.record(f"{header}: {name}", got == value, f"is{got}, not{value}")
            lost = sorted(system_includes(theirs, header) - system_includes(ours, header))
            self.record(header, not lost, f"no longer brings in {lost[:5]}")

    def test_dialects(self):
        # These only warn that they are obsolete.
        current = [header for header in HEADERS if not header.endswith("_osd.h")]
        for headers in [*([header] * 2 for header in current), current, current[::-1]]:
            source = "".join(f"#include <infiniband/{header}>\n" for header in headers)
            for dialect in DIALECTS:
                theirs, ours = (
                    compile_text(side, source, *dialect, "-fsyntax-only", *WARNINGS)
                    for side in (reference(), product())
                )
                if theirs.returncode == 0:
                    self.record(f"{headers} {dialect[2]}", ours.returncode == 0, ours.stderr)
