"""No data race and no use of freed memory, in the scenarios that are about threads."""

import re

from ..harness import compiler, mock, process, scenarios
from ..harness.workspace import CTESTS
from .build import sanitized

FOLDER = CTESTS / "sanitizer"
OPTIONS = {"TSAN_OPTIONS": f'suppressions="{FOLDER}/suppressions" halt_on_error=1'}
ABOUT_THREADS = re.compile(r"thread|closing|interruptions")
# The sanitizer stops following a thread that is cancelled while it waits, and refuses threads in a
# forked child. With 500 threads, the context switches that are counted would be its own.
UNSUPPORTED = re.compile(r"cancel|forked_child|500_threads")
SCENARIOS = [
    scenario
    for scenario in scenarios.found("better")
    if ABOUT_THREADS.search(f"{scenario.source.stem} {scenario.name} {scenario.claim}")
    and not UNSUPPORTED.search(scenario.name)
]


def test_a_race_in_the_library_is_seen():
    program = compiler.build("race", sanitized(), FOLDER / "race.c")
    ran = process.run([program], mock.environment("single", sanitized()) | OPTIONS, timeout=60)
    assert re.search(r"ThreadSanitizer: data race.*mad_set_field", ran.stderr, re.DOTALL)


@scenarios.each(SCENARIOS)
def test_scenario(scenario):
    played = scenarios.play(scenario, sanitized(), timeout=300, MOCK_HCA="slowdown=5", **OPTIONS)
    assert not played.trouble, "\n".join(played.lines[-80:])
