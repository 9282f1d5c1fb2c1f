"""Where things are, and how a missing tool is reported."""

from __future__ import annotations

import atexit
import fcntl
import functools
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
CTESTS = ROOT / "ctests"
TARGET = ROOT / "target"

T = TypeVar("T")


class SetupError(Exception):
    """Something that a test needs is missing. The message says what to do."""


def output(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """The stdout of a command that must succeed."""
    try:
        ran = subprocess.run(
            command, cwd=cwd, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
    except FileNotFoundError as error:
        raise SetupError(f"{command[0]} is not installed") from error
    if ran.returncode:
        words = " ".join(map(str, command))
        raise SetupError(f"`{words}` failed:\n{(ran.stdout + ran.stderr)[-4000:]}")
    return ran.stdout


def scratch() -> Path:
    """A new empty folder, removed when this process ends."""
    parent = TARGET / "scratch"
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=parent))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def once(make: Callable[..., T]) -> Callable[..., T]:
    """Like functools.cache, but a second thread waits for the first one's result."""
    lock, cached = threading.RLock(), functools.cache(make)

    @functools.wraps(make)
    def get(*arguments: Hashable) -> T:
        with lock:
            return cached(*arguments)

    return get


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out of a folder, which is created if need be."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
