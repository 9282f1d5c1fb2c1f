"""The commands to compare. Each only reads: no option here sets, resets or clears."""

from enum import Enum
from typing import List, NamedTuple


class Reach(Enum):
    HOST = "This host, from sysfs"
    PORT = "The local port"
    NODE = "The nearest switch and the subnet manager"
    FABRIC = "The whole fabric"


class Command(NamedTuple):
    reach: Reach
    line: str  # A word in capitals is an address, which addresses.py fills in.

    @property
    def tool(self) -> str:
        return self.line.split()[0]


HOST = "ibstat"
LOCAL_NODE = "smpquery -D nodeinfo 0"
LOCAL_PORT = "smpquery -D portinfo 0"
SWITCH_PORT = "smpquery -D portinfo SWITCH 0"

LINES = {
    Reach.HOST: [HOST],
    Reach.PORT: [
        LOCAL_NODE,
        LOCAL_PORT,
        "smpquery -D nodedesc 0",
        "smpquery -D portinfoextended 0",
        "perfquery",
        "perfquery -x",
    ],
    Reach.NODE: [
        "smpquery -D switchinfo SWITCH",
        SWITCH_PORT,
        "smpquery nodeinfo SM_LID",
        "smpquery -G nodedesc GUID",
        "perfquery SWITCH_LID SWITCH_PORT",
        "sminfo",
        "saquery PathRecord --slid LID --dlid SM_LID",
        # A table of many MADs, which the kernel joins.
        "saquery NodeRecord",
        # Without -n it would ask every node for its name.
        "ibroute -n -D SWITCH",
    ],
    # Without --skip-sl it would have the subnet manager work out a path to every node.
    Reach.FABRIC: ["ibnetdiscover", "iblinkinfo", "ibqueryerrors --skip-sl"],
}


def commands(local: bool) -> List[Command]:
    reaches = [Reach.HOST, Reach.PORT] if local else list(Reach)
    return [Command(reach, line) for reach in reaches for line in LINES[reach]]
