"""When the cause of a failure is printed. scenarios/better/last_error.c has the sentences."""

import re

import pytest

from ..harness import mock
from . import queries

FAILED = "mad_rpc: _do_madrpc failed; dport (Lid 9)"


def lines(ran):
    return re.sub(r"(?m)^ibwarn: \[\d+\] ", "", ran.stderr).splitlines()


def causes(ran):
    return [line for line in lines(ran) if line.startswith("libibmad: ")]


def ask(*words, fault="dead=9", **options):
    return mock.run([queries.program(), *words], MOCK_HCA=fault, **options)


def test_a_file_gets_the_warning_alone():
    assert lines(ask("9")) == [FAILED]


def test_a_terminal_gets_the_cause_after_the_warning():
    warning, cause = lines(ask("9", stderr="terminal"))
    assert warning == FAILED
    assert re.search(r"^libibmad: Timeout: .* Lid 9 after 3 tries in \d+ ms", cause)


def test_a_terminal_gets_each_cause_once():
    ran = ask("9", "9", "10", "9", "10", fault="dead=9 dead_to=10", stderr="terminal")
    assert [re.search(r"Lid \d+", c)[0] for c in causes(ran)] == ["Lid 9", "Lid 10"]
    assert len(lines(ran)) == 5 + 2


def test_a_local_cause_is_the_same_for_every_destination():
    ran = ask("9", "10", fault="drop=-1", host="down", stderr="terminal")
    assert len(causes(ran)) == 1
    assert "the local port" in causes(ran)[0]


@pytest.mark.parametrize(
    ("words", "fault", "failed"), [("5", "status=0xc", 1), ("batch", "dead=9", 3)]
)
def test_silent_failures_stay_silent_on_a_terminal(words, fault, failed):
    ran = ask(words, fault=fault, stderr="terminal")
    assert (ran.stdout, ran.stderr) == (f"{failed} failed\n", "")


def test_1_explains_every_failure_anywhere():
    ran = ask("5", "5", "batch", fault="status=0xc", LIBIBMAD_EXPLAIN="1")
    assert len(causes(ran)) == 5
    assert all("attribute is unsupported" in line for line in lines(ran))


def test_0_explains_none():
    assert lines(ask("9", stderr="terminal", LIBIBMAD_EXPLAIN="0")) == [FAILED]


@pytest.mark.parametrize(
    ("line", "host", "fault", "words"),
    [
        ("perfquery 5 1", "single", "open_errno=13", "/dev/infiniband/umad0: Permission denied"),
        ("smpquery nodeinfo 5", "roce", "", "is Ethernet"),
        ("smpquery -C mlx9 nodeinfo 5", "single", "", "this host has mlx5_0"),
        ("smpquery -e portinfo 5 99", "single", "status=0x1c", "invalid port number"),
    ],
)
def test_stock_tools_explain_themselves(line, host, fault, words):
    plain, explained = (
        mock.run_stock(line, host, stderr, MOCK_HCA=fault) for stderr in ("file", "terminal")
    )
    (cause,) = causes(explained)
    assert words in cause
    assert [line for line in lines(explained) if line != cause] == lines(plain)
    assert (explained.stdout, explained.status) == (plain.stdout, plain.status)
