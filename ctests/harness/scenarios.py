"""Builds and runs the C scenarios. ctests/scenarios/scenario.h says how to write one."""

from __future__ import annotations

import re
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import compiler, mock, process
from .options import OPTIONS, selected
from .workspace import CTESTS, SetupError, once

FOLDER = CTESTS / "scenarios"
ENDED = "scenario ended"
VOLATILE = ((r": \[\d+\]", ": [pid]"), (r"\b0x[0-9a-f]{12}\b", "ADDRESS"), (r"\bfd \d+", "fd N"))


@dataclass
class Scenario:
    client: Path
    name: str
    host: str
    claim: str

    def __str__(self) -> str:
        return f"{self.name} on {self.host}"


@dataclass
class Transcript:
    lines: list[str]
    trouble: str  # Empty if it ran to its end.


@once
def _support(prefix: Path) -> Path:
    return compiler.build("scenario.o", prefix, "-c", "-O0", FOLDER / "scenario.c")


def _listed(source: Path, prefix: Path) -> list[Scenario]:
    objects = (source, _support(prefix), mock.library())
    client = compiler.build(source.stem, prefix, "-O0", f"-I{FOLDER}", *objects)
    listing = process.run([client], mock.environment("bare", prefix))
    if listing.status != 0 or not listing.stdout:
        raise SetupError(f"{source} lists no scenario: {listing}")
    rows = (line.split("\t") for line in listing.stdout.splitlines())
    return [
        Scenario(client, name, host, claim) for name, hosts, claim in rows for host in hosts.split()
    ]


def judged(
    kind: str, built_against: Path, judge: Callable[[Scenario], str]
) -> Iterator[tuple[Scenario, str]]:
    """Each selected scenario of the folder `kind`, with what `judge` finds wrong in it."""
    pool = ThreadPoolExecutor(3)
    try:
        sources = sorted((FOLDER / kind).glob("*.c"))
        files = pool.map(lambda source: _listed(source, built_against), sources)
        chosen = [scenario for file in files for scenario in file if selected(str(scenario))]
        yield from zip(chosen, pool.map(judge, chosen), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)


def play(
    scenario: Scenario,
    prefix: Path,
    log: bool = False,
    launcher: process.Command = (),
    timeout: float = 10,
    **variables: str,
) -> Transcript:
    """Run a scenario on a prefix's libraries. With `log`, the MADs sent join the transcript."""
    env = mock.environment(scenario.host, prefix) | ({"MOCK_HCA_LOG": "-"} if log else {})
    env |= {"SCENARIO_LIBRARIES": str(prefix / "lib"), **variables}
    command = [*launcher, scenario.client, scenario.name]
    ran = process.run(command, env, scenario.client.parent, timeout, stderr="stdout")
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
