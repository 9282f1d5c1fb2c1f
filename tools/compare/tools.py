"""Finds the installed tools, and sees which libraries they load. Nothing here sends a MAD."""

import os
import shutil
from pathlib import Path
from typing import Dict, List, NamedTuple, Sequence, Set

from . import libraries
from .obstacles import CannotRun, last_words
from .plan import Command
from .run import Side

STARTING_LIMIT = 30


class Tools(NamedTuple):
    paths: Dict[str, str]
    skipped: Dict[str, str]  # Why each of the others cannot be used.
    on_system: Set[Path]
    on_ours: Set[Path]


def locate(names: Sequence[str]) -> Dict[str, str]:
    folders = os.get_exec_path()
    # An ordinary user's PATH may lack the sbin folders.
    beside = [os.path.join(os.path.dirname(f), "sbin") for f in folders if f.endswith("/bin")]
    for search in folders, beside:
        found = {name: shutil.which(name, path=os.pathsep.join(search)) for name in names}
        if any(found.values()):
            return {name: path for name, path in found.items() if path}
    raise CannotRun(
        f"None of the tools is installed: {', '.join(names)}. "
        "Install the package infiniband-diags, or put its folder on PATH."
    )


def find(commands: List[Command], system: Side, ours: Side) -> Tools:
    names = sorted({command.tool for command in commands})
    paths = locate(names)
    tools = Tools(
        {}, {name: "is not installed" for name in names if name not in paths}, set(), set()
    )
    for name, path in paths.items():
        theirs, mine = (side.run([path, "-V"], STARTING_LIMIT) for side in (system, ours))
        libraries.check(theirs.loaded, mine.loaded, ours.libraries)
        if not theirs.loaded and theirs.status:
            tools.skipped[name] = f"does not start ({last_words(theirs.stderr)})"
        elif not theirs.loaded or not (mine.loaded or mine.status):
            tools.skipped[name] = "cannot be given other libraries: it is static or set-uid"
        else:
            tools.paths[name] = path
            tools.on_system.update(theirs.loaded)
            tools.on_ours.update(mine.loaded)
    if not tools.paths:
        name = min(paths)
        raise CannotRun(
            f"No tool can be used: {name} {tools.skipped[name]}. "
            "Install the package infiniband-diags, and put its folder first on PATH."
        )
    return tools
