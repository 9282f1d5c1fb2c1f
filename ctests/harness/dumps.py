"""Reads what the stock tools print."""

from __future__ import annotations

import re


def fields(text: str) -> dict[str, str]:
    """The `Label:.....value` lines of a dump."""
    return dict(re.findall(r"^(\w+):\.+(.*)$", text, re.M))


def numbers(text: str) -> dict[str, int]:
    """Those of the fields that are decimal."""
    return {label: int(value) for label, value in fields(text).items() if value.isdecimal()}
