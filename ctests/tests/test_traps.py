"""Subscriptions with OpenSM on ibsim. Each test changes its subnet, so it has one of its own."""

import re
import signal
from contextlib import contextmanager

import pytest

from ..harness import compiler
from ..harness.fabric import Fabric
from ..harness.options import product
from ..harness.workspace import CTESTS, once

LINK = "trap 128 (link state changed) from LID 102 about LID 102"


@once
def listener():
    return compiler.build("listener", product(), CTESTS / "tests/listener.c")


@pytest.fixture
def subnet():
    with Fabric(product()) as fabric:
        yield fabric


@contextmanager
def listening(fabric, *traps, first="subscribed", **variables):
    """The listener on host2, which must end cleanly."""
    with fabric.server([listener(), *traps], "host2", first, **variables) as process:
        yield process
        process.terminate()
        assert process.wait(fabric.patience) == 0


def lines(fabric, process):
    return fabric.outcome(process).stdout.splitlines()


def registered(fabric):
    """The trap numbers and device ids of the first two subscriptions: ibsim cuts the rest."""
    ran = fabric.run_stock("saquery IIR", "host3")
    assert ran.status == 0
    return sorted(map(int, re.findall(r"trap_num\.+(\d+)", ran.stdout)))


def test_a_link_that_goes_down_and_a_host_that_goes_with_it(subnet):
    with listening(subnet, "128", "65") as process:
        assert registered(subnet) == [65, 128]
        subnet.console('Unlink "host5"')
        subnet.expect(process, LINK)
        subnet.sweep()
        subnet.expect(process, "trap 65")
    gone = "trap 65 (GID out of service) from LID 201 about GID fe80::2:c903:0:51"
    assert lines(subnet, process) == ["subscribed", LINK, gone]
    assert registered(subnet) == []


def test_on_ibsim_as_it_comes():
    with Fabric(product(), relayed=False) as fabric:
        with listening(fabric) as process:
            fabric.console('Unlink "host5"')
            fabric.expect(process, LINK)
        assert registered(fabric) == []


@pytest.mark.parametrize("traps", [[], ["64", "65", "128"], ["64", "65", "128", "144"]])
def test_a_restart_of_opensm(subnet, traps):
    with listening(subnet, *traps) as process:
        subnet.console('Unlink "host5"')
        subnet.expect(process, LINK)
        subnet.stop_manager()
        subnet.expect(process, "interrupted: Timeout")
        subnet.start_manager()
        subnet.expect(process, "missed")
        # The same notice in the same transaction as before.
        subnet.console('Unlink "host6"')
        subnet.expect(process, f"missed\n{LINK}")
    assert len(lines(subnet, process)) == 5
    assert registered(subnet) == []


def test_a_restart_that_no_request_runs_into(subnet):
    with listening(subnet, "128") as process:
        process.send_signal(signal.SIGSTOP)
        subnet.stop_manager()
        subnet.start_manager()
        process.send_signal(signal.SIGCONT)
        subnet.expect(process, "missed")
        assert registered(subnet) == [128]


def test_no_manager_at_first_and_then_one_on_another_node(subnet):
    subnet.stop_manager()
    with listening(subnet, "128", first="interrupted") as process:
        subnet.start_manager("host4")
        subnet.expect(process, "missed")
        subnet.console('Unlink "host5"')
        subnet.expect(process, LINK)


def test_the_local_link_flaps(subnet):
    with listening(subnet, "128") as process:
        subnet.console('Unlink "host2"')
        subnet.expect(process, "interrupted")
        subnet.console('ReLink "host2"')
        subnet.sweep()
        subnet.expect(process, "missed")
        subnet.console('Unlink "host5"')
        subnet.expect(process, LINK)


def test_security_traps_need_the_key(subnet):
    ran = subnet.run([listener(), "128", "256"], "host2")
    assert re.fullmatch(r"ended: .* needs its SM_Key .*\n", ran.stdout)
    assert (ran.status, registered(subnet)) == (0, [])
    with listening(subnet, "128", "256", TRUSTED="1"):
        assert registered(subnet) == [128, 256]
    assert registered(subnet) == []


def test_a_server_gets_its_requests_and_traps_through_one_queue(subnet):
    with listening(subnet, "128") as process:
        for host in "host5", "host6":
            ran = subnet.run_stock("ibping -c 20 -f 202", "host7")
            assert "--- listener (Lid 202)" in ran.stdout
            assert "20 packets transmitted, 20 received" in ran.stdout
            subnet.console(f'Unlink "{host}"')
        subnet.expect(process, f"{LINK}\n{LINK}")
