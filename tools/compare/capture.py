"""Reads the files that LIBIBUMAD_CAPTURE writes. docs/troubleshooting.md has their format."""

import struct
from typing import Dict, Iterator, Set, Tuple

# pcap 2.4, with ERF records.
FILE_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 0xFFFF, 197)
RECORD_SIZE, MAD_OFFSET, MAD_SIZE = 322, 60, 256
DESTINATION_LID = slice(34, 36)
RESPONSE = 0x80


def records(capture: bytes) -> Iterator[Tuple[bytes, bytes]]:
    """The headers and the MAD of each whole record."""
    if capture.startswith(FILE_HEADER):
        for start in range(len(FILE_HEADER), len(capture) - RECORD_SIZE + 1, RECORD_SIZE):
            mad = start + MAD_OFFSET
            yield capture[start:mad], capture[mad : mad + MAD_SIZE]


def record(headers: bytes, mad: bytes) -> bytes:
    return (headers + mad).ljust(RECORD_SIZE, b"\0")


def all_answered(capture: bytes) -> bool:
    """Whether there were requests, and each got a reply to one of its tries."""
    questions: Dict[bytes, bytes] = {}
    answered: Set[bytes] = set()
    for headers, mad in records(capture):
        transaction = mad[12:16]  # The kernel replaces the upper half.
        if not mad[3] & RESPONSE:
            questions[transaction] = headers[DESTINATION_LID] + mad[:8] + mad[16:]
        elif transaction in questions:
            answered.add(questions[transaction])
    return bool(questions) and answered == set(questions.values())
