"""ibmad-compare's verdicts, on ibsim and the mock. None of this touches a real fabric."""

import re
import shutil

import pytest

from tools.compare import capture
from tools.compare.keys import Keys

from ..harness import subnets
from ..harness.options import product
from ..harness.subnets import Fault
from .comparisons import TOOLS, Site

FABRIC_TOOLS = {"ibnetdiscover", "iblinkinfo", "ibqueryerrors"}
OUT_OF_ORDER = "latency=30 reorder=400 service=20"
QUICK = "timeout=50\n"
GET, GET_TABLE = "01", "12"


def subnet():
    """The mock host's subnet manager is at LID 1."""
    small = subnets.small()
    small.named("spine")[0].lid = 1
    return small


def assert_same(ran):
    assert (ran.status, ran.kept) == (0, []), ran.text
    assert ran.text.endswith("\nVerdict: the same.\n")
    assert set(ran.findings().values()) <= {"same", "deliberate"}, ran.text


def assert_different(ran, tools):
    assert (ran.status, ran.tools_with("DIFFERENT")) == (1, tools), ran.text
    assert ran.text.endswith("\nVerdict: different.\n")


def test_a_copy_outside_the_checkout_finds_ibsim_the_same(fabric, tmp_path):
    prefix = shutil.copytree(product(), tmp_path / "with space", symlinks=True)
    site = Site()
    site.command = prefix / "bin/ibmad-compare"
    fabric.preset_counters()
    ran = site.on_ibsim(fabric)
    assert_same(ran)
    assert ran.tools_with("same") == set(TOOLS)
    assert ran.text.count(f"  {prefix}/lib/libib") == 3
    assert "skipped" not in ran.text.lower()
    assert "reads QP1Dropped from VL15Dropped" in ran.text
    assert not list(prefix.rglob("*.pyc"))


def test_a_switch_that_loses_requests_by_chance_is_not_blamed_on_ours(fabric):
    fabric.console('Error "leaf3" 30')
    ran = Site(["sminfo", *FABRIC_TOOLS]).on_ibsim(fabric)
    assert (ran.status, len(ran.findings()), ran.kept) == (0, 4, []), ran.text


def test_a_library_with_a_wrong_label_is_caught_on_ibsim(fabric, tmp_path):
    broken = shutil.copytree(product() / "lib", tmp_path / "lib", symlinks=True) / "libibmad.so.5"
    broken.write_bytes(broken.read_bytes().replace(b"LinearFdbTop", b"LinearFdbTip"))
    ran = Site().on_ibsim(fabric, "--ours", broken.parent)
    assert_different(ran, {"smpquery"})
    assert re.search(r"system: LinearFdbTop:.*\n +ours: +LinearFdbTip:", ran.text)
    kept = {file.name.partition(".")[2]: file for file in ran.kept}
    assert set(kept) == {"system.txt", "ours.txt", "system-again.txt", "pcap", "txt"}
    assert "LinearFdbTop" in kept["system.txt"].read_text()
    assert "LinearFdbTip" in kept["ours.txt"].read_text()
    assert kept["txt"].read_text().startswith(ran.text)
    assert kept["pcap"].stat().st_size == 24 + 2 * 322
    assert f"kept in {kept['pcap'].parent}\nWarning: they name your site's nodes" in ran.text
    assert not any(path.stat().st_mode & 0o77 for path in [*ran.kept, kept["pcap"].parent])


@pytest.mark.parametrize("fault", ["", "names errors"])
def test_it_only_reads(fault):
    ran = Site().on_mock(subnet(), MEDDLE_OURS=fault)
    assert ran.status == bool(fault)
    assert {mad[2:4] for _, mad in ran.sent} == {"01", "81", "03", "04"}
    assert {mad[6:8] for _, mad in ran.sent} == {GET, GET_TABLE}


def test_it_says_what_it_will_do_before_it_sends_anything():
    site = Site()
    plan, ran = site.on_mock(subnet(), "--dry-run"), site.on_mock(subnet())
    assert (plan.status, plan.sent) == (0, [])
    assert ran.text.startswith(plan.text)
    announced = re.findall(r"(?m)^    (\w+)", plan.text)
    assert announced == re.findall(rf"(?m)^\[ ?\d+/{len(announced)}\] (\w+)", ran.text)


