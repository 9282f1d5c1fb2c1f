"""The ABI guard notices each kind of change, on a small library made for the purpose."""

import unittest

from ..harness.workspace import ROOT, SetupError
from . import builds

SOURCE = "int level; void first(void) {} void second(void) {} void third(void) {}"
VERSIONS = "V_1 { global: level; first; local: *; }; V_2 { second; } V_1;"


class Guard(unittest.TestCase):
    def setUp(self):
        self.work = builds.folder()
        self.list = self.work / "list"
        self.list.touch()
        self.guard("update")

    def guard(self, mode, source=SOURCE, versions=VERSIONS, soname="libx.so.1"):
        (self.work / "x.c").write_text(source)
        (self.work / "x.map").write_text(versions)
        options = f"-Wl,--version-script=x.map,-soname,{soname}"
        builds.run("cc", "-shared", "-fPIC", options, "-o", "x.so", "x.c", cwd=self.work)
        return builds.run(ROOT / "packaging/abi.sh", mode, self.list, self.work / "x.so")

    def test_no_change_passes(self):
        self.assertIn("the 3 exports", self.guard("check"))

    def test_a_break_fails_and_cannot_be_recorded(self):
        before = self.list.read_text()
        for lost, change in (
            ("first@@V_1", {"versions": VERSIONS.replace("first;", "")}),
            ("second@@V_2", {"versions": VERSIONS.replace("V_2", "V_3")}),
            ("level@@V_1", {"source": SOURCE.replace("int", "char")}),
            ("libx.so.1", {"soname": "libx.so.2"}),
        ):
            for mode in "check", "update":
                with self.assertRaisesRegex(SetupError, f"(?s)gone or changed.*{lost}"):
                    self.guard(mode, **change)
        self.assertEqual(self.list.read_text(), before)

    def test_a_new_export_fails_until_it_is_recorded(self):
        versions = f"{VERSIONS} V_3 {{ third; }} V_2;"
        with self.assertRaisesRegex(SetupError, "(?s)update-abi.*third@@V_3"):
            self.guard("check", versions=versions)
        self.guard("update", versions=versions)
        self.assertIn("the 4 exports", self.guard("check", versions=versions))
