"""Finds, builds and runs the C scenarios. ctests/scenarios/scenario.h says how to write one."""

from __future__ import annotations

import ast
import re
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from . import compiler, mock, process
from .options import OPTIONS
from .workspace import CTESTS, ROOT, SetupError, once, output

FOLDER = CTESTS / "scenarios"
ENDED = "scenario ended"
VOLATILE = ((r": \[\d+\]", ": [pid]"), (r"\b0x[0-9a-f]{12}\b", "ADDRESS"), (r"\bfd \d+", "fd N"))


@dataclass(frozen=True)
class Scenario:
    source: Path
    name: str
    host: str
    claim: str

    def __str__(self) -> str:
        return f"{self.name} on {self.host}"


@dataclass
class Transcript:
    lines: list[str]
    trouble: str  # Empty if it ran to its end.


def _listed(source: Path) -> Iterator[Scenario]:
    """Reads the preprocessor's output, so that a file that does not compile fails alone."""
    text = output("cc", "-E", "-P", f"-I{ROOT}/include", f"-I{FOLDER}", source)
    if not (calls := re.findall(r'add_scenario\((".*?"), scenario_\w+\);', text)):
        raise SetupError(f"{source} has no scenario")
    for name, hosts, claim in map(ast.literal_eval, calls):
        yield from (Scenario(source, name, host, claim) for host in hosts.split())


def found(*kinds: str) -> list[Scenario]:
    """The scenarios of the folders `kinds`, once for each of their hosts."""
    sources = [source for kind in kinds for source in sorted((FOLDER / kind).glob("*.c"))]
    return [scenario for source in sources for scenario in _listed(source)]


def each(scenarios: list[Scenario]) -> Callable[..., object]:
    """Runs a test for each `scenario`. Those of a file go to one worker, which builds it."""
    group = pytest.mark.xdist_group
    return pytest.mark.parametrize(
        "scenario", [pytest.param(s, id=str(s), marks=group(s.source.name)) for s in scenarios]
    )


@once
def _support(prefix: Path) -> Path:
    return compiler.build("scenario.o", prefix, "-c", "-O0", FOLDER / "scenario.c")


@once
def _client(source: Path, prefix: Path) -> Path:
    objects = (source, _support(prefix), mock.library())
    return compiler.build(source.stem, prefix, "-O0", f"-I{FOLDER}", *objects)


def play(
    scenario: Scenario,
    prefix: Path,
    built_against: Path | None = None,
    log: bool = False,
    launcher: process.Command = (),
    timeout: float = 30,
    **variables: str,
) -> Transcript:
    """Run a scenario on a prefix's libraries. With `log`, the MADs sent join the transcript."""
    client = _client(scenario.source, built_against or prefix)
    env = mock.environment(scenario.host, prefix) | ({"MOCK_HCA_LOG": "-"} if log else {})
    env |= {"SCENARIO_LIBRARIES": str(prefix / "lib"), **variables}
    command = [*launcher, client, scenario.name]
    ran = process.run(command, env, client.parent, timeout, stderr="stdout")
    text = ran.stdout
    if OPTIONS.show:
        print(f"== {scenario}, with {prefix}\n{text}", end="")
    for pattern, mask in VOLATILE:
        text = re.sub(pattern, mask, text)
    lines = text.splitlines()
    return Transcript(lines, _trouble(ran.status, lines))


def _trouble(status: int | None, lines: list[str]) -> str:
    if status is None or status == -signal.SIGXCPU:
        return "hang"
    if status < 0:
        return f"crash ({signal.Signals(-status).name})"
    if status == 0 and ENDED in lines:
        return ""
    unmet = (line for line in lines if line.startswith("unmet: "))
    return next(unmet, f"exit {status}: {lines[-1] if lines else 'no output'}")
