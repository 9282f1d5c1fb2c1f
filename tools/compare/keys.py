"""Keeps the fabric's keys out of all that is printed or kept.

The tools take an M_Key and an SM_Key from their configuration file, and nodes send theirs back.
Every field for a key is zeroed. What stood there is then also erased wherever else it turns up,
since a tool may send a buffer that it has not cleared.
"""

import contextlib
import re
from pathlib import Path
from typing import List, Sequence, Set

from . import capture

SMP_CLASSES, SA, PERFORMANCE = (0x01, 0x81), 0x03, 0x04
PORT_INFO, SM_INFO = 0x15, 0x20
# ClassPortInfo, NodeRecord and PathRecord. Of other records, some hold keys.
SA_RECORDS_WITHOUT_KEYS = (0x01, 0x11, 0x35)
HEADER_SIZE, SA_HEADER_SIZE, KEY_SIZE = 24, 56, 8
# A smaller key, such as OpenSM's default of 1, would match LIDs and counters everywhere.
SMALLEST_TO_SEARCH = 1 << 16
# Old tools print a port's M_Key without being asked.
LABELLED = re.compile(r"(?i)\b((?:S?M_?Key|SmInfoKey|ServiceKey)[:.]+)(?:0x)?[0-9a-f]+\b")
REMOVED = "<removed>"
CONFIGURATIONS = (
    "/etc/infiniband-diags/ibdiag.conf",
    "/usr/local/etc/infiniband-diags/ibdiag.conf",
)


def configured(files: Sequence[str]) -> Set[int]:
    """The keys in the tools' configuration, read as C's strtoull does."""
    keys = set()
    for file in files:
        with contextlib.suppress(OSError):
            text = Path(file).read_text("latin-1").lower()
            for digits in re.findall(r"(?:m|sa)_key[^=\n]*=\s*(0x[0-9a-f]+|0[0-7]*|[0-9]+)", text):
                keys.add(int(digits, 16 if "x" in digits else 8 if digits[0] == "0" else 10))
    return {key for key in keys if SMALLEST_TO_SEARCH <= key < 1 << 64}


def attribute(mad: bytes) -> int:
    return int.from_bytes(mad[16:18], "big")


def key_offsets(mad: bytes) -> List[int]:
    if mad[1] == SA:
        return [36]
    inside = {PORT_INFO: [64], SM_INFO: [72]} if mad[1] in SMP_CLASSES else {}
    return [HEADER_SIZE, *inside.get(attribute(mad), [])]


def length_to_keep(mad: bytes) -> int:
    """Of a MAD that none of the commands should cause, only the headers are known to be safe."""
    if mad[1] == SA and attribute(mad) not in SA_RECORDS_WITHOUT_KEYS:
        return SA_HEADER_SIZE
    return len(mad) if mad[1] in (*SMP_CLASSES, SA, PERFORMANCE) else HEADER_SIZE


class Keys:
    def __init__(self, configurations: Sequence[str] = CONFIGURATIONS) -> None:
        self.configured = configured(configurations)
        self.seen = set(self.configured)

    def learn(self, raw_capture: bytes) -> None:
        for _, mad in capture.records(raw_capture):
            for offset in key_offsets(mad):
                key = int.from_bytes(mad[offset : offset + KEY_SIZE], "big")
                if key >= SMALLEST_TO_SEARCH:
                    self.seen.add(key)

    def clean_capture(self, raw_capture: bytes) -> bytes:
        self.learn(raw_capture)
        patterns = {key.to_bytes(KEY_SIZE, "big") for key in self.seen}
        patterns |= {pattern[::-1] for pattern in patterns}
        cleaned = [capture.FILE_HEADER]
        for headers, mad in capture.records(raw_capture):
            kept = bytearray(mad[: length_to_keep(mad)].ljust(len(mad), b"\0"))
            # A site may have a key for each port, so the cost must not grow with their number.
            copies = [
                offset
                for offset in range(HEADER_SIZE, len(mad), 4)
                if mad[offset : offset + KEY_SIZE] in patterns
            ]
            for offset in key_offsets(mad) + copies:
                kept[offset : offset + KEY_SIZE] = bytes(KEY_SIZE)
            cleaned.append(capture.record(headers, bytes(kept)))
        whole = b"".join(cleaned)
        # A faulty library may have put these anywhere at all.
        for key in self.configured:
            for pattern in key.to_bytes(KEY_SIZE, "big"), key.to_bytes(KEY_SIZE, "little"):
                whole = whole.replace(pattern, bytes(KEY_SIZE))
        return whole

    def clean_text(self, text: str) -> str:
        spellings = {spelling for key in self.seen for spelling in (f"{key:x}", str(key))}

        def clean(word: str) -> str:
            return REMOVED if re.sub("^(0x)?0*", "", word.lower()) in spellings else word

        text = LABELLED.sub(rf"\1{REMOVED}", text)
        return re.sub(r"\w{5,}", lambda word: clean(word.group()), text)
