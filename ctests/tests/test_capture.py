"""LIBIBUMAD_CAPTURE, read back with the real tshark."""

import os
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from ..harness import mock, process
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
    names = [f if f.startswith(("erf.", "_ws.")) else f"infiniband.{f}" for f in fields]
    text = output(
        *(TSHARK.program("tshark"), "-n", "-r", file, "-Y", only, "-T", "fields"),
        *(word for name in names for word in ("-e", name)),
        env={"LD_LIBRARY_PATH": TSHARK.library_path(), "HOME": str(scratch())},
    )
    rows = [line.split("\t") for line in text.splitlines()]
    return [tuple(str(int(v, 16)) if v.startswith("0x") else v for v in row) for row in rows]


class Capture(unittest.TestCase):
    def setUp(self):
        self.folder = scratch()
        self.file = self.folder / "mads.pcap"

    def ask(self, *words, name=None, launcher=(), **variables):
        command = [*launcher, queries.program(), *words]
        return mock.run(command, LIBIBUMAD_CAPTURE=str(name or self.file), **variables)

    def records(self, file=None):
        count, torn = divmod((file or self.file).stat().st_size - HEADER, RECORD)
        self.assertEqual(torn, 0)
        return count


class Content(Capture):
    def test_opensm_and_stock_tools_on_ibsim(self):
        capture = {"LIBIBUMAD_CAPTURE": str(self.file)}
        manager = self.folder / "opensm.pcap"
        with Fabric(product(), manager_variables={"LIBIBUMAD_CAPTURE": str(manager)}) as fabric:
            fabric.preset_counters(
                ['PerformanceSet "leaf1"[2] PortCounters.SymbolErrorCounter=999']
            )
            for line in ("smpquery -D nodedesc 0,1", "smpquery -G nodeinfo 0x0002c90200000101"):
                self.assertEqual(fabric.run_stock(line, "host3", **capture).status, 0)
            self.assertEqual(fabric.run_stock("perfquery 101 2", "host3", **capture).status, 0)

        def rows(only, *fields):
            return read(self.file, *fields, only=f"infiniband.{only}")

        permissive = ("65535", "65535", "0", "0", "0", "15")
        self.assertEqual(
            rows("mad.attributeid == 0x10", *ADDRESS, "mad.mgmtclass", "smpdirected.hopcount"),
            [(SENT, *permissive, "129", "1"), (RECEIVED, *permissive, "129", "1")],
        )
        self.assertEqual(
            rows("mad.mgmtclass == 1", *ADDRESS, "nodeinfo.nodetype"),
            [
                (SENT, "203", "101", "0", "0", "0", "15", "0"),
                (RECEIVED, "101", "203", "0", "0", "0", "15", "2"),
            ],
        )
        self.assertEqual(
            rows("mad.attributeid == 0x35", *ADDRESS[:5], "pathrecord.dlid"),
            [(SENT, "203", "201", "1", "1", "0"), (RECEIVED, "201", "203", "1", "1", "101")],
        )
        self.assertEqual(
            rows("portcounters.portselect == 2", ADDRESS[0], "portcounters.symbolerrorcounter"),
            [(SENT, "0"), (RECEIVED, "999")],
        )
        served = read(manager, ADDRESS[0], "mad.method", only="infiniband.mad.attributeid == 0x35")
        self.assertEqual(served, [(RECEIVED, "1"), (SENT, "129")])
        self.assertGreater(self.records(manager), 100)
        self.assertEqual(read(self.file, ADDRESS[0], only="_ws.malformed"), [])

    def test_lids_queue_pairs_and_service_level(self):
        self.ask("sl")
        self.assertEqual(
            read(self.file, *ADDRESS),
            [(SENT, LOCAL, "5", "1", "7", "3", "0"), (RECEIVED, "5", LOCAL, "7", "1", "3", "0")],
        )

    def test_a_timeout_notice_is_not_a_packet(self):
        self.ask("9", MOCK_HCA="dead=9")
        self.assertEqual(read(self.file, *ADDRESS[:3]), [(SENT, LOCAL, "9")] * 3)

    def test_a_table_is_recorded_once_as_its_segments(self):
        self.ask("table", MOCK_HCA="records=10")
        segments = read(self.file, "rmpp.segmentnumber", only=f"erf.flags.cap == {RECEIVED}")
        self.assertEqual(segments, [("1",), ("2",), ("3",), ("4",)])


