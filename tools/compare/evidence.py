"""The folder for a bug report: each difference's outputs and capture, without keys."""

import os
import tempfile
from pathlib import Path
from typing import Dict

from .keys import Keys
from .run import Run
from .trial import Trial


def transcript(trial: Trial, run: Run) -> str:
    line = ascii(" ".join(trial.words))[1:-1]
    return f"$ {line}\n{run.stdout}--- stderr\n{run.stderr}--- {run.ending}\n"


def new_folder(parent: str) -> Path:
    """One that only its owner can read. Root may not be able to write in an NFS home."""
    try:
        return Path(tempfile.mkdtemp(prefix="ibmad-compare-", dir=parent)).resolve()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="ibmad-compare-"))


def keep(folder: Path, trials: Dict[int, Trial], keys: Keys) -> None:
    """`trials` are the differences, by their numbers in the report."""
    for number, trial in trials.items():
        stem = f"{number:02}-{trial.command.tool}"
        ours = trial.on_ours[-1].run
        runs = {"system": trial.on_system[-2].run, "ours": ours}
        runs["system-again"] = trial.on_system[-1].run
        for side, run in runs.items():
            text = keys.clean_text(transcript(trial, run))
            write(folder / f"{stem}.{side}.txt", text.encode("latin-1"))
        write(folder / f"{stem}.pcap", keys.clean_capture(ours.capture))


def keep_report(folder: Path, report: str, keys: Keys) -> None:
    host = os.uname()
    text = f"{report}\n{host.sysname} {host.release} {host.machine}\n"
    write(folder / "report.txt", os.fsencode(keys.clean_text(text)))


def write(file: Path, data: bytes) -> None:
    file.touch(0o600)
    file.write_bytes(data)
