"""The stock diagnostic tools, and OpenSM, behave on our libraries as on the reference's.

Each row of tools.cases runs on two identical simulated fabrics, one for each pair of
libraries, and must give the same stdout, stderr and exit status on both. That is done with the
unmodified binaries of rdma-core 65, and again with the distribution's: 44 on Debian 12.
"""

from __future__ import annotations

import difflib
import re
import shlex
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from ..harness.cases import Cases
from ..harness.fabric import Fabric, FabricError, misloaded
from ..harness.options import OPTIONS, product, selected
from ..harness.reference import reference
from ..harness.stock import INFINIBAND
from ..harness.topology import FatTree
from ..harness.workspace import CTESTS

# All that may differ between two runs. Counters, LIDs and routes are never masked.
VOLATILE = [
    (re.compile(pattern), mask)
    for pattern, mask in (
        (r"(ibwarn: \[|ibpanic: \[|\[pid )\d+\]", r"\1PID]"),
        (r"(?<=rmpp )0x7[0-9a-f]{11}|(?<=data )0x[57][0-9a-f]{11}\b", "POINTER"),
        (r"(?<=generated on ).*", "DATE"),
        (r"(?<=time )[\d.]+(?= ms)|(?<=max = )[\d./]+(?= ms)", "TIME"),
    )
]
MOST_HANGS = 2
interrupted = threading.Event()


@dataclass
class Row:
    number: int
    text: str
    toolset: str | None
    fails: bool
    steps: list[list[str]]


@dataclass
class Section:
    tree: FatTree
    tests_opensm: bool
    opensm_options: list[str]
    rows: list[Row] = field(default_factory=list)


@dataclass
class Result:
    transcript: list[str] = field(default_factory=list)
    statuses: list[int | None] = field(default_factory=list)
    fault: str = ""


def parse(file: Path) -> list[Section]:
    sections: list[Section] = []
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not (words := shlex.split(line, comments=True)):
            continue
        if words[0] == "fabric":
            cut = words.index("opensm") if "opensm" in words else len(words)
            shape = {key: int(value) for key, value in (word.split("=") for word in words[1:cut])}
            managed = cut < len(words)
            tree = FatTree(**shape, numbered=not managed)
            sections.append(Section(tree, managed, words[cut + 1 :]))
            continue
        text = line.split("  #")[0].strip()
        toolset = words.pop(0)[:-1] if words[0].endswith(":") else None
        fails = words[0] == "!" and bool(words.pop(0))
        steps: list[list[str]] = [[]]
        for word in words:
            if word == ";":
                steps.append([])
            else:
                steps[-1].append(word)
        sections[-1].rows.append(Row(number, text, toolset, fails, steps))
    return sections


def perform(fabric: Fabric, tools: Path, row: Row) -> Result:
    result = Result()
    # Each set of tools brings its own libibnetdisc.
    search = INFINIBAND.library_path(tools.parent / "lib")
    if any(word in ("perfquery", "ibqueryerrors") for step in row.steps for word in step):
        fabric.preset_counters()
    with ExitStack() as servers:
        for step in row.steps:
            place, name, *arguments = step if step[0].startswith("@") else ["@host1", *step]
            node = place[1:]
            if name == "sim":
                if refusal := re.match("(#|command ).*", fabric.console(" ".join(arguments))):
                    raise FabricError(refusal[0])
            elif name == "file":
                (fabric.folder / arguments[0]).write_text("\n".join(arguments[1:]) + "\n")
            elif name == "serve":
                server = servers.enter_context(
                    fabric.server(
                        [tools / arguments[0], "-d", "-S", *arguments[1:]],
                        node,
                        "starting to serve",
                        LD_LIBRARY_PATH=search,
                    )
                )
                result.fault = result.fault or misloaded(fabric.outcome(server), fabric.libraries)
            else:
                outcome = fabric.run([tools / name, *arguments], node, LD_LIBRARY_PATH=search)
                result.fault = result.fault or misloaded(outcome, fabric.libraries)
                result.statuses.append(outcome.status)
                for stream, text in ("out", outcome.stdout), ("err", outcome.stderr):
                    for pattern, mask in VOLATILE:
                        text = pattern.sub(mask, text)
                    result.transcript += [f"{stream}: {line}" for line in text.splitlines(True)]
                result.transcript.append(
                    f"{name} hung" if outcome.status is None else f"{name} exit {outcome.status}"
                )
    return result


def play(section: Section, rows: list[Row], tools: Path, prefix: Path) -> list[Result]:
    """Run the rows in order on a fresh fabric."""
    results: list[Result] = []
    manager = prefix if section.tests_opensm else reference()
    try:
        with Fabric(prefix, section.tree, manager, section.opensm_options) as fabric:
            fabric.relay.stands_in_for = 100 + section.tree.leaves
            if fault := misloaded(fabric.outcome(fabric.manager), manager):
                raise FabricError(f"opensm {fault}")
            for row in rows:
                if interrupted.is_set():
                    raise FabricError("interrupted")
                if sum(None in result.statuses for result in results) == MOST_HANGS:
                    raise FabricError(f"not run: {MOST_HANGS} earlier rows never finished")
                try:
                    results.append(perform(fabric, tools, row))
                except FabricError as error:
                    results.append(Result(statuses=[None], fault=str(error)))
    except (FabricError, OSError) as error:
        results += [Result(fault=str(error))] * (len(rows) - len(results))
    return results


def complaints(row: Row, want: Result, got: Result) -> Iterator[str]:
    # Two runs that are broken in the same way must not count as agreement.
    statuses = want.statuses
    if (
        want.fault
        or not statuses
        or any(status is None or status < 0 for status in statuses)
        or any(statuses) != row.fails
    ):
        yield f"the case is broken on the reference: {want.fault or want.transcript[-3:]}"
    elif got.fault:
        yield got.fault
    else:
        changes = [
            line
            for line in list(difflib.unified_diff(want.transcript, got.transcript, n=0))[2:]
            if line[0] != "@"
        ]
        if not OPTIONS.show:
            changes = [line for sign in "-+" for line in [c for c in changes if c[0] == sign][:1]]
        yield from (repr(line if OPTIONS.show else line[:160]) for line in changes)


class Tools(Cases):
    def test_same(self):
        sides = (reference(), product())
        toolsets = {"65": reference() / "sbin", "44": INFINIBAND.program("perfquery").parent}
        with ThreadPoolExecutor(4) as pool, ExitStack() as on_exit:
            on_exit.callback(interrupted.set)
            jobs = []
            for section in parse(CTESTS / "conformance/tools.cases"):
                for version, tools in toolsets.items():
                    rows = [row for row in section.rows if row.toolset in (None, version)]
                    if rows := [row for row in rows if selected(row.text)]:
                        runs = [pool.submit(play, section, rows, tools, side) for side in sides]
                        jobs.append((version, rows, runs))
            for version, rows, runs in jobs:
                for row, want, got in zip(rows, *(run.result() for run in runs), strict=True):
                    found = list(complaints(row, want, got))
                    case = f"tools.cases:{row.number}, tools {version}: {row.text}"
                    self.record(case, not found, "".join(f"\n    {line}" for line in found))
