"""SMPs, OpenSM and its SA on Linux's real ib_umad driver, over the adapters of guest/adapter.

All tests share one boot. In each scene, each side gets fresh adapters and an OpenSM on its own
libraries. That runs on fake1 and takes LID 1. The commands run on fake0, which gets LID 2.
A tool's name starts with its release: 65 for the reference's, 44 for the distribution's.
"""

import re

import pytest

from ..harness import compiler, guest
from ..harness.guest import Step
from ..harness.options import product
from ..harness.reference import reference
from ..harness.stock import INFINIBAND

PEER_GUID = "0x0002c90300000020"
# A command, and words of its output: two runs that fail alike prove nothing.
QUERIES = {
    "ibstat fake0": "Base lid: 2",
    "ibstat": "CA 'fake1'",
    "smpquery nodedesc 2": "fake adapter 0",
    "ibaddr -C fake0": "LID start 0x2",
    f"ibaddr -C fake0 -G {PEER_GUID}": "LID start 0x1",
    "smpquery -C fake0 -D nodedesc 0": "fake adapter 0",
    "smpquery -C fake0 -D nodedesc 0,1": "fake adapter 1",
    "smpquery -C fake0 -D nodeinfo 0,1": PEER_GUID,
    "smpquery -C fake0 nodedesc 1": "fake adapter 1",
    "smpquery -C fake0 nodedesc 2": "fake adapter 0",
    "smpquery -C fake0 portinfo 1 1": "IsSM",
    "smpquery -C fake0 pkeys 1": "0xffff",
    f"smpquery -C fake0 -G nodedesc {PEER_GUID}": "fake adapter 1",
    "smpquery -C fake0 switchinfo 1": "failed",
    "smpquery -C fake0 -D nodedesc 0,2": "failed",
    "smpdump -C fake0 -s -D 0,1 0x10": "fake adapter 1",
    "smpdump -C fake0 1 0x11": "0002 c903 0000 0020",
    "sminfo -C fake0": "SMINFO_MASTER",
    "sminfo -C fake0 -D 0,1": "SMINFO_MASTER",
    "ibnetdiscover -C fake0": "fake adapter 1",
    "iblinkinfo -C fake0": "Active/  LinkUp",
    "ibqueryerrors -C fake0": "SymbolErrorCounter == 201",
    "perfquery -C fake0 1 1": "SymbolErrorCounter:..............201",
    "perfquery -C fake0 -x": "100000000000",
    "saquery -C fake0": "fake adapter 0",
    "saquery -C fake0 -p": "dlid....................2",
}
# On a multi-plane adapter, the reference serves only the tools that open both devices themselves.
PLANE_QUERIES = {
    "ibstat smi0 1": "Base lid: 2",
    "smpquery -C fake0 -D nodedesc 0,1": "fake adapter 1",
    "smpquery -C smi0 nodedesc 1": "fake adapter 1",
    f"smpquery -C fake0 -G nodedesc {PEER_GUID}": "fake adapter 1",
    "sminfo -C fake0": "SMINFO_MASTER",
    "ibnetdiscover -C fake0": "Initiated from node 0002c90300000010",
    "perfquery -C fake0 1 1": "SymbolErrorCounter:..............201",
    "perfquery -C smi0 1 1": "SymbolErrorCounter:..............201",
    "ibqueryerrors -C fake0": "SymbolErrorCounter == 201",
    "saquery -C fake0": "fake adapter 0",
}
OLD_TOOLS_ON_PLANES = [
    query for query in PLANE_QUERIES if query.startswith(("smpquery", "sminfo", "perfquery"))
]
RESET = "65/perfquery -C fake0 -R 1 1 && 65/perfquery -C fake0 1 1"
# The kernel logs an error each time that it is given a route that it refuses.
BAD_ROUTE = "dmesg -c >/dev/null; 65/smpquery -D nodedesc 0,2; dmesg | grep -c 'Invalid directed'"
COMPARED = {
    "ordinary": {
        **{f"{release}/{q}": words for release in (65, 44) for q, words in QUERIES.items()},
        RESET: "SymbolErrorCounter:..............0\n",
        BAD_ROUTE: "failed",
    },
    "planes": {f"65/{query}": words for query, words in PLANE_QUERIES.items()},
}
LOSSY = (
    *("65/smpquery -C fake0 -D nodedesc 0,1", "65/smpquery -C fake0 nodedesc 1"),
    "65/ibnetdiscover -C fake0",
)
SILENT = "losing 100 65/smpquery -C fake0 nodedesc 1"
OURS_ONLY = {
    "ordinary": [
        *(f"losing {count} {command}" for command in LOSSY for count in (0, 1)),
        *(SILENT, "subnet"),
    ],
    "planes": [*(f"44/{query}" for query in OLD_TOOLS_ON_PLANES), "planes", "local_counters"],
}
PARAMETERS = {"ordinary": "", "planes": "multi_plane=1"}
# Each client of ctests/guest, with its scene and its topics.
CLIENTS = {
    ("ordinary", "subnet"): (
        *("node records", "empty table", "long table twice", "TID after RMPP", "subscription"),
        "batch with lost replies",
    ),
    ("planes", "planes"): (
        *("opened by the GSI name", "opened by the SMI name", "global port", "mixed batch"),
        "other class on the SMI device",
    ),
    ("grh", "grh"): ("without a GRH", "with a GRH"),
}
# All that may differ between two runs.
VOLATILE = re.compile(r"(?<=ibwarn: \[)\d+|(?<=generated on ).*|(?<=activity count )\d+")


