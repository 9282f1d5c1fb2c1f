"""On Linux's real ib_umad driver: the reference's transcript, and the faults that it gets wrong."""

import difflib
from itertools import zip_longest

from ..harness import compiler, guest
from ..harness.cases import Cases
from ..harness.options import SONAMES, product
from ..harness.reference import reference

# Two transcripts that fail alike prove nothing: the reference's has each of these.
SUCCESSES = (
    "sysfs: umad_get_cas_names = 2",
    "sysfs: rxe1: rxe1/1 Ethernet state 4 phys 5",
    "open: before: umad_size 56",
    "open: rxe0/1 is /dev/infiniband/umad0",
    "open: after: umad_size 64",
    "agents: second OUI = 3",
    "agents: register2 user RMPP = 0",
    "agents: register2 bad flags = 22",
    "agents: unregister = 0",
    "agents: 32 per descriptor",
    "exchange: response: status 0 length 256 class 0x4 method 0x81 MAD status 0 ",
    "timeouts: expired: status 110 length 24",
    "timeouts: after three periods 1",
    "timeouts: server saw 3 copies",
    "rmpp: small buffer = -28 ENOSPC",
    "rmpp: table: status 0 length 10056",
    "rmpp: intact 1",
    "outstanding: TID in flight = -5 EINVAL",
    "outstanding: 2048 responses",
    "rpc: pma_query_via: ok",
    "rpc: performance_reset_via: ok",
    "rpc: vendor range 1: ok",
    "rpc: vendor range 2: ok",
    "rpc: sa_rpc_call: ok",
    "rpc: mad_rpc: ok",
    "rpc: recovered: ok",
    "pairs: pma_query_via: ok",
    "driver: header of 56",
    "driver: header of 64",
    "removal: deleted 0, revents 0x8",
    "removal: blocked receiver = -5 EIO",
)


class Kernel(Cases):
    def transcripts(self, sources, sides):
        """Each side's lines, without its measurements. The client is built against the first."""
        files = [guest.FOLDER / name for name in ("guest.c", *sources)]
        ran = guest.boot(compiler.build("client", next(iter(sides.values())), *files), sides)
        self.record("the guest finishes", "end" in ran.transcripts, ran.console[-3000:])
        for side in sides:
            lines = ran.transcripts.get(side, [])
            for name in SONAMES:
                loaded = f"# library: /sides/{side}/{name}" in lines
                self.record(
                    f"the client runs on the {side}'s {name}", loaded, "--show says why not"
                )
            yield [line for line in lines if not line.startswith("#")]

    def test_same(self):
        sides = {"reference": reference(), "candidate": product()}
        expected, actual = self.transcripts(["transcript.c", "transcript_umad.c"], sides)
        for success in SUCCESSES:
            shown = any(line.startswith(success) for line in expected)
            self.record(f"the reference says `{success}`", shown)
        for line in expected:
            if "wait status" in line:
                self.record(line, line.endswith(" 0"), "the reference died")
        for tag, a, b, c, d in difflib.SequenceMatcher(None, expected, actual, False).get_opcodes():
            for want, got in zip_longest(expected[a:b], actual[c:d], fillvalue="nothing"):
                self.record(want, tag == "equal", f"got `{got}`")

    def test_faults(self):
        (lines,) = self.transcripts(["faults.c"], {"candidate": product()})
        for topic in "silent peer", "two ignored copies", "oversized table", "whole table":
            said = [line for line in lines if line.startswith(f"{topic}: ")]
            claims = [line for line in said if ": holds: " in line or ": unmet: " in line]
            ended = f"{topic}: wait status 0" in said
            self.record(f"{topic} runs to its end", claims and ended, "\n".join(said))
            for claim in claims:
                self.record(claim, ": holds: " in claim)