class File(Capture):
    def test_only_its_owner_may_read_it(self):
        self.ask(launcher=("sh", "-c", 'umask 0; exec "$@"', "sh"))
        self.assertEqual((self.file.stat().st_mode & 0o777, self.records()), (0o600, 0))

    def test_each_process_gets_its_own_with_percent_p(self):
        self.ask("5", "fork", "5", name=self.folder / "mads-%p.pcap")
        self.assertEqual(sorted(map(self.records, self.folder.glob("mads-[0-9]*.pcap"))), [2, 4])

    def test_processes_and_threads_share_one(self):
        queries.program()
        with ThreadPoolExecutor(4) as pool:
            runs = list(pool.map(lambda _: self.ask("threads"), range(4)))
        self.assertEqual({(ran.stdout, ran.stderr) for ran in runs}, {("0 failed\n", "")})
        rows = read(self.file, *ADDRESS[:3])
        self.assertEqual(
            sorted(rows), [(SENT, LOCAL, "5")] * 3200 + [(RECEIVED, "5", LOCAL)] * 3200
        )

    def test_a_relative_name_survives_a_change_of_folder(self):
        env = mock.environment("single", product()) | {"LIBIBUMAD_CAPTURE": self.file.name}
        process.run([queries.program(), "5", "chdir", "5"], env, self.folder)
        self.assertEqual(self.records(), 4)

    def test_it_is_readable_after_a_kill(self):
        env = mock.environment("single", product()) | {"LIBIBUMAD_CAPTURE": str(self.file)}
        with subprocess.Popen([queries.program(), "forever"], env=env) as running:
            while running.poll() is None and not (
                self.file.exists() and self.file.stat().st_size > 1e5
            ):
                time.sleep(0.001)
            running.kill()
        self.ask("6")
        rows = read(self.file, *ADDRESS[:3])
        self.assertEqual((len(rows), rows[-1]), (self.records(), (RECEIVED, "6", LOCAL)))

    def test_a_torn_record_is_dropped_by_the_next_writer(self):
        self.ask("5")
        os.truncate(self.file, HEADER + RECORD + 100)
        self.ask("6")
        self.assertEqual([row[0] for row in read(self.file, "lrh.dlid")], ["5", "6", LOCAL])

    def test_without_the_variable_or_with_an_empty_one_there_is_none(self):
        env = mock.environment("single", product())
        for extra in {}, {"LIBIBUMAD_CAPTURE": ""}:
            ran = process.run([queries.program(), "5"], env | extra, self.folder)
            self.assertEqual((ran.stdout, ran.stderr), ("0 failed\n", ""))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_privileged_program_ignores_the_variable(self):
        # A real set-uid program would not load the mock, so its auxiliary vector is played.
        secure = self.folder / "secure.so"
        output("cc", "-shared", "-fPIC", "-o", secure, CTESTS / "tests/secure.c")
        ran = self.ask("5", LD_PRELOAD=process.preload(mock.library(), secure))
        self.assertEqual((ran.stdout, ran.stderr, self.file.exists()), ("0 failed\n", "", False))


class Trouble(Capture):
    def expect_one_warning(self, why, **options):
        ran = self.ask("5", "threads", "5", **options)
        self.assertEqual((ran.status, ran.stdout), (0, "0 failed\n"))
        self.assertRegex(ran.stderr, rf"\Aibwarn: \[\d+\] umad_capture: .*{why}.*\n\Z")

    def test_a_bad_path(self):
        self.expect_one_warning("No such file", name=self.folder / "absent/mads.pcap")

    def test_a_full_disk(self):
        self.expect_one_warning("No space left", name="/dev/full")

    def test_a_limit_on_the_size_of_files(self):
        self.expect_one_warning("File too large", launcher=("prlimit", "--fsize=4096"))
        self.assertEqual(self.records(), (4096 - HEADER) // RECORD)

    def test_a_pipe(self):
        os.mkfifo(self.file)
        self.expect_one_warning("pipe")

    def test_another_file_is_left_as_it_is(self):
        self.file.write_text("notes\n" * 100)
        self.expect_one_warning("something other than a capture")
        self.assertEqual(self.file.read_text(), "notes\n" * 100)
