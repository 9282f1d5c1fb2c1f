"""Lints every C, shell or Python file that git tracks. The tools go under target/."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .harness import guest_kernel, stock, venv
from .harness.compiler import WARNINGS
from .harness.workspace import ROOT, SetupError, output

SHELLCHECK = stock.Packages(("shellcheck",), ("ShellCheck",))


def tracked(suffix: str, interpreter: str = "") -> list[str]:
    """The files with this suffix, and the scripts whose #! line matches `interpreter`."""

    def is_script(name: str) -> bool:
        with (ROOT / name).open(errors="replace") as file:
            return bool(interpreter and re.match(rf"#!.*\b{interpreter}\b", file.readline(200)))

    names = output("git", "ls-files", "-z", cwd=ROOT).split("\0")
    return [n for n in names if (ROOT / n).is_file() and (n.endswith(suffix) or is_script(n))]


def passes(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def lint_c() -> bool:
    # A real compilation, because many warnings come from the optimiser.
    command = ["cc", "-O2", "-c", "-o", "/dev/null", *WARNINGS, "-Iinclude", "-Ictests/scenarios"]
    command += ["-idirafter", str(stock.opensm_include_folder())]
    files = [file for file in tracked(".c") if (ROOT / file).parent != guest_kernel.ADAPTER]
    with ThreadPoolExecutor(2) as pool:
        verdicts = list(pool.map(lambda file: passes(*command, file), files))
    if guest_kernel.supported():
        guest_kernel.fake_adapter()
    else:
        print(f"Not linted: {guest_kernel.ADAPTER} needs Debian's kernel headers for x86-64.")
    return all(verdicts)


def lint_shell() -> bool:
    program = SHELLCHECK.program("shellcheck")
    search = f"LD_LIBRARY_PATH={SHELLCHECK.library_path()}"
    return passes("env", search, program, "--external-sources", *tracked(".sh", "(ba|da)?sh"))


def lint_python() -> bool:
    tools = venv.programs("python-lint", "requirements.txt", "lint-requirements.txt")
    files = tracked(".py", "python3")
    typed = [file for file in files if not Path(file).name.startswith("test_")]
    verdicts = [
        passes(tools / "ruff", "check", *files),
        passes(tools / "ruff", "format", "--check", *files),
        passes(tools / "mypy", *typed),
    ]
    return all(verdicts)


def main() -> None:
    linters = {"c": lint_c, "shell": lint_shell, "python": lint_python}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=linters)
    try:
        sys.exit(not linters[parser.parse_args().language]())
    except SetupError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
