"""Runs one suite: every test_*.py of its folder, with a count of cases for each."""

from __future__ import annotations

import argparse
import signal
import sys
import time
import traceback
import unittest
from pathlib import Path
from typing import Any

from .harness.cases import CaseFailure
from .harness.options import OPTIONS
from .harness.workspace import CTESTS, SetupError

SUITES = ("tests", "conformance", "valgrind", "bench")


class Tally(unittest.TestResult):
    """Counts a test, or each of its subtests if it has any. A skip is a failure."""

    def __init__(self) -> None:
        super().__init__()
        self.passed = self.failed = 0
        self.has_subtests = False

    def startTest(self, test: unittest.TestCase) -> None:
        self.has_subtests = False

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.passed += not self.has_subtests

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        self.has_subtests = True
        if err:
            self.addError(subtest, err)
        else:
            self.passed += 1

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        _, error, trace = err
        if isinstance(error, CaseFailure | SetupError):
            self.fail(test, str(error))
        else:
            frames = [f for f in traceback.extract_tb(trace) if "/unittest/" not in f.filename]
            lines = [*traceback.format_list(frames), *traceback.format_exception_only(error)]
            self.fail(test, "\n" + "".join(lines))

    addFailure = addExpectedFailure = addError

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.fail(test, f"skipped: {reason}")

    def fail(self, test: unittest.TestCase, why: str) -> None:
        self.failed += 1
        print(f"FAIL {test.id().removeprefix('ctests.')}: {why}", flush=True)


def run_module(suite: str, name: str) -> bool:
    tally, start = Tally(), time.monotonic()
    unittest.defaultTestLoader.loadTestsFromName(f"ctests.{suite}.test_{name}").run(tally)
    took = time.monotonic() - start
    print(
        f"{suite} {name}: {tally.passed} passed, {tally.failed} failed ({took:.0f} s)", flush=True
    )
    return tally.passed > 0 and not tally.failed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m ctests", description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("names", nargs="*", metavar="NAME", help="run only test_NAME.py")
    parser.add_argument("--prefix", type=Path, help="the libraries under test (target/stage)")
    parser.add_argument("--reference", type=Path, help="a prefix of rdma-core 65 (conda-forge's)")
    parser.add_argument("--match", metavar="REGEX", help="only these scenarios and tool rows")
    parser.add_argument("--show", action="store_true", help="print transcripts in full")
    given = vars(parser.parse_intermixed_args())
    suite, names = given.pop("suite"), given.pop("names")
    vars(OPTIONS).update({name: value for name, value in given.items() if value})
    files = sorted((CTESTS / suite).glob("test_*.py"))
    names = names or [file.stem.removeprefix("test_") for file in files]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        failed = [name for name in names if not run_module(suite, name)]
    except KeyboardInterrupt:
        return 130
    if failed:
        print(f"{suite} FAILED: {' '.join(failed)}")
    return bool(failed)


sys.exit(main())
