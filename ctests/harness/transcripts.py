"""Compares what two runs printed."""

from __future__ import annotations

import os
from itertools import zip_longest


def difference(wanted: list[str], got: list[str]) -> str:
    """Where two transcripts first part, or nothing."""
    for number, (a, b) in enumerate(zip_longest(wanted, got, fillvalue="(nothing)"), 1):
        if a != b:
            column = len(os.path.commonprefix([a, b]))
            a, b = (
                line[:160] if column < 120 else f"{line[:70]} ... {line[column - 16 :][:64]}"
                for line in (a, b)
            )
            return f"line {number}, column {column + 1}\n    reference: {a}\n    candidate: {b}"
    return ""