def test_it_can_stay_on_the_local_port():
    ran = Site().on_mock(subnet(), "--local")
    assert_same(ran)
    hops = {(lid, mad[14:16] if mad[2:4] == "81" else None) for lid, mad in ran.sent}
    assert hops == {(0xFFFF, "00"), (subnets.LOCAL_LID, None)}


def test_it_uses_the_port_that_is_named():
    site = Site()
    assert_same(site.on_mock("mlx4", "-C", "mlx4_1", "-P", "2"))
    assert set(re.findall(r"(?m)^(\w+) sends", (site.root / "log").read_text())) == {"umad3"}


@pytest.mark.parametrize(
    ("fault", "tools"),
    [
        ("names", {"smpquery", "ibroute", *FABRIC_TOOLS}),
        ("erratic", {"smpquery", "ibroute", *FABRIC_TOOLS}),
        ("crash", {"smpquery", "ibroute", *FABRIC_TOOLS}),
        ("ports", {"smpquery", "ibnetdiscover", "iblinkinfo"}),
        ("errors", {"perfquery", "ibqueryerrors"}),
        ("traffic", {"perfquery"}),
        ("records", {"saquery", "smpquery"}),
    ],
)
def test_a_wrong_library_is_caught_while_counters_rise(fault, tools):
    ran = Site(config=QUICK).on_mock(
        subnet(), MEDDLE_OURS=fault, MEDDLE_FABRIC="rising", MOCK_HCA="records=2 slack=-1"
    )
    assert_different(ran, tools)


def test_a_wrong_library_is_caught_on_a_sick_fabric():
    sick = subnet().spoil("host", 5, Fault.MUTE).spoil("host", 7, Fault.NO_COUNTERS)
    ran = Site(FABRIC_TOOLS, QUICK).on_mock(sick, MEDDLE_OURS="names")
    assert_different(ran, FABRIC_TOOLS)


def test_a_library_that_hangs_is_stopped_and_not_run_further():
    ran = Site().on_mock(subnet(), "--time-limit=3", MEDDLE_OURS="hang")
    assert_different(ran, {"smpquery"})
    assert "ours:   stopped at the time limit" in ran.text
    assert list(ran.findings())[-1] == "smpquery -D nodedesc 0"


def test_a_library_that_does_not_load_is_a_difference(tmp_path):
    broken = shutil.copytree(product() / "lib", tmp_path / "lib", symlinks=True)
    (broken / "libibnetdisc.so.5").write_text("This is no library.\n" * 100)
    ran = Site(["ibnetdiscover"]).on_mock(subnet(), "--ours", broken)
    assert_different(ran, {"ibnetdiscover"})


@pytest.mark.parametrize("change", ["rising", "reset"])
def test_counters_may_move(change):
    assert_same(Site().on_mock(subnet(), MEDDLE_FABRIC=change))


def test_a_change_between_the_two_runs_is_not_blamed_on_ours():
    ran = Site().on_mock(subnet(), MEDDLE_FABRIC="renamed")
    assert_same(ran)
    assert re.search(r"nodedesc 0 +same .*\n +the fabric changed meanwhile", ran.text)


def test_a_fabric_that_never_rests_settles_nothing():
    ran = Site().on_mock(subnet(), "--local", MEDDLE_FABRIC="restless")
    assert (ran.status, ran.findings()["smpquery -D nodedesc 0"]) == (0, "unsettled")
    assert "1 unsettled" in ran.text


def test_the_order_of_nodes_does_not_count():
    site, tangle = Site(FABRIC_TOOLS), subnets.tangle(3)
    assert_same(site.on_mock(tangle, MOCK_HCA=OUT_OF_ORDER))


def twins():
    both = subnet()
    both.named("host")[3].guid = both.named("leaf")[2].guid
    return both


