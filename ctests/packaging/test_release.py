"""`make dist`, and builds from what it writes."""

import filecmp
import re
import unittest

from ..harness.workspace import ROOT
from . import builds
from .builds import files, run


class Release(unittest.TestCase):
    def test_the_tarball_holds_the_commit(self):
        tracked = run("git", "ls-tree", "-r", "--name-only", "HEAD", cwd=ROOT).splitlines()
        self.assertEqual(files(builds.unpack(builds.folder(), builds.tarballs()[0])), set(tracked))

    def test_the_tarballs_are_reproducible(self):
        again = builds.release("dist")
        for tarball in builds.tarballs():
            self.assertTrue(filecmp.cmp(tarball, again / tarball.name, shallow=False), tarball.name)

    def test_offline_builds_in_two_folders_are_identical(self):
        one, other = map(builds.installed, (builds.built_tarball(), builds.built_clone()))
        names = [f"lib/libib{name}.{kind}" for name in builds.SONAMES for kind in ("so", "a")]
        self.assertEqual(filecmp.cmpfiles(one, other, names, shallow=False)[0], names)

    def test_every_linked_crate_is_listed_with_its_licence(self):
        tree = "cargo tree --locked --edges normal --prefix none --no-dedupe --format {p}|{l}"
        crates = re.findall(r"^(\S+) v\S+\|(.*)$", run(*tree.split(), cwd=ROOT), re.M)
        self.assertIn(("nix", "MIT"), crates)
        page = (ROOT / "docs/packaging.md").read_text()
        notice = (ROOT / "packaging/debian/copyright").read_text()
        for crate, licence in crates:
            self.assertRegex(page, rf"(?m)^\|.*\b{crate}\b.*\| {licence} \|$")
            self.assertRegex(notice, rf"\b{crate}\b")
