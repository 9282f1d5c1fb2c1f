"""LIBIBUMAD_CAPTURE, read back with the real tshark."""

import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..harness import compiler, mock, process
from ..harness.fabric import Fabric
from ..harness.options import product
from ..harness.stock import TSHARK
from ..harness.workspace import CTESTS, output, scratch
from . import queries

HEADER, RECORD = 24, 16 + 16 + 290
SENT, RECEIVED = "0", "1"
LOCAL = "17"  # The LID of the mock's first port.
ADDRESS = ("erf.flags.cap", "lrh.slid", "lrh.dlid", "deth.srcqp", "bth.destqp", "lrh.sl", "lrh.vl")


def read(file, *fields, only=""):
    """A row for each packet, with numbers in decimal. Fields are InfiniBand's unless they say."""
    names = [f if f.startswith(("erf.", "frame.", "_ws.")) else f"infiniband.{f}" for f in fields]
    text = output(
        *(TSHARK.program("tshark"), "-n", "-r", file, "-Y", only, "-T", "fields"),
        *(word for name in names for word in ("-e", name)),
        env={"LD_LIBRARY_PATH": TSHARK.library_path(), "HOME": str(scratch())},
    )
    rows = [line.split("\t") for line in text.splitlines()]
    return [tuple(str(int(v, 16)) if v.startswith("0x") else v for v in row) for row in rows]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "mads.pcap"


def ask(file, *words, launcher=(), **variables):
    command = [*launcher, queries.program(), *words]
    return mock.run(command, LIBIBUMAD_CAPTURE=str(file), **variables)


def records(file):
    count, torn = divmod(file.stat().st_size - HEADER, RECORD)
    assert torn == 0
    return count


def test_opensm_and_stock_tools_on_ibsim(tmp_path, file):
    capture = {"LIBIBUMAD_CAPTURE": str(file)}
    manager = tmp_path / "opensm.pcap"
    with Fabric(product(), manager_variables={"LIBIBUMAD_CAPTURE": str(manager)}) as fabric:
        fabric.preset_counters(['PerformanceSet "leaf1"[2] PortCounters.SymbolErrorCounter=999'])
        for line in ("smpquery -D nodedesc 0,1", "smpquery -G nodeinfo 0x0002c90200000101"):
            assert fabric.run_stock(line, "host3", **capture).status == 0
        assert fabric.run_stock("perfquery 101 2", "host3", **capture).status == 0

    def rows(only, *fields):
        return read(file, *fields, only=f"infiniband.{only}")

    permissive = ("65535", "65535", "0", "0", "0", "15")
    assert rows("mad.attributeid == 0x10", *ADDRESS, "mad.mgmtclass", "smpdirected.hopcount") == [
        (SENT, *permissive, "129", "1"),
        (RECEIVED, *permissive, "129", "1"),
    ]
    assert rows("mad.mgmtclass == 1", *ADDRESS, "nodeinfo.nodetype") == [
        (SENT, "203", "101", "0", "0", "0", "15", "0"),
        (RECEIVED, "101", "203", "0", "0", "0", "15", "2"),
    ]
    assert rows("mad.attributeid == 0x35", *ADDRESS[:5], "pathrecord.dlid") == [
        (SENT, "203", "201", "1", "1", "0"),
        (RECEIVED, "201", "203", "1", "1", "101"),
    ]
    assert rows("portcounters.portselect == 2", ADDRESS[0], "portcounters.symbolerrorcounter") == [
        (SENT, "0"),
        (RECEIVED, "999"),
    ]
    served = read(manager, ADDRESS[0], "mad.method", only="infiniband.mad.attributeid == 0x35")
    assert served == [(RECEIVED, "1"), (SENT, "129")]
    assert records(manager) > 100
    assert read(file, ADDRESS[0], only="_ws.malformed") == []


def test_lids_queue_pairs_and_service_level(file):
    ask(file, "sl")
    assert read(file, *ADDRESS) == [
        (SENT, LOCAL, "5", "1", "7", "3", "0"),
        (RECEIVED, "5", LOCAL, "7", "1", "3", "0"),
    ]


def test_a_timeout_notice_is_not_a_packet(file):
    ask(file, "9", MOCK_HCA="dead=9")
    assert read(file, *ADDRESS[:3]) == [(SENT, LOCAL, "9")] * 3


def test_a_table_is_recorded_once_as_its_segments(file):
    ask(file, "table", MOCK_HCA="records=10")
    segments = read(file, "rmpp.segmentnumber", only=f"erf.flags.cap == {RECEIVED}")
    assert segments == [("1",), ("2",), ("3",), ("4",)]


def test_only_its_owner_may_read_it(file):
    ask(file, launcher=("sh", "-c", 'umask 0; exec "$@"', "sh"))
    assert (file.stat().st_mode & 511, records(file)) == (384, 0)


