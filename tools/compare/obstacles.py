"""What keeps a comparison from running, each with its remedy."""

import re

NO_ADAPTER = (
    "This host has no InfiniBand adapter. Run this on a node that has one, with its driver and "
    "the ib_umad module loaded."
)
CHECKLIST = (
    "Check that the ib_umad module is loaded, that ibstat lists the adapter and port, and that "
    "you have permission for /dev/infiniband/umad*, as root does."
)
CANNOT_OPEN = re.compile(
    r"can't open UMAD port|can't init UMAD|client_register for mgmt|Failed to open|"
    r"umad_open_port on port|Failed to bind to the SA"
)


class CannotRun(Exception):
    """The message says why, and what to do."""


def last_words(text: str) -> str:
    return printable(text.strip().rpartition("\n")[2])


def printable(text: str) -> str:
    """A node chooses its own description, which must not steer the terminal."""
    return re.sub(r"[^ -~]", lambda odd: f"\\x{ord(odd.group()):02x}", text.replace("\t", " "))


def cause(explained: str, system_said: str) -> str:
    """The remedy, from what a tool has printed on our libraries under LIBIBMAD_EXPLAIN=1."""
    found = re.search(r"(?m)^libibmad: (.*?)\.?$", explained)
    if found:
        return f"The cause: {printable(found.group(1))}."
    return f"The tool says: {last_words(system_said)}. {CHECKLIST}"
