"""No memory error and no leak, in every C test that needs no simulator."""

import shutil

from ..harness import compiler, process, scenarios, symbols
from ..harness.cases import Cases
from ..harness.options import product
from ..harness.workspace import CTESTS, SetupError
from ..tests import test_legacy, test_local_counters, test_reload

if not (PROGRAM := shutil.which("valgrind")):
    raise SetupError("valgrind is not installed")
LOST = "definite,indirect,possible"
# The scenarios' timeouts and latencies suit native speed.
SLOW_CLOCK = "slowdown=10"
VALGRIND = (
    *(PROGRAM, "--quiet", "--error-exitcode=99", "--fair-sched=yes", "--leak-check=full"),
    *(f"--show-leak-kinds={LOST}", f"--errors-for-leak-kinds={LOST}"),
)


def judge(scenario):
    played = scenarios.play(
        scenario, product(), launcher=VALGRIND, timeout=300, MOCK_HCA=SLOW_CLOCK
    )
    # A forked child's errors need not reach the exit status.
    report = [line for line in played.lines if line.startswith("==")]
    return "\n".join([played.trouble, *report[:40]]).strip()


class Memory(Cases):
    def test_scenarios(self):
        for kind in "better", "same":
            for scenario, wrong in scenarios.judged(kind, product(), judge):
                self.record(str(scenario), not wrong, wrong)

    def test_codec(self):
        client = compiler.build("codec", product(), CTESTS / "conformance/codec.c")
        command = [*VALGRIND, client, "1", *symbols.formatters(product())]
        ran = process.run(command, {"LD_LIBRARY_PATH": str(product() / "lib")}, timeout=600)
        report = [line for line in ran.stderr.splitlines() if line.startswith("==")]
        self.assertEqual((ran.status, report[:40]), (0, []))


class Legacy(test_legacy.Alone):
    launcher = VALGRIND


class LocalCounters(test_local_counters.LocalCounters):
    launcher = VALGRIND


class Reload(test_reload.Reload):
    launcher = VALGRIND
    cycles = 5
