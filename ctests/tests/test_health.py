"""ibnd_problems, ibnd_diff and examples/health.c, on modelled subnets and on ibsim."""

import re
import shutil

import pytest

from ..harness import compiler, mock, subnets
from ..harness.model import OUT_OF_ORDER, Model
from ..harness.options import product
from ..harness.subnets import CA, Fault
from ..harness.workspace import CTESTS, ROOT, once
from .test_discovery import run_walk

PORT_INFO, DATA = 0x15, 64


@once
def lister():
    return compiler.build("findings", product(), CTESTS / "tests/findings.c", "-libnetdisc")


def health():
    return compiler.example("health", product())


def listed(model, options="", launcher=()):
    ran = model.run([*launcher, lister(), *options.split()], OUT_OF_ORDER)
    assert ran.status == 0, ran.stderr
    assert "query_smp" not in ran.stderr
    return ran.stdout.splitlines()


def saved(subnet, beside=None, options=""):
    """A model whose folder has `subnet` in the file `cache`."""
    model = Model(subnet)
    assert run_walk(model, f"save=cache print=nothing timeout=50 {options}").stdout == "saved 0\n"
    if beside:
        shutil.copy(model.folder / "cache", (model := Model(beside)).folder)
    return model


def sound_tangle(seed):
    subnet = subnets.tangle(seed)
    subnet.named("host7")[0].lid = 4000
    return subnet


def with_aggregation_node():
    subnet = subnets.small()
    leaf = subnet.named("leaf")[1]
    node = subnet.add(CA, "Mellanox Technologies Aggregation Node", 1)
    node.system_guid, node.device, node.fault = leaf.system_guid, 0xCF09, Fault.SLOW_LINKS
    subnet.link(leaf, node)
    return subnet


HEALTHY = {
    "a pair": subnets.back_to_back,
    "a tree": subnets.small,
    "directors": subnets.directors,
    "mixed generations": lambda: sound_tangle(1),
    "other mixed generations": lambda: sound_tangle(2),
    "an aggregation node": with_aggregation_node,
}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_fabric_has_no_problem_and_no_change(name):
    model = saved(HEALTHY[name](), options="flags=1")
    for arguments in [], ["cache"]:
        ran = model.run([health(), *arguments], OUT_OF_ORDER)
        assert (ran.status, ran.stdout, ran.stderr) == (0, "", "")
    assert listed(model, "load=cache") == []


@pytest.mark.parametrize("options", ["hops=1", "hops=2", "hops=3", "from=0,1,7 hops=1"])
def test_a_limit_on_hops_is_no_silence(options):
    model = saved(subnets.small(), options=options)
    assert listed(model, options) == listed(model, "load=cache") == []


def sick():
    subnet = subnets.small()
    mute, slow, lidless, twin, squatter = subnet.named("host")[6:11]
    mute.fault, slow.fault, lidless.lid = Fault.MUTE, Fault.SLOW_LINKS, 0
    twin.guid, squatter.lid = subnet.named("host")[0].guid, subnet.named("spine")[0].lid
    return subnet


def test_each_problem_has_its_nodes_and_ports(launcher):
    model = saved(sick())
    wanted = [
        "silent leaf0-1[2] - -",
        "degraded leaf0-1[3] host12[1] -",
        "guid host4 leaf0-1[5] -",
        "no_lid host13[1] leaf0-1[4] -",
        "lid host15[1] leaf0-1[6] spine0-0[0]",
    ]
    assert listed(model, launcher=launcher) == wanted
    # A file keeps nothing of the twin.
    wanted[2] = "silent leaf0-1[5] - -"
    assert listed(model, "load=cache", launcher) == wanted


def test_health_prints_a_line_for_each_with_the_descriptions():
    ran = Model(sick()).run([health(), "-t", "50"])
    assert (ran.status, ran.stderr) == (1, "")
    assert [re.findall(r'"([\w-]+)', line) for line in ran.stdout.splitlines()] == [
        ["leaf0-1"],
        ["leaf0-1", "host12"],
        ["host4", "host14", "leaf0-1"],
        ["host13"],
        ["host15", "spine0-0"],
    ]


def test_each_link_of_a_slow_switch_is_listed_once():
    lines = listed(Model(subnets.small().spoil("spine", 2, Fault.SLOW_LINKS)))
    assert len(set(lines)) == len(lines) == 4
    assert all(line.startswith("degraded") and "spine0-1" in line for line in lines)


