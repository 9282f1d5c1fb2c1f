"""The crate, built for another architecture, and Rust programs that use it."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ..harness.workspace import ROOT, TARGET, output, scratch
from .toolchain import Architecture


class Crate:
    def __init__(self, machine: Architecture) -> None:
        self.machine, self._home = machine, TARGET / "cross" / machine.gnu
        log = self._cargo(
            "rustc",
            "--lib",
            "--crate-type=rlib,staticlib",
            "--message-format=json-render-diagnostics",
        )
        artifacts = [item for item in map(json.loads, log.splitlines()) if "filenames" in item]
        folder = self._home / machine.rust_target / "debug"
        self.archive = folder / "libibmad.a"
        self._options = [f"-Ldependency={folder}/deps"]
        for artifact in artifacts:
            name = artifact["target"]["name"]
            for file in map(Path, artifact["filenames"]):
                if file.suffix == ".rlib" and file.is_relative_to(folder):
                    self._options.append(f"--extern={name}={file}")
            if name == "ibmad":
                self._options.append(f"--edition={artifact['target']['edition']}")

    def _cargo(self, command: str, *arguments: str) -> str:
        return output(
            *(os.environ.get("CARGO", "cargo"), command, "--locked", "--all-features"),
            *(f"--target-dir={self._home}", *arguments),
            cwd=ROOT,
            env=self.machine.environment(),
        )

    def test(self, target: str) -> str:
        """What the tests of a target print, such as `--lib`. They must pass."""
        runner = f"target.{self.machine.rust_target}.runner = {json.dumps(self.machine.emulator())}"
        return self._cargo("test", f"--config={runner}", target)

    def build_rust(self, source: Path) -> Path:
        program = scratch() / source.stem
        command = (*self.machine.rustc(), *self._options, "-o")
        output(*command, program, source, env=self.machine.environment())
        return program