def test_each_process_gets_its_own_with_percent_p(tmp_path):
    ask(tmp_path / "mads-%p.pcap", "5", "fork", "5")
    assert sorted(map(records, tmp_path.glob("mads-[0-9]*.pcap"))) == [2, 4]


def test_processes_and_threads_share_one(file):
    queries.program()
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: ask(file, "threads"), range(4)))
    assert {(ran.stdout, ran.stderr) for ran in runs} == {("0 failed\n", "")}
    rows = read(file, *ADDRESS[:3])
    assert sorted(rows) == [(SENT, LOCAL, "5")] * 3200 + [(RECEIVED, "5", LOCAL)] * 3200


def test_no_reply_comes_before_its_request(file):
    ask(file, "threads", "threads")
    rows = read(file, ADDRESS[0], "mad.transactionid", "frame.time_delta")
    asked = set()
    for direction, tid, _ in rows:
        # The kernel replaces the upper half.
        key = int(tid) % 2**32
        assert direction == SENT or key in asked
        asked.add(key)
    assert len(rows) == 3200
    assert all(float(delta) >= 0 for *_, delta in rows)


def test_a_request_that_the_driver_refuses_is_not_a_packet(file):
    ran = ask(file, "5", MOCK_HCA="needs_grh=1")
    assert (ran.stdout, records(file)) == ("1 failed\n", 0)


def test_a_relative_name_survives_a_change_of_folder(tmp_path, file):
    env = mock.environment("single", product()) | {"LIBIBUMAD_CAPTURE": file.name}
    process.run([queries.program(), "5", "chdir", "5"], env, tmp_path)
    assert records(file) == 4


def test_it_is_readable_after_a_kill(file):
    env = mock.environment("single", product()) | {"LIBIBUMAD_CAPTURE": str(file)}
    with subprocess.Popen([queries.program(), "forever"], env=env) as running:
        while running.poll() is None and not (file.exists() and file.stat().st_size > 1e5):
            time.sleep(0.001)
        running.kill()
    ask(file, "6")
    rows = read(file, *ADDRESS[:3])
    assert (len(rows), rows[-1]) == (records(file), (RECEIVED, "6", LOCAL))


def test_a_torn_record_is_dropped_by_the_next_writer(file):
    ask(file, "5")
    os.truncate(file, HEADER + RECORD + 100)
    ask(file, "6")
    assert [row[0] for row in read(file, "lrh.dlid")] == ["5", "6", LOCAL]


def test_without_the_variable_or_with_an_empty_one_there_is_none(tmp_path):
    env = mock.environment("single", product())
    for extra in {}, {"LIBIBUMAD_CAPTURE": ""}:
        ran = process.run([queries.program(), "5"], env | extra, tmp_path)
        assert (ran.stdout, ran.stderr) == ("0 failed\n", "")
    assert list(tmp_path.iterdir()) == []


def test_a_privileged_program_ignores_the_variable(tmp_path, file):
    # A real set-uid program would not load the mock, so its auxiliary vector is played.
    secure = tmp_path / "secure.so"
    output("cc", "-shared", "-fPIC", "-o", secure, CTESTS / "tests/secure.c")
    ran = ask(file, "5", LD_PRELOAD=process.preload(mock.library(), secure))
    assert (ran.stdout, ran.stderr, file.exists()) == ("0 failed\n", "", False)


def expect_one_warning(why, file, **options):
    ran = ask(file, "5", "threads", "5", **options)
    assert (ran.status, ran.stdout) == (0, "0 failed\n")
    assert re.search(rf"\Aibwarn: \[\d+\] umad_capture: .*{why}.*\n\Z", ran.stderr)


def test_a_bad_path(tmp_path):
    expect_one_warning("No such file", tmp_path / "absent/mads.pcap")


def test_a_full_disk():
    expect_one_warning("No space left", "/dev/full")


def test_a_limit_on_the_size_of_files(file):
    expect_one_warning("File too large", file, launcher=("prlimit", "--fsize=4096"))
    assert records(file) == (4096 - HEADER) // RECORD


def test_a_pipe(file):
    os.mkfifo(file)
    expect_one_warning("pipe", file)


def test_another_file_is_left_as_it_is(file):
    file.write_text("notes\n" * 100)
    expect_one_warning("something other than a capture", file)
    assert file.read_text() == "notes\n" * 100


@pytest.mark.parametrize("deed", ["free", "warn"])
def test_it_withstands_what_other_threads_do(file, deed):
    program = compiler.build("bystander", product(), CTESTS / "tests/bystander.c")
    assert mock.run([program, deed], LIBIBUMAD_CAPTURE=str(file)).status == 0
    assert (records(file), read(file, *ADDRESS[:3])) == (1, [(SENT, LOCAL, "5")])
