"""The ABI guard notices each kind of change, on a small library made for the purpose."""

import pytest

from ..harness.workspace import ROOT, SetupError
from . import builds

SOURCE = "int level; void first(void) {} void second(void) {} void third(void) {}"
VERSIONS = "V_1 { global: level; first; local: *; }; V_2 { second; } V_1;"


@pytest.fixture
def guard(tmp_path):
    """Builds a variant of the library, and runs the guard on it with the original's list."""

    def run(mode, source=SOURCE, versions=VERSIONS, soname="libx.so.1"):
        (tmp_path / "x.c").write_text(source)
        (tmp_path / "x.map").write_text(versions)
        options = f"-Wl,--version-script=x.map,-soname,{soname}"
        builds.run("cc", "-shared", "-fPIC", options, "-o", "x.so", "x.c", cwd=tmp_path)
        return builds.run(ROOT / "packaging/abi.sh", mode, "list", "x.so", cwd=tmp_path)

    (tmp_path / "list").touch()
    run("update")
    return run


def test_no_change_passes(guard):
    assert "the 3 exports" in guard("check")


@pytest.mark.parametrize("mode", ["check", "update"])
@pytest.mark.parametrize(
    ("lost", "change"),
    [
        ("first@@V_1", {"versions": VERSIONS.replace("first;", "")}),
        ("second@@V_2", {"versions": VERSIONS.replace("V_2", "V_3")}),
        ("level@@V_1", {"source": SOURCE.replace("int", "char")}),
        ("libx.so.1", {"soname": "libx.so.2"}),
    ],
)
def test_a_break_fails_and_cannot_be_recorded(guard, mode, lost, change):
    with pytest.raises(SetupError, match=f"(?s)gone or changed.*{lost}"):
        guard(mode, **change)
    assert "the 3 exports" in guard("check")


def test_a_new_export_fails_until_it_is_recorded(guard):
    versions = f"{VERSIONS} V_3 {{ third; }} V_2;"
    with pytest.raises(SetupError, match=r"(?s)update-abi.*third@@V_3"):
        guard("check", versions=versions)
    guard("update", versions=versions)
    assert "the 4 exports" in guard("check", versions=versions)
