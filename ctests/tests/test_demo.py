"""`make demo` and `make shell`: what they show, what they refuse, and what they leave behind."""

import os
import signal
import subprocess
import sys
import unittest
from pathlib import Path
from unittest import mock

from ..harness import debian, stock
from ..harness.fabric import Fabric, FabricError
from ..harness.options import SONAMES, product
from ..harness.workspace import ROOT, SetupError, scratch


def start(*arguments):
    command = [sys.executable, "-B", "-m", "examples.demo", "--prefix", product(), *arguments]
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command,
        cwd=ROOT,
        text=True,
        stdin=pipe,
        stdout=pipe,
        start_new_session=True,
        env={**os.environ, "PYTHONUNBUFFERED": "1"},
    )


class Demo(unittest.TestCase):
    def assert_nothing_is_left(self, demo):
        with self.assertRaises(ProcessLookupError):
            os.killpg(demo.pid, 0)

    def test_tour(self):
        with start() as demo:
            text, _ = demo.communicate(timeout=120)
        self.assertEqual(demo.returncode, 0)
        for soname in SONAMES:
            self.assertIn(str((product() / "lib" / soname).resolve()), text)
        self.assertIn("port 3: [SymbolErrorCounter == 999]", text)
        self.assertRegex(text, r'symbol_errors_total\{.*node="leaf1",port="3"\} 999')
        self.assert_nothing_is_left(demo)

    def test_shell(self):
        with start("--shell") as demo:
            text, _ = demo.communicate("perfquery 101 3; SIM_HOST=host5 ibaddr -L; pwd\n", 120)
        self.assertEqual(demo.returncode, 0)
        self.assertRegex(text, r"SymbolErrorCounter:\.+999\n")
        self.assertIn("LID start 205 end 205", text)
        self.assertFalse(Path(text.splitlines()[-1]).exists())
        self.assert_nothing_is_left(demo)

    def test_ctrl_c(self):
        with start() as demo:
            next(line for line in demo.stdout if line.startswith("$ ibstat"))
            children = Path(f"/proc/{demo.pid}/task/{demo.pid}/children").read_text().split()
            folder = Path(f"/proc/{children[0]}/cwd").readlink()
            os.killpg(demo.pid, signal.SIGINT)
            demo.communicate(timeout=120)
        self.assertEqual(demo.returncode, 130)
        self.assertRegex(folder.name, "^fabric-")
        self.assertFalse(folder.exists())
        self.assert_nothing_is_left(demo)

    def test_opensm_needs_the_preload(self):
        fabric = Fabric(product())
        fabric.shim = scratch() / "libumad2sim.so"
        fabric.shim.write_text("The loader ignores a preload that is no library.\n")
        # Even if the guard were broken, this test must not start OpenSM.
        with mock.patch.object(fabric, "_start_manager") as start_manager:
            with self.assertRaisesRegex(FabricError, "refusing to start OpenSM"), fabric:
                pass
            start_manager.assert_not_called()

    def test_other_distributions_use_the_path(self):
        folder, packages = scratch(), stock.Packages(("unused",), ("first", "second"))
        (folder / "present").touch(0o755)
        self.enterContext(mock.patch.object(debian, "available", return_value=False))
        self.enterContext(mock.patch.dict(os.environ, PATH=str(folder)))
        self.assertEqual(packages.program("present"), folder / "present")
        with self.assertRaisesRegex(SetupError, "absent is missing: .* first, second"):
            packages.program("absent")
