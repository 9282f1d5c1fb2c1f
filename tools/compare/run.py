"""Runs one command on one side's libraries."""

import contextlib
import os
import re
import resource
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Dict, FrozenSet, List, NamedTuple, Optional, Sequence

from .libraries import ANY_SONAME

# These change what the tools print, or write MADs, with their keys, where we cannot clean them.
UNWANTED = (
    *("LIBIBMAD_DEBUG_LEVEL", "LIBIBMAD_EXPLAIN"),
    *("LIBIBMAD_LEGACY_NAMES", "LIBIBUMAD_CAPTURE"),
)
LARGEST_FILE = 256 << 20


class Run(NamedTuple):
    stdout: str  # Latin-1, which keeps every byte.
    stderr: str
    status: Optional[int]  # None if it was stopped at its time limit. Below 0, a signal.
    seconds: float = 0
    loaded: FrozenSet[Path] = frozenset()
    capture: bytes = b""

    @property
    def ended(self) -> bool:
        """Whether it neither hung nor crashed."""
        return self.status is not None and self.status >= 0

    @property
    def ending(self) -> str:
        if self.status is None:
            return "stopped at the time limit"
        return f"exit status {self.status}" if self.ended else f"killed by signal {-self.status}"


class Side:
    def __init__(self, name: str, libraries: List[Path], scratch: Path) -> None:
        self.name, self.libraries, self.scratch = name, libraries, scratch
        self.environment = {k: v for k, v in os.environ.items() if k not in UNWANTED}
        if libraries:
            self._impose([self._nameable(library) for library in libraries])

    def _nameable(self, library: Path) -> Path:
        """The loader splits its variables at spaces and colons, and expands a dollar."""
        if not re.search(r"[\s:;$]", str(library)):
            return library
        link = self.scratch / f"{self.name}-{library.name}"
        link.symlink_to(library.parent)
        return link / library.name

    def _impose(self, libraries: List[Path]) -> None:
        """Only preloading overrides a tool's run path. A simulator's preload stays in front."""
        preloads = re.findall(r"[^ :]+", self.environment.get("LD_PRELOAD", ""))
        preloads = [file for file in preloads if not ANY_SONAME.match(Path(file).name)]
        folders = [str(library.parent) for library in libraries]
        folders.append(self.environment.get("LD_LIBRARY_PATH", ""))
        self.environment["LD_PRELOAD"] = ":".join([*preloads, *map(str, libraries)])
        self.environment["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))

    def run(
        self, words: Sequence[str], limit: float, capture: bool = False, **variables: str
    ) -> Run:
        with tempfile.TemporaryDirectory(dir=str(self.scratch)) as name:
            folder = Path(name)
            variables.update(LD_DEBUG="libs", LD_DEBUG_OUTPUT=str(folder / "loader"))
            if capture:
                variables["LIBIBUMAD_CAPTURE"] = str(folder / "capture")
            start = time.monotonic()
            status = execute(words, {**self.environment, **variables}, folder, limit)
            seconds = time.monotonic() - start
            out, err = (contents(folder / file).decode("latin-1") for file in ("out", "err"))
            return Run(out, err, status, seconds, loaded(folder), contents(folder / "capture"))


def contents(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""


def loaded(folder: Path) -> FrozenSet[Path]:
    """The libraries in the loader's traces, of which a script leaves several."""
    traces = os.fsdecode(b"".join(map(contents, folder.glob("loader.*"))))
    files = map(Path, re.findall(r"calling init: (.*)", traces))
    return frozenset(file.resolve() for file in files if ANY_SONAME.match(file.name))


def confine() -> None:
    """A core file would hold the keys, and a tool that runs wild must not fill the disk."""
    for kind, most in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_FSIZE, LARGEST_FILE):
        now, hard = resource.getrlimit(kind)
        if now == resource.RLIM_INFINITY or now > most:
            resource.setrlimit(kind, (most, hard))


def execute(words: Sequence[str], env: Dict[str, str], folder: Path, limit: float) -> Optional[int]:
    with (folder / "out").open("wb") as out, (folder / "err").open("wb") as err:
        process = subprocess.Popen(
            words,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
            preexec_fn=confine,
        )
    stopped = threading.Event()

    def stop() -> None:
        stopped.set()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    # With a timeout of its own, wait() sleeps in steps that would show in the times.
    timer = threading.Timer(limit, stop)
    try:
        timer.start()
        status = process.wait()
    except BaseException:
        stop()
        process.wait()
        raise
    finally:
        timer.cancel()
    timer.join()
    return None if stopped.is_set() else status
