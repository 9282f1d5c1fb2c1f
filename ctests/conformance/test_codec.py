"""The device-free functions answer exactly as the reference does.

Covers every field's bits and text, every mad_dump_* formatter, packet building, address
strings and the umad name tables. A case is a group: a field, a formatter, a function.
CODEC_SEED picks other inputs.
"""

import os
import re
from collections import defaultdict

from ..harness import compiler, process, symbols
from ..harness.options import product
from ..harness.reference import reference
from ..harness.transcripts import difference
from ..harness.workspace import CTESTS


def transcript(command, prefix):
    ran = process.run(command, {"LD_LIBRARY_PATH": str(prefix / "lib")}, timeout=120)
    groups = defaultdict(list)
    for line in ran.stdout.splitlines():
        group, _, rest = line.partition("\t")
        groups[group].append(rest)
    groups["warnings"] = re.sub(r"\[\d+\]", "[pid]", ran.stderr).splitlines()
    groups["exit status"] = [str(ran.status)]
    return groups


def test_same(subtests):
    client = compiler.build("codec", reference(), CTESTS / "conformance/codec.c")
    command = [client, os.environ.get("CODEC_SEED", "1"), *symbols.formatters(reference())]
    expected, actual = (transcript(command, side) for side in (reference(), product()))
    assert expected["exit status"] == ["0"], "the client failed on the reference"
    for group, lines in expected.items():
        with subtests.test(group):
            wrong = difference(lines, actual[group])
            assert not wrong, wrong
