"""Takes a run's output apart into what must stay and what may move."""

import re
from collections import Counter
from typing import Dict, List, NamedTuple, Tuple

from .run import Run

STDERR = "stderr"
# What differs between any two runs, or any two builds.
MASKS = (
    (r"(?<=: \[)\d+(?=\])", "PID"),
    (r"(?m)^\S*\.c:\d+; ", ""),
    (r"(?<=generated on ).*", "DATE"),
    (r"(?<=attached as client )\d+", "N"),
)
# Where each node's or record's lines start, for the tools that list them in no fixed order.
BLOCK_STARTS = {
    "ibstat": r"\S",
    "saquery": r"\S",
    "ibnetdiscover": r"vendid=",
    "iblinkinfo": r"\S",
    "ibqueryerrors": r"\S",
}
NODE_TITLE = re.compile(r"(switch|ca|rt)guid=")
# A counter's name and value, in each tool's output.
COUNTERS = {
    "smpquery": r"^(?P<name>[MPQ]keyViolations):\.*(?P<value>\d+)$",
    "perfquery": r"^(?P<name>(?!PortSelect)\w+):\.*(?P<value>\d+)$",
    "sminfo": r"(?P<name>activity count) (?P<value>\d+)",
    "ibqueryerrors": r"(?P<value>\d+) (?P<name>bad nodes|ports have errors)",
}
TIMEOUT = re.compile(r"_do_madrpc failed|bad status 110")
ERRORS = re.compile(r"\[(\w+) == (\d+)")


class Line(NamedTuple):
    place: str  # The title of its block, or STDERR, or nothing.
    text: str


class Reading:
    def __init__(self, tool: str, run: Run) -> None:
        self.run = run
        self.counters: Dict[Line, int] = {}
        self.blocks: List[Tuple[Line, ...]] = []
        for title, texts in blocks(tool, masked(run.stdout)):
            if tool == "ibqueryerrors" and title.startswith("Errors for "):
                self._take_errors(title, texts[1:])
            else:
                self.blocks.append(tuple(self._take(tool, title, text) for text in texts))
        self.warnings = [Line(STDERR, text) for text in masked(run.stderr).split("\n") if text]
        self.timeouts = sorted(line.text for line in self.warnings if TIMEOUT.search(line.text))
        lines = [line for block in self.blocks for line in block]
        self.lines = Counter([Line("", run.ending), *lines, *self.warnings])

    def _take(self, tool: str, title: str, text: str) -> Line:
        """The line, without the values of its counters."""
        found = re.search(COUNTERS[tool], text) if tool in COUNTERS else None
        if not found:
            return Line(title, text)
        self.counters[Line("", found.group("name"))] = int(found.group("value"))
        return Line("", text[: found.start("value")] + "N" + text[found.end("value") :])

    def _take_errors(self, title: str, texts: List[str]) -> None:
        """A node, a port or a counter is listed only once it is above its threshold."""
        for text in texts:
            port = text.partition(":")[0].strip()
            for name, value in ERRORS.findall(text):
                self.counters[Line(title, f"{port}: {name}")] = int(value)


def masked(text: str) -> str:
    for pattern, mask in MASKS:
        text = re.sub(pattern, mask, text)
    return text


def blocks(tool: str, text: str) -> List[Tuple[str, List[str]]]:
    """Each block's title and lines. Most tools print one block, which has no title."""
    if tool not in BLOCK_STARTS:
        return [("", text.split("\n"))]
    found: List[List[str]] = []
    for line in filter(None, text.split("\n")):
        if not found or re.match(BLOCK_STARTS[tool], line):
            found.append([])
        found[-1].append(line)
    return [(next(filter(NODE_TITLE.match, lines), lines[0]), lines) for lines in found]
