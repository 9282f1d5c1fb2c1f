"""One whole comparison: the announcement, each command in its turn, and the verdict."""

import argparse
import itertools
from typing import Dict, List

from . import deliberate, evidence, obstacles
from .addresses import Addresses
from .keys import Keys
from .obstacles import CannotRun, printable
from .plan import Command, Reach
from .report import Report
from .run import Side
from .tools import Tools
from .trial import QUERY_LIMIT, Finding, Trial, is_answer

SHOWN_OF_EACH_KIND, WIDEST_LINE, COMMAND_WIDTH = 3, 160, 42
INDENT = " " * 8


class Session:
    def __init__(
        self, options: argparse.Namespace, tools: Tools, system: Side, ours: Side, report: Report
    ) -> None:
        self.options, self.tools, self.system, self.ours = options, tools, system, ours
        self.report, self.say = report, report.say
        self.addresses = Addresses(options.adapter, options.port)
        self.keys = Keys()
        self.trials: Dict[int, Trial] = {}

    def announce(self, commands: List[Command]) -> None:
        for title, loaded in ("The system's", self.tools.on_system), ("Our", self.tools.on_ours):
            self.say(f"\n{title} libraries, as the tools load them:")
            for library in sorted(map(str, loaded)) or ["none: they do not load"]:
                self.say(f"  {library}")
        self.say(
            "\nThese commands will run one at a time, on the system's libraries and then on ours,"
            "\nand again where they differ. They only read: nothing is set, and no counter reset."
            "\nA word in capitals is an address that an earlier command finds."
        )
        usable = [command for command in commands if command.tool in self.tools.paths]
        for reach, group in itertools.groupby(usable, lambda command: command.reach):
            self.say(f"  {reach.value}:")
            for command in group:
                tool, *arguments = command.line.split()
                self.say("    " + " ".join([tool, *self.addresses.options(command), *arguments]))
        for tool, reason in sorted(self.tools.skipped.items()):
            self.say(f"Skipped: {tool} {reason}.")
        self.say("")

    def run(self, commands: List[Command]) -> bool:
        """Whether the two sides are the same."""
        usable = [command for command in commands if command.tool in self.tools.paths]
        for number, command in enumerate(usable, 1):
            line = " ".join(self.addresses.words(command))
            self.say(f"[{number:2}/{len(usable)}] {line:{COMMAND_WIDTH}} ", end="")
            unknown = self.addresses.unknown(command)
            if unknown:
                self.say(f"skipped: {unknown[0]} is unknown")
                continue
            trial = self.trials[number] = self._try(command)
            self._show(trial)
            if trial.finding is Finding.DIFFERENT and trial.on_ours[-1].run.status is None:
                self.say("Ours hang, so the other commands are not run.")
                break
        return self._conclude(len(commands))

    def _start(self, command: Command) -> Trial:
        """Each side's first run."""
        words = [self.tools.paths[command.tool], *self.addresses.words(command)[1:]]
        trial = Trial(command, words, self.system, self.ours, self.options.time_limit)
        trial.run_system()
        is_first_on_port = command.reach is not Reach.HOST and not self._on_port()
        if is_first_on_port and deliberate.cannot_open(trial.on_system[0]):
            raise CannotRun(f"The system's libraries cannot open the port. {self._cause(trial)}")
        trial.run_ours()
        return trial

    def _try(self, command: Command) -> Trial:
        trial = self._start(command)
        # Releases of rdma-core differ in the adapter from which they discover by default.
        theirs, mine = (
            self.addresses.port_with(deliberate.start_of_discovery(readings[0]))
            for readings in (trial.on_system, trial.on_ours)
        )
        if theirs and mine and theirs != mine and not self.addresses.adapter:
            self.addresses.insist_on(theirs)
            trial = self._start(command)
            trial.excuse(deliberate.OTHER_DEFAULT.format(mine, theirs))
        trial.decide()
        for reading in trial.on_system:
            self.addresses.learn(command, reading.run.stdout)
        self.keys.learn(trial.on_ours[-1].run.capture)
        return trial

    def _on_port(self) -> List[Trial]:
        return [trial for trial in self.trials.values() if trial.command.reach is not Reach.HOST]

    def _cause(self, trial: Trial) -> str:
        """Our libraries can say why a command fails."""
        explained = self.ours.run(trial.words, QUERY_LIMIT, LIBIBMAD_EXPLAIN="1")
        if explained.status == 0:
            return "It works on ours alone, which proves nothing. Try another port: -C, -P."
        failed = trial.on_system[0].run
        return obstacles.cause(explained.stderr, failed.stdout + failed.stderr or failed.ending)

    def _show(self, trial: Trial) -> None:
        system, ours = trial.on_system[0].run.seconds, trial.on_ours[0].run.seconds
        self.say(f"{trial.finding.value:10}  system {system:6.3f} s  ours {ours:6.3f} s")
        for note in trial.notes:
            self.say(INDENT + note)
        for lines in trial.mismatch.describe() if trial.mismatch else []:
            for line in lines[:SHOWN_OF_EACH_KIND]:
                self.say(INDENT + printable(self.keys.clean_text(line))[:WIDEST_LINE])
            if len(lines) > SHOWN_OF_EACH_KIND:
                self.say(f"{INDENT}and {len(lines) - SHOWN_OF_EACH_KIND} more")

    def _with(self, finding: Finding) -> Dict[int, Trial]:
        return {number: trial for number, trial in self.trials.items() if trial.finding is finding}

    def _conclude(self, planned: int) -> bool:
        different = self._with(Finding.DIFFERENT)
        if not different:
            self._require_an_answer()
        counts = (
            (len(different), "different"),
            (len(self._with(Finding.SAME)), "equal"),
            (len(self._with(Finding.DELIBERATE)), "with deliberate differences only"),
            (len(self._with(Finding.UNSETTLED)), "unsettled"),
            (planned - len(self.trials), "skipped"),
        )
        tally = ", ".join(f"{count} {kind}" for count, kind in counts if count)
        self.say(f"\nOf {planned} commands: {tally}.")
        if self._with(Finding.DELIBERATE):
            self.say("The deliberate differences are listed in differences.md and discovery.md.")
        if not different:
            self.say("Verdict: the same.")
            return True
        folder = evidence.new_folder(self.options.keep)
        evidence.keep(folder, different, self.keys)
        self.say(f"For a bug report, both outputs and a capture of each are kept in {folder}")
        self.say("Warning: they name your site's nodes, with GUIDs and cables. Keys are removed.")
        self.say("Verdict: different.")
        evidence.keep_report(folder, self.report.text(), self.keys)
        return False

    def _require_an_answer(self) -> None:
        """Two sides that only fail alike prove nothing."""
        trials = self._on_port()
        if not trials:
            outputs = (r.run.stdout for trial in self.trials.values() for r in trial.on_system)
            if not any("Port GUID" in output for output in outputs):
                raise CannotRun(obstacles.NO_ADAPTER)
        elif not any(
            is_answer(trial.command, reading) and trial.finding is not Finding.UNSETTLED
            for trial in trials
            for reading in trial.on_system
        ):
            raise CannotRun(f"No query got an answer to compare. {self._cause(trials[0])}")
