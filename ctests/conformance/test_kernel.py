"""On Linux's real ib_umad driver over soft RoCE: the reference's transcript, and its faults."""

import pytest

from ..harness import guest
from ..harness.guest import Step
from ..harness.options import product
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
# A transcript ends by removing a device, so each step brings its own.
FRESH = "remove_soft_roce && add_soft_roce && "
EXPECTED, ACTUAL = (Step(side, FRESH + "transcript") for side in ("reference", "candidate"))
FAULTS = Step("candidate", FRESH + "faults")


@pytest.fixture(scope="module")
def ran():
    programs = {
        "transcript": guest.client(reference(), "transcript.c", "transcript_umad.c"),
        "faults": guest.client(product(), "faults.c"),
    }
    sides = {"reference": reference(), "candidate": product()}
    return guest.boot([EXPECTED, ACTUAL, FAULTS], sides, programs)


def transcript(outcome):
    """Its lines, without the measurements."""
    assert outcome.status == 0, outcome.stderr
    return [line for line in outcome.stdout.splitlines() if not line.startswith("#")]


@pytest.mark.parametrize("step", [EXPECTED, ACTUAL], ids=lambda step: step.side)
def test_each_side_loads_its_own_libraries(ran, step):
    for name in "libibumad.so.3", "libibmad.so.5":
        assert f"# library: /sides/{step.side}/{name}\n" in ran[step].stdout


@pytest.mark.parametrize("success", SUCCESSES)
def test_the_reference_says(ran, success):
    assert any(line.startswith(success) for line in transcript(ran[EXPECTED]))


def test_the_reference_survives(ran):
    endings = {line.split()[-1] for line in transcript(ran[EXPECTED]) if "wait status" in line}
    assert endings == {"0"}


def test_same_transcript(ran):
    assert transcript(ran[ACTUAL]) == transcript(ran[EXPECTED])


@pytest.mark.parametrize(
    "topic",
    [
        "silent peer",
        "two ignored copies",
        "early resends",
        "late reply",
        "oversized table",
        "whole table",
    ],
)
def test_claims(ran, topic):
    assert guest.broken_claims(ran[FAULTS], topic) == []