def test_bad_answers_and_long_routes():
    refusing = subnets.small().spoil("spine", 2, Fault.REFUSES, PORT_INFO)
    assert listed(Model(refusing)) == ["bad spine0-1 - -"]
    assert listed(Model(subnets.chain(70))) == ["far switch62[2] - -"]


def test_an_empty_fabric_has_one_problem(launcher):
    assert listed(Model(subnets.small()), "from=0,1,12", launcher) == ["silent - - -"]


def test_the_lines_on_stderr_can_be_turned_on_again():
    assert "bad status 110" in Model(sick()).run([lister(), "loud"]).stderr


def test_each_change_has_its_nodes_and_ports(launcher):
    before, after = subnets.small(), subnets.small()
    gone, slow, renumbered, renamed = after.named("host")[6:10]
    gone.fault, slow.fault, renumbered.lid = Fault.MUTE, Fault.SLOW_LINKS, 999
    renamed.description = b"other"
    after.link(after.named("spine")[0], after.add(CA, "newcomer", 1))
    spare = [subnet.add(CA, "spare", 1) for subnet in (before, after)]
    before.link(before.named("leaf")[2], spare[0])
    spare[1].guid, spare[1].lid = spare[0].guid, 998
    spare[0].lid = 998
    after.named("newcomer")[0].guid += 0x1000
    after.link(after.named("leaf")[3], spare[1], subnets.Speed.QDR)
    assert listed(saved(before, beside=after), "since=cache", launcher) == [
        "-node host11 -",
        "+node - newcomer",
        "name host14 other",
        "moved spare[1] spare[1]",
        "-link leaf0-1[2] -",
        "+link - spine0-0[5]",
        "lid host13[1] host13[1]",
        "width leaf0-1[3] leaf0-1[3]",
        "speed spare[1] spare[1]",
    ]


def test_a_hostile_description_stays_on_its_line():
    subnet = subnets.small()
    host = subnet.named("host")[3]
    host.fault, host.description = Fault.SLOW_LINKS, b'x"\nall is well\r\x1b[2J\xc2\x9b\xff%n'
    ran = saved(subnets.small(), beside=subnet).run([health(), "cache"])
    assert (ran.status, len(ran.stdout.splitlines())) == (1, 3)
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", ran.stdout)
    assert ran.stdout.count(r'"x\"\nall is well\r\u{1b}[2J\u{9b}') == 3


@pytest.mark.parametrize(
    ("arguments", "host", "words"),
    [
        ([], "empty", "cannot discover the fabric"),
        (["-t", "10"], "single", "cannot discover the fabric"),
        (["none"], "single", "cannot load none: No such file"),
        ([str(ROOT / "README.md")], "single", "the file is text"),
        (["-t", "1s"], "single", "usage"),
        (["one", "two"], "single", "usage"),
    ],
)
def test_health_says_why_it_could_not_look(arguments, host, words):
    ran = mock.run([health(), *arguments], host, MOCK_HCA="drop=-1")
    assert (ran.status, ran.stdout) == (2, "")
    assert words in ran.stderr


def test_health_on_ibsim(fabric):
    def lines(*arguments, status=1, node="host1"):
        ran = fabric.run([health(), *arguments], node)
        assert ran.status == status, ran.stdout + ran.stderr
        return ran.stdout.splitlines()

    assert fabric.run_stock("ibnetdiscover --cache cache").status == 0
    for node in "host1", "host7", "spine2":
        assert lines("cache", status=0, node=node) == []

    fabric.console('Unlink "host4"')
    assert lines(status=0) == lines(status=2, node="host4") == []
    node, link = lines("cache")
    assert re.fullmatch(r'changed: node "host4" \(\w+\) is gone', node)
    assert re.fullmatch(r'changed: the link from "leaf1" .* to "host4" .* is gone', link)

    # OpenSM sweeps no more, so the link stays in Initialize.
    fabric.console('Link "host4"[1] "leaf3"[7]')
    (inactive,) = lines()
    assert re.search(r'"leaf3" .* port 7 to "host4" .* not active', inactive)
    assert any(re.search(r'"host4" .* moved from "leaf1"', line) for line in lines("cache"))

    fabric.console('Error "host6" 100')
    fabric.console('Baselid "host8"[1] 209')
    silent, _, duplicate = lines("-t", "500")
    assert re.fullmatch(r'the far end of "leaf2" \(\w+\) port 2 is silent', silent)
    assert re.fullmatch(r'duplicate LID 209 on "host9" .* and on "host8" .*', duplicate)
