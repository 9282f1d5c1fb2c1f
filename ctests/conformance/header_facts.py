"""Lists every constant, layout and prototype of a header, and measures them in another."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path
from typing import Any

from ..harness.symbols import compile_text, prototypes
from ..harness.workspace import SetupError, output

PROBE_START = "int printf(const char *, ...);\nint main(void) {\n"

Entry = dict[str, Any]


def _compile(prefix: Path, header: str, *options: str | Path) -> str:
    ran = compile_text(prefix, f"#include <infiniband/{header}>\n", "cc", "-w", *options, "-xc")
    ran.check_returncode()
    return ran.stdout


def system_includes(prefix: Path, header: str) -> set[str]:
    words = _compile(prefix, header, "-M").split()
    return {re.sub(r".*include/", "", word) for word in words if word.endswith(".h")}


def own_lines(prefix: Path, header: str) -> list[str]:
    """The preprocessed lines, macro definitions kept, that come from the header itself."""
    text = _compile(prefix, header, "-E", "-dD")
    lines, inside = [], False
    for line in text.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            inside = marker[1].endswith(f"infiniband/{header}")
        elif inside:
            lines.append(line)
    return lines


def debug_entries(prefix: Path, header: str, work: Path) -> dict[int, Entry]:
    """The header's types as DWARF entries, by offset."""
    _compile(
        prefix, header, "-c", "-g", "-fno-eliminate-unused-debug-types", "-o", work / "types.o"
    )
    entries: dict[int, Entry] = {}
    parents: list[Entry] = []
    for line in output("readelf", "-W", "--debug-dump=info", work / "types.o").splitlines():
        if found := re.match(r" <(\d+)><(\w+)>: .*\(DW_TAG_(\w+)\)", line):
            entry = entries[int(found[2], 16)] = {"tag": found[3], "children": []}
            del parents[int(found[1]) :]
            if parents:
                parents[-1]["children"].append(entry)
            parents.append(entry)
        elif found := re.search(r"DW_AT_name\s*:.*?(\w+)$", line):
            parents[-1]["name"] = found[1]
        elif found := re.search(r"DW_AT_type\s*:.*<0x(\w+)>", line):
            parents[-1]["type"] = int(found[1], 16)
        elif "DW_AT_declaration" in line:
            parents[-1]["opaque"] = True
    return entries


def members(entry: Entry, entries: dict[int, Entry], path: str = "") -> list[str]:
    """Member designators, through nested unnamed structs and unions."""
    found: list[str] = []
    for member in entry["children"]:
        inner = entries[member["type"]]
        here = path + member["name"] if "name" in member else path
        if "name" in member:
            found.append(here)
        if inner["tag"] in ("structure_type", "union_type") and "name" not in inner:
            found += members(inner, entries, here + "." if "name" in member else path)
    return found


def probes(prefix: Path, header: str, work: Path) -> dict[str, str]:
    """One line of C for each fact that the header offers. The line prints the fact."""
    lines = own_lines(prefix, header)
    words = set(re.findall(r"\w+", "\n".join(lines)))
    facts: dict[str, str] = {}

    def number(name: str, *values: str) -> None:
        facts[name] = (
            f'printf("{name}={" %lld" * len(values)}\\n", '
            + ", ".join(f"(long long)({v})" for v in values)
            + ");"
        )

    for line in lines:
        macro = re.match(r"#define (\w+)(\([^)]*\))? ?(.*)", line)
        if not macro or not macro[3]:
            continue
        name = macro[1]
        facts[f"macro {name}"] = f'printf("macro {name}= %d\\n", SEEN_{name});'
        if macro[3].startswith('"'):
            facts[name] = f'printf("{name}= %s\\n", "" {name});'
        elif not macro[2] and name.isupper():
            number(name, name, f"sizeof({name})")
    entries = debug_entries(prefix, header, work)
    keywords = {
        "structure_type": "struct ",
        "union_type": "union ",
        "enumeration_type": "enum ",
        "typedef": "",
    }
    for entry in entries.values():
        if entry.get("name") not in words or entry.get("opaque"):
            continue
        if entry["tag"] == "enumerator":
            number(entry["name"], entry["name"])
        elif entry["tag"] in keywords:
            spelled = keywords[entry["tag"]] + entry["name"]
            number(spelled, f"sizeof({spelled})", f"__alignof__({spelled})")
            body = entries.get(entry.get("type", -1), entry) if entry["tag"] == "typedef" else entry
            if body["tag"] in ("structure_type", "union_type"):
                for member in members(body, entries):
                    number(f"{spelled}.{member}", f"__builtin_offsetof({spelled}, {member})")
                    number(f"{spelled}.{member} size", f"sizeof((({spelled} *)0)->{member})")
    for name, kind in prototypes(prefix, header).items():
        number(f"prototype of {name}", f"__builtin_types_compatible_p(__typeof__(&{name}), {kind})")
    return facts


def evaluate(prefix: Path, header: str, facts: dict[str, str], work: Path) -> dict[str, str]:
    """Run the probes against a prefix. Those that do not compile there are left out."""
    facts = dict(facts)
    head = f"#include <infiniband/{header}>\n" + "".join(
        f"#ifdef {n[6:]}\n#define SEEN_{n[6:]} 1\n#endif\n" for n in facts if n.startswith("macro ")
    )
    # The numbers of umad.h's ioctls use macros that it does not bring in.
    head += "#include <linux/ioctl.h>\n" + PROBE_START
    while True:
        source = work / "probe.c"
        source.write_text(head + "\n".join(facts.values()) + "\n}\n")
        built = subprocess.run(
            [
                "cc",
                "-w",
                "-ftrack-macro-expansion=0",
                f"-I{prefix}/include",
                source,
                "-o",
                work / "probe",
            ],
            capture_output=True,
            text=True,
        )
        if built.returncode == 0:
            return dict(line.split("=", 1) for line in output(work / "probe").splitlines())
        names, first = list(facts), head.count("\n") + 1
        rows = {int(n) - first for n in re.findall(r"probe\.c:(\d+):\d+: error", built.stderr)}
        broken = [names[row] for row in rows if 0 <= row < len(names)]
        if not broken:
            raise SetupError(f"the probes of {header} do not build:\n{built.stderr}")
        for name in broken:
            del facts[name]
