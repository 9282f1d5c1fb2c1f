"""Each installed header stands alone in every dialect, and all that it declares links."""

from ..harness import process
from ..harness.cases import Cases
from ..harness.compiler import DIALECTS, WARNINGS
from ..harness.options import product
from ..harness.symbols import compile_text, exports, prototypes
from ..harness.workspace import scratch

HEADERS = (
    *("common.h", "mad.h", "mad_ext.h", "mad_osd.h", "umad.h", "umad_cm.h", "umad_sa.h"),
    *("umad_sa_mcm.h", "umad_sm.h", "umad_str.h", "umad_types.h"),
)
LIBRARIES = ("ibcommon", "ibmad", "ibumad")


def including(*headers):
    return "".join(f"#include <infiniband/{header}>\n" for header in headers)


class Headers(Cases):
    def test_installed(self):
        found = [file.name for file in (product() / "include/infiniband").iterdir()]
        self.assertCountEqual(found, HEADERS)

    def test_no_warning(self):
        for headers in [*([header] * 2 for header in HEADERS), HEADERS, HEADERS[::-1]]:
            for dialect in DIALECTS:
                command = (*dialect, "-fsyntax-only", *WARNINGS)
                ran = compile_text(product(), including(*headers), *command)
                case = f"{' '.join(dict.fromkeys(headers))} {dialect[2]}"
                self.record(case, ran.returncode == 0 and not ran.stderr, ran.stderr[:600])

    def test_every_declared_function_links(self):
        """In C++ too, where a declaration outside extern "C" would not."""
        flags = (f"-L{product()}/lib", *(f"-l{name}" for name in LIBRARIES))
        program, search = scratch() / "linked", str(product() / "lib")
        for header in HEADERS:
            names = prototypes(product(), header)
            table = "".join(f"(void *)&{name}, " for name in names)
            source = (
                f"{including(header)}void *all[] = {{ {table}0 }};\nint main() {{ return 0; }}\n"
            )
            for compiler in ("cc", "-xc"), ("c++", "-xc++"):
                command = (*compiler, "-w", "-o", program, "-Wl,--no-as-needed", *flags)
                built = compile_text(product(), source, *command)
                with self.subTest(f"{len(names)} functions of {header}, {compiler[0]}"):
                    self.assertEqual(built.returncode, 0, built.stderr)
                    ran = process.run([program], {"LD_LIBRARY_PATH": search, "LD_BIND_NOW": "1"})
                    self.assertEqual(ran.status, 0, ran.stderr)

    def test_every_exported_function_is_declared(self):
        declared = {name for header in HEADERS for name in prototypes(product(), header)}
        for library in LIBRARIES:
            symbols = exports(product() / f"lib/lib{library}.so")
            functions = {name.partition("@")[0] for name, kind in symbols.items() if kind == "FUNC"}
            with self.subTest(library):
                self.assertTrue(functions)
                self.assertEqual(functions - declared, set())