@pytest.mark.parametrize(
    ("host", "settings", "named"),
    [
        (subnet().spoil("host", 5, Fault.MUTE), OUT_OF_ORDER, ""),
        (subnet().spoil("host", 7, Fault.NO_COUNTERS), "slack=5", ""),
        (subnet().spoil("spine0-1", 1, Fault.REFUSES, 0x15), "", ""),
        (subnet().spoil("host", 5, Fault.WRONG_PORT, 200), "", "rdma-core"),
        (twins(), "", "rdma-core"),
        (subnet(), "loss=40", "the fabric loses requests"),
        ("patchy", "", "an adapter that rdma-core hides"),
    ],
    ids=["mute", "no counters", "refusing", "wrong port", "twins", "lossy", "hidden"],
)
def test_a_sick_fabric_is_the_same_but_for_what_is_deliberate(host, settings, named):
    ran = Site(["ibstat", "perfquery", *FABRIC_TOOLS], QUICK).on_mock(host, MOCK_HCA=settings)
    assert_same(ran)
    assert not named or re.search(rf" deliberate .*\n +.*{named}", ran.text), ran.text


@pytest.mark.parametrize("host", ["mlx5", "down", "planes", "switch", "container"])
def test_the_choice_of_a_default_port_is_no_difference(host):
    ran = Site(set(TOOLS) - {"ibroute"}).on_mock(host)
    assert_same(ran)


def test_a_short_reply_is_named_but_still_counts():
    ran = Site(["smpquery"]).on_mock("single", "--local", MOCK_HCA="short=120")
    assert_different(ran, {"smpquery"})
    assert "ours deliberately refuse a reply that is too short" in ran.text


def test_a_node_s_description_cannot_steer_the_terminal():
    odd = subnet()
    odd.local.description = b"ab\x1b[2J\x9b\xff"
    ran = Site(["smpquery"]).on_mock(odd, "--local", MEDDLE_OURS="names")
    assert_different(ran, {"smpquery"})
    assert re.fullmatch(r"[ -~\n]*", ran.text)


@pytest.mark.parametrize(
    "spelling", ["0x1122334455667788", " 1234605616436508552\r", "0X1122334455667788 # new"]
)
def test_a_configured_key_is_removed_wherever_it_has_strayed(spelling, tmp_path):
    (tmp_path / "conf").write_text(f"CA=mlx5_0\nm_key={spelling}\n")
    keys, key = Keys([tmp_path / "conf", tmp_path / "missing"]), bytes.fromhex("1122334455667788")
    mad = (b"\x01\x01\x01\x01".ljust(101, b"\0") + key + b"kept" + key[::-1]).ljust(256, b"\0")
    raw = capture.FILE_HEADER + capture.record(bytes(60), mad)
    assert keys.clean_capture(raw) == raw.replace(key, bytes(8)).replace(key[::-1], bytes(8))
    said = "Lid:..0x1122334455667788 or 1234605616436508552, ours: Mkey:....0x01"
    assert keys.clean_text(said) == "Lid:..<removed> or <removed>, ours: Mkey:....<removed>"


def test_no_key_is_printed_or_kept():
    m_key, sm_key = 0x1122334455667788, 0x99AABBCCDDEEFF01
    keys = [m_key, sm_key, *(int.from_bytes(key, "big") for key in (b"PORT-KEY", b"SM-KEY!!"))]
    site = Site(config=f"m_key={m_key:#x}\nsa_key={sm_key:#x}\n")
    smpquery = (site.bin / "smpquery").read_text().splitlines()[1]
    site.script("smpquery", smpquery.replace("--config", "--show_keys --config"))
    ran = site.on_mock(
        "single",
        MOCK_HCA="records=2",
        MEDDLE_OURS="ports manager records",
        MEDDLE_FABRIC="keys",
        LIBIBMAD_DEBUG_LEVEL="2",
        LIBIBUMAD_CAPTURE=str(site.home / "raw"),
    )
    assert {"smpquery", "sminfo", "saquery", "iblinkinfo"} <= ran.tools_with("DIFFERENT")
    sent = "".join(mad for _, mad in ran.sent)
    assert f"{m_key:x}" in sent and f"{sm_key:x}" in sent
    assert [path.name for path in site.home.iterdir()] == [ran.kept[0].parent.name]
    everything = ran.text.encode() + b"".join(file.read_bytes() for file in ran.kept)
    assert re.search(rb"Mkey:\.+<removed>", everything)
    for key in keys:
        forms = key.to_bytes(8, "big"), key.to_bytes(8, "little"), b"%x" % key, b"%d" % key
        assert not [form for form in forms if form in everything]
