"""Keeps the fabric's keys out of all that is printed or kept.

The tools take an M_Key and an SM_Key from their configuration file, and nodes send theirs back.
Every field for a key is zeroed. What stood there is then also erased wherever else it turns up,
since a tool may send a buffer that it has not cleared.
"""

import re
from typing import List, Set

from . import capture

SMP_CLASSES, SA, PERFORMANCE = (0x01, 0x81), 0x03, 0x04
PORT_INFO, SM_INFO = 0x15, 0x20
# ClassPortInfo, NodeRecord and PathRecord. Of other records, some hold keys.
SA_RECORDS_WITHOUT_KEYS = (0x01, 0x11, 0x35)
HEADER_SIZE, SA_HEADER_SIZE, KEY_SIZE = 24, 56, 8
# A smaller key, such as OpenSM's default of 1, would match LIDs and counters everywhere.
SMALLEST_TO_SEARCH = 1 << 16
# Old tools print a port's M_Key without being asked.
LABELLED = re.compile(r"(?im)^(\W*(?:S?M_?Key|SmInfoKey|ServiceKey)[:.]+)(?:0x)?[0-9a-f]+\b")
REMOVED = "<removed>"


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
    def __init__(self) -> None:
        self.seen: Set[int] = set()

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
        return b"".join(cleaned)

    def clean_text(self, text: str) -> str:
        spellings = {spelling for key in self.seen for spelling in (f"{key:x}", str(key))}

        def clean(word: str) -> str:
            return REMOVED if re.sub("^(0x)?0*", "", word.lower()) in spellings else word

        text = LABELLED.sub(rf"\1{REMOVED}", text)
        return re.sub(r"\w{5,}", lambda word: clean(word.group()), text)
