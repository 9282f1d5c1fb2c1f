"""Each installed header stands alone in every dialect, and all that it declares links."""

import pytest

from ..harness import process
from ..harness.compiler import DIALECTS, WARNINGS
from ..harness.options import product
from ..harness.symbols import compile_text, exports, prototypes

HEADERS = (
    *("common.h", "mad.h", "mad_ext.h", "mad_osd.h", "umad.h", "umad_cm.h", "umad_sa.h"),
    *("umad_sa_mcm.h", "umad_sm.h", "umad_str.h", "umad_types.h"),
    *("ibnetdisc.h", "ibnetdisc_ext.h", "ibnetdisc_osd.h"),
)
LIBRARIES = ("ibcommon", "ibmad", "ibnetdisc", "ibumad")


def including(*headers):
    return "".join(f"#include <infiniband/{header}>\n" for header in headers)


def test_installed():
    assert {file.name for file in (product() / "include/infiniband").iterdir()} == set(HEADERS)


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect[2])
@pytest.mark.parametrize(
    "headers",
    [*([header] * 2 for header in HEADERS), HEADERS, HEADERS[::-1]],
    ids=[*HEADERS, "all", "all backwards"],
)
def test_no_warning(headers, dialect):
    ran = compile_text(product(), including(*headers), *dialect, "-fsyntax-only", *WARNINGS)
    assert (ran.returncode, ran.stderr) == (0, "")


@pytest.mark.parametrize("compiler", ["cc -xc", "c++ -xc++"])
@pytest.mark.parametrize("header", HEADERS)
def test_every_declared_function_links(header, compiler, tmp_path):
    """In C++ too, where a declaration outside extern "C" would not."""
    flags = (f"-L{product()}/lib", *(f"-l{name}" for name in LIBRARIES))
    program, search = tmp_path / "linked", str(product() / "lib")
    table = "".join(f"(void *)&{name}, " for name in prototypes(product(), header))
    source = f"{including(header)}void *all[] = {{ {table}0 }};\nint main() {{ return 0; }}\n"
    command = (*compiler.split(), "-w", "-o", program, "-Wl,--no-as-needed", *flags)
    built = compile_text(product(), source, *command)
    assert built.returncode == 0, built.stderr
    ran = process.run([program], {"LD_LIBRARY_PATH": search, "LD_BIND_NOW": "1"})
    assert ran.status == 0, ran.stderr


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_exported_function_is_declared(library):
    declared = {name for header in HEADERS for name in prototypes(product(), header)}
    symbols = exports(product() / f"lib/lib{library}.so")
    functions = {name.partition("@")[0] for name, kind in symbols.items() if kind == "FUNC"}
    assert functions
    assert functions <= declared
