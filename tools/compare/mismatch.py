"""What one run of ours has wrong, by the system's runs before and after it."""

from typing import Dict, List, NamedTuple, Sequence, Set

from .reading import Line, Reading

OTHER_ORDER = Line("", "(the lines, in another order)")


class Stray(NamedTuple):
    """A counter whose value on our side is not between those on the system's."""

    before: int
    ours: int
    after: int


class Mismatch:
    """A line must be on our side if it is in both of the system's runs, and may be if in either."""

    def __init__(self, before: Reading, ours: Reading, after: Reading, unruly: Set[Line]) -> None:
        self.before, self.ours, self.after = before, ours, after
        self.missing = list(((before.lines & after.lines) - ours.lines).elements())
        self.extra = list((ours.lines - (before.lines | after.lines)).elements())
        twins = [sorted(other.blocks) for other in (before, after) if other.lines == ours.lines]
        if twins and sorted(ours.blocks) not in twins:
            self.extra.append(OTHER_ORDER)
        self.strays: Dict[Line, Stray] = {}
        for counter in sorted({*before.counters, *ours.counters, *after.counters} - unruly):
            values = Stray(*(side.counters.get(counter, 0) for side in (before, ours, after)))
            if not values.before <= values.ours <= values.after:
                self.strays[counter] = values

    def subjects(self) -> Set[Line]:
        return {*self.missing, *self.extra, *self.strays}

    def __len__(self) -> int:
        return len(self.missing) + len(self.extra) + len(self.strays)

    def describe(self) -> List[List[str]]:
        """What only the system's side has, what only ours has, and the counters."""

        def show(line: Line) -> str:
            is_plain = line.place in ("", line.text)
            return line.text.strip() if is_plain else f"{line.text.strip()}  ({line.place})"

        return [
            [f"system: {show(line)}" for line in self.missing],
            [f"ours:   {show(line)}" for line in self.extra],
            [
                f"{show(counter)}: system {before}, ours {ours}, system {after}"
                for counter, (before, ours, after) in self.strays.items()
            ],
        ]


def unruly_counters(readings: Sequence[Reading]) -> Set[Line]:
    """Counters only rise, unless someone resets them. Then any that moves may have any value."""
    steps = [
        (counter, later.counters.get(counter, 0) - earlier.counters.get(counter, 0))
        for earlier, later in zip(readings, readings[1:])
        for counter in {*earlier.counters, *later.counters}
    ]
    if all(step >= 0 for _, step in steps):
        return set()
    return {counter for counter, step in steps if step}