def ours(scene, command):
    return Step("candidate", command, scene)


def steps():
    for scene, parameters in PARAMETERS.items():
        for side in "reference", "candidate":
            commands = [
                *(f"add_adapters {parameters}", "start_opensm", *COMPARED[scene]),
                *(OURS_ONLY[scene] if side == "candidate" else ()),
                *("stop_opensm", "remove_adapters"),
            ]
            yield from (Step(side, command, scene) for command in commands)
    for command in "add_adapters needs_grh=1", "grh", "local_counters", "remove_adapters":
        yield ours("grh", command)


@pytest.fixture(scope="module")
def ran():
    programs = {
        "opensm": INFINIBAND.program("opensm"),
        "local_counters": compiler.example("local_counters", product()),
        **{name: guest.client(product(), f"{name}.c") for _, name in CLIENTS},
    }
    for tool in {query.split()[0] for query in QUERIES}:
        programs[f"65/{tool}"] = reference() / "sbin" / tool
        programs[f"44/{tool}"] = INFINIBAND.program(tool)
    return guest.boot(list(steps()), {"reference": reference(), "candidate": product()}, programs)


def stable(outcome):
    return outcome.status, VOLATILE.sub("", outcome.stdout), VOLATILE.sub("", outcome.stderr)


def test_the_adapters_come_and_go_cleanly(ran):
    for step in steps():
        if "_adapters" in step.command:
            assert ran[step].status == 0, ran[step].stderr
    assert not re.search("BUG|WARNING|Oops|Call Trace", ran.console), ran.console


@pytest.mark.parametrize("scene", PARAMETERS)
def test_opensm_becomes_master(ran, scene):
    started, stopped = ran[ours(scene, "start_opensm")], ran[ours(scene, "stop_opensm")]
    assert started.status == 0, started.stdout
    assert stopped.status == 0
    assert re.search("Entering MASTER state.*SUBNET UP.*Exiting SM", stopped.stdout, re.S)
    errors = re.compile(r"ERR \w+")
    expected = ran[Step("reference", "stop_opensm", scene)].stdout
    assert set(errors.findall(stopped.stdout)) <= set(errors.findall(expected)), stopped.stdout


@pytest.mark.parametrize(("scene", "command"), [(s, c) for s in COMPARED for c in COMPARED[s]])
def test_same_as_the_reference(ran, scene, command):
    expected = ran[Step("reference", command, scene)]
    assert COMPARED[scene][command] in expected.stdout + expected.stderr
    assert stable(ran[ours(scene, command)]) == stable(expected)


@pytest.mark.parametrize("query", OLD_TOOLS_ON_PLANES)
def test_old_tools_work_on_a_multi_plane_adapter(ran, query):
    outcome = ran[ours("planes", f"44/{query}")]
    assert (outcome.status, outcome.stderr) == (0, "")
    assert PLANE_QUERIES[query] in outcome.stdout


@pytest.mark.parametrize("command", LOSSY)
def test_a_lost_smp_reply_costs_one_more_request(ran, command):
    def run(lost):
        status, stdout, _ = stable(ran[ours("ordinary", f"losing {lost} {command}")])
        text, count = stdout.split("SMPs sent: ")
        assert status == 0 and "fake adapter 1" in text
        return text, int(count)

    text, count = run(lost=0)
    assert run(lost=1) == (text, count + 1)


def test_a_silent_node_gets_every_try(ran):
    outcome = ran[ours("ordinary", SILENT)]
    assert outcome.status == 255
    assert outcome.stdout.endswith("SMPs sent: 3\n")


@pytest.mark.parametrize("scene", ["planes", "grh"])
def test_local_counters_reads_each_adapter_once(ran, scene):
    outcome = ran[ours(scene, "local_counters")]
    assert outcome.status == 0, outcome.stderr
    assert re.findall(r"SymbolErrorCounter +(\d+)", outcome.stdout) == ["101", "201"]


@pytest.mark.parametrize(
    ("scene", "client", "topic"), [(*key, topic) for key in CLIENTS for topic in CLIENTS[key]]
)
def test_claims(ran, scene, client, topic):
    assert guest.broken_claims(ran[ours(scene, client)], topic) == []
