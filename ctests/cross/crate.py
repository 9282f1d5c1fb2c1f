"""The crate, built for another architecture, and Rust programs that use it."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ..harness.workspace import ROOT, TARGET, output, scratch
from .toolchain import Architecture

HOME = TARGET / "cross"


class Crate:
    """Tests are compiled by rustc, because `cargo test` would also build cbindgen for them."""

    def __init__(self, machine: Architecture) -> None:
        self.machine = machine
        log = output(
            *(os.environ.get("CARGO", "cargo"), "rustc", "--locked", f"--target-dir={HOME}"),
            *(
                "--all-features",
                "--lib",
                "--crate-type=rlib,staticlib",
                "--message-format=json-render-diagnostics",
            ),
            cwd=ROOT,
            env=machine.environment(),
        )
        artifacts = [item for item in map(json.loads, log.splitlines()) if "filenames" in item]
        folder = HOME / machine.rust_target / "debug"
        self.archive = folder / "libibmad.a"
        self._options = [f"-Ldependency={folder}/deps"]
        for artifact in artifacts:
            name = artifact["target"]["name"]
            for file in map(Path, artifact["filenames"]):
                if file.suffix == ".rlib" and file.is_relative_to(folder):
                    self._options.append(f"--extern={name}={file}")
            if name == "ibmad":
                self._options += [f'--cfg=feature="{feature}"' for feature in artifact["features"]]
                self._options.append(f"--edition={artifact['target']['edition']}")

    def build_rust(self, source: Path, *options: str) -> Path:
        program = scratch() / source.stem
        command = (*self.machine.rustc(), *self._options, *options, "-o")
        output(*command, program, source, env=self.machine.environment())
        return program
