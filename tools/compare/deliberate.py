"""The differences that docs/differences.md and docs/discovery.md list, as the tools show them."""

import re
from collections import Counter
from typing import Callable, List, Optional

from . import capture
from .mismatch import Mismatch
from .obstacles import CANNOT_OPEN, printable
from .reading import STDERR, Line, Reading

NO_PORT_0 = "Attr 0x15:0) bad status"
BAD_NODE = re.compile(r"duplicate GUID .*|node \w+ .* which it lacks")
NDR_NAMES = re.compile(
    r"\s*Is(MKeyProtectBitsExt|EnhancedTrap128|PartitionTop|EnhancedQoSArbiter|LinkSpeedNDR)"
    r"Supported$|NDRFECMode"
)
OTHER_DEFAULT = (
    "without -C ours discover from {}, as rdma-core 65 does, and the system's from {}, "
    "where both were then compared"
)


def cancel(mismatch: Mismatch, rewrite: Callable[[Line], Line]) -> None:
    """Drops the lines that have a partner on the other side, once both are rewritten."""
    pairs = Counter(map(rewrite, mismatch.missing)) & Counter(map(rewrite, mismatch.extra))

    def unpaired(lines: List[Line]) -> List[Line]:
        partners, left = pairs.copy(), []
        for line in lines:
            partners[rewrite(line)] -= 1
            if partners[rewrite(line)] < 0:
                left.append(line)
        return left

    mismatch.missing, mismatch.extra = unpaired(mismatch.missing), unpaired(mismatch.extra)


def drop(mismatch: Mismatch, is_explained: Callable[[Line], object]) -> None:
    mismatch.missing = [line for line in mismatch.missing if not is_explained(line)]
    mismatch.extra = [line for line in mismatch.extra if not is_explained(line)]


def qp1_dropped(mismatch: Mismatch) -> None:
    qp1, vl15, counters = Line("", "QP1Dropped"), Line("", "VL15Dropped"), mismatch.before.counters
    is_basic = mismatch.before.run.stdout.startswith("# Port counters")
    if is_basic and counters.get(qp1) == counters.get(vl15):
        mismatch.strays.pop(qp1, None)


def fec_modes(mismatch: Mismatch) -> None:
    """Each is read from the other half of its word: another mode's, or bytes that are reserved."""
    pattern = r"^([HN]DRFECMode\w+):.*"
    cancel(mismatch, lambda line: line._replace(text=re.sub(pattern, r"\1", line.text)))


def ndr_names(mismatch: Mismatch) -> None:
    if not any(NDR_NAMES.match(line.text) for line in mismatch.before.lines):
        drop(mismatch, lambda line: NDR_NAMES.match(line.text))
    speed = r" *(106\.25 Gbps|undefined \((8|9|1[0-5])\))"
    if "106.25 Gbps" not in mismatch.before.run.stdout:
        cancel(mismatch, lambda line: line._replace(text=re.sub(speed, "", line.text)))


def routes(mismatch: Mismatch) -> None:
    route = r"(?<=mad \(DR path ).*(?= Attr)"
    cancel(mismatch, lambda line: line._replace(text=re.sub(route, "", line.text)))


def late_notices(mismatch: Mismatch) -> None:
    drop(mismatch, lambda line: line.text.endswith("recv failed: Connection timed out"))


def hidden_adapters(mismatch: Mismatch) -> None:
    shown = {line.place for line in mismatch.before.lines}
    hidden = {
        line.place
        for line in mismatch.extra
        if re.fullmatch(r"(CA|Switch|Router|iWARP RNIC|\?\?\?) '.*'", line.place)
    } - shown
    drop(mismatch, lambda line: line.place in hidden)
    if hidden and "stat of IB device" in mismatch.before.run.stderr:
        drop(mismatch, lambda line: re.search("stat of IB device|^exit status", line.text))


# Each removes from a mismatch what it explains, and no more.
IN_DETAIL = (
    (qp1_dropped, "rdma-core reads QP1Dropped from VL15Dropped's bytes"),
    (fec_modes, "rdma-core reads the HDR and NDR FEC modes from the wrong bytes"),
    (ndr_names, "the system's rdma-core is too old to name NDR's speed and capabilities"),
    (routes, "the route to a bad node does not depend on the order of replies"),
    (late_notices, "a silent node gets all its tries, even if the kernel's notice is late"),
    (hidden_adapters, "ours show an adapter that rdma-core hides"),
)


def excuse_details(mismatch: Mismatch) -> List[str]:
    """Removes what is deliberate, and names it."""
    names = []
    for remove, name in IN_DETAIL:
        size = len(mismatch)
        if size:
            remove(mismatch)
        if len(mismatch) < size:
            names.append(name)
    return names


def cannot_open(reading: Reading) -> bool:
    return bool(reading.run.status and CANNOT_OPEN.search(reading.run.stderr + reading.run.stdout))


def start_of_discovery(reading: Reading) -> Optional[str]:
    """The GUID of the port that ibnetdiscover has used."""
    found = re.search(r"(?m)^# Initiated from node \w+ port (\w+)", reading.run.stdout)
    return f"0x{found.group(1)}" if found else None


def excuse_whole(mismatch: Mismatch) -> Optional[str]:
    """The fault of rdma-core, if any, that leaves it without an output to compare ours with."""
    ours, system = mismatch.ours, (mismatch.before, mismatch.after)
    both = (ours, *system)
    if not ours.run.ended:
        return None
    if not any(reading.run.ended for reading in system):
        return f"the tool crashes on rdma-core ({system[0].run.ending}), and not on ours"
    if all(map(cannot_open, system)) and not cannot_open(ours):
        return "ours open a port that rdma-core cannot, as on a multi-plane adapter"
    for line in mismatch.extra:
        found = BAD_NODE.match(line.text) if line.place == STDERR else None
        if found:
            return f"ours report a bad node, and rdma-core does not: {printable(found.group())}"
    if "ports checked" in ours.run.stdout and all(NO_PORT_0 in r.run.stderr for r in both):
        return "ours keep port 0 of a switch that gives no PortInfo for it"
    # The capture shows that ours did get the answers, and does not merely keep quiet.
    is_honest = ours.timeouts or capture.all_answered(ours.run.capture)
    if is_honest and all(len(ours.timeouts) < len(reading.timeouts) for reading in system):
        return "the fabric loses requests: ours send them again, where rdma-core gives up"
    return None


def unexcused(mismatch: Mismatch) -> List[str]:
    """What is deliberate, but fails a command that works today, and so counts as a difference."""
    if any(line.text.endswith("Protocol error") for line in mismatch.extra):
        return ["ours deliberately refuse a reply that is too short, which rdma-core accepts"]
    return []
