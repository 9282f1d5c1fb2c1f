"""Runs one command on both sides, as often as it takes to tell ours from the fabric's doing."""

from enum import Enum
from typing import List, Optional, Sequence

from . import deliberate, libraries
from .mismatch import Mismatch, unruly_counters
from .plan import Command, Reach
from .reading import Reading
from .run import Side

MOST_ROUNDS = 3
# In seconds. Ours gets a margin on the system's time, for it tries a silent node more often.
QUERY_LIMIT, FABRIC_LIMIT = 30, 900
OUR_MARGIN, OUR_FACTOR = 20, 10


class Finding(Enum):
    SAME = "same"
    DELIBERATE = "deliberate"
    UNSETTLED = "unsettled"
    DIFFERENT = "DIFFERENT"


class Trial:
    """The runs alternate, and those of the system's side come first and last."""

    def __init__(
        self, command: Command, words: Sequence[str], system: Side, ours: Side, limit: Optional[int]
    ) -> None:
        self.command, self.words, self.limit = command, words, limit
        self.system, self.ours = system, ours
        self.on_system: List[Reading] = []
        self.on_ours: List[Reading] = []
        self.notes: List[str] = []
        self.finding = Finding.SAME
        self.mismatch: Optional[Mismatch] = None

    def run_system(self) -> None:
        usual = FABRIC_LIMIT if self.command.reach is Reach.FABRIC else QUERY_LIMIT
        run = self.system.run(self.words, self.limit or usual)
        libraries.check(run.loaded, (), self.ours.libraries)
        self.on_system.append(Reading(self.command.tool, run))

    def run_ours(self, capture: bool = False) -> None:
        slowest = max((r.run.seconds for r in self.on_system if r.run.ended), default=0)
        run = self.ours.run(self.words, self.limit or OUR_MARGIN + OUR_FACTOR * slowest, capture)
        libraries.check((), run.loaded, self.ours.libraries)
        self.on_ours.append(Reading(self.command.tool, run))

    def decide(self) -> None:
        """Takes up after each side's first run."""
        if self.on_system[0].run.status is None:
            self.finding = Finding.UNSETTLED
            self.notes.append("it does not end on the system's side: try a longer --time-limit")
            return
        if self._agrees(Mismatch(self.on_system[0], self.on_ours[0], self.on_system[0], set())):
            return
        is_last = False
        while True:
            self.run_system()
            mismatches = self._mismatches()
            if any(map(self._agrees, mismatches)):
                self._note_movement()
                return
            if is_last:
                self._blame(mismatches)
                return
            # A run that hangs is slow, and may flood the fabric.
            is_last = len(self.on_ours) + 1 == MOST_ROUNDS or self.on_ours[-1].run.status is None
            # A capture changes the timing, so only the last run has one.
            self.run_ours(capture=is_last)

    def excuse(self, *names: str) -> None:
        """Names deliberate differences."""
        self.notes += names
        if names and self.finding is Finding.SAME:
            self.finding = Finding.DELIBERATE

    def _mismatches(self) -> List[Mismatch]:
        """One for each round."""
        unruly = unruly_counters(self.on_system)
        rounds = zip(self.on_system, self.on_ours, self.on_system[1:])
        return [Mismatch(before, ours, after, unruly) for before, ours, after in rounds]

    def _agrees(self, mismatch: Mismatch) -> bool:
        names = deliberate.excuse_details(mismatch)
        if mismatch:
            return False
        self.excuse(*names)
        if not is_answer(self.command, mismatch.ours):
            self.notes.append(f"it fails alike on both sides: {mismatch.ours.run.ending}")
        return True

    def _is_steady(self) -> bool:
        return all(reading.lines == self.on_system[0].lines for reading in self.on_system)

    def _is_lossy(self, mismatches: List[Mismatch]) -> bool:
        """Whether requests get lost by chance, and the two sides never lost the same."""
        if not any(r.timeouts for r in self.on_system) or not self.on_ours[-1].run.ended:
            return False
        if any(m.ours.timeouts in (m.before.timeouts, m.after.timeouts) for m in mismatches):
            return False
        sides = self.on_system, self.on_ours
        return any(reading.timeouts != side[0].timeouts for side in sides for reading in side)

    def _note_movement(self) -> None:
        if not self._is_steady():
            self.notes.append("the fabric changed meanwhile: the system's own runs differ")
        elif any(reading.lines != self.on_ours[-1].lines for reading in self.on_ours):
            self.notes.append("ours differed at first, and not when it was run again")

    def _blame(self, mismatches: List[Mismatch]) -> None:
        excuse = deliberate.excuse_whole(mismatches[-1])
        lasting = set.intersection(*(mismatch.subjects() for mismatch in mismatches))
        if excuse:
            self.excuse(excuse)
        elif self._is_lossy(mismatches):
            self.finding = Finding.UNSETTLED
            self.notes.append(
                "the fabric loses other requests in each run: repair it, and try again"
            )
        elif lasting or self._is_steady():
            self.finding, self.mismatch = Finding.DIFFERENT, mismatches[-1]
            self.notes += deliberate.unexcused(mismatches[-1])
        else:
            self.finding = Finding.UNSETTLED
            self.notes.append("the fabric changes too fast to tell: try again when it is calmer")


def is_answer(command: Command, reading: Reading) -> bool:
    """Whether the tool did its job. ibqueryerrors exits with 1 if it finds errors."""
    return reading.run.status == 0 or (command.tool, reading.run.status) == ("ibqueryerrors", 1)
