"""Gathers the benchmarks' figures, and prints them together at the end."""

from __future__ import annotations

from collections.abc import Callable

import pytest

FIGURES = pytest.StashKey[list[str]]()


@pytest.fixture
def figure(pytestconfig: pytest.Config) -> Callable[[str, str], None]:
    """Reports what a row measured, whether or not it then meets its goal."""
    lines = pytestconfig.stash.setdefault(FIGURES, [])
    return lambda row, measured: lines.append(f"{row:56}{measured}")


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if lines := terminalreporter.config.stash.get(FIGURES, []):
        terminalreporter.section("medians: the reference's / ours = times faster")
        terminalreporter.write_line("\n".join(lines))
