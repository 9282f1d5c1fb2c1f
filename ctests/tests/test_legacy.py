"""Source written between 2008 and today builds and runs unchanged.

Builds each program of ctests/legacy with the flags that our pkg-config files give, and runs it,
on a simulated subnet if it needs one.
"""

import os
import re
from pathlib import Path

import pytest

from ..harness import process
from ..harness.compiler import WARNINGS
from ..harness.options import product
from ..harness.stock import opensm_include_folder
from ..harness.workspace import CTESTS, output, scratch

CURRENT = ("libibmad", "libibumad")
WITH_COMMON = ("libibcommon", *CURRENT)
ALONE = {
    "common_without_mad": ("libibcommon", "libibumad"),
    "common_after_mad": WITH_COMMON,
    "export_macros": CURRENT,
    "own_ibdebug": CURRENT,
    "own_names": CURRENT,
    "small_buffer": CURRENT,
}
ON_A_SUBNET = {
    "default_port": WITH_COMMON,
    "counter_calls": CURRENT,
    "guid_arrays": CURRENT,
    "every_local_port": CURRENT,
}
# What old configure scripts look for: a bare symbol in a library named without pkg-config.
PROBES = {"ibcommon": "sys_read_string", "ibmad": "port_performance_ext_query"}
OLD_LABELS = {
    "SymbolErrorCounter": "SymbolErrors",
    "LinkErrorRecoveryCounter": "LinkRecovers",
    "LinkDownedCounter": "LinkDowned",
    "PortRcvErrors": "RcvErrors",
    "PortRcvRemotePhysicalErrors": "RcvRemotePhysErrors",
    "PortRcvSwitchRelayErrors": "RcvSwRelayErrors",
    "PortXmitDiscards": "XmtDiscards",
    "PortXmitConstraintErrors": "XmtConstraintErrors",
    "PortRcvConstraintErrors": "RcvConstraintErrors",
    "LocalLinkIntegrityErrors": "LinkIntegrityErrors",
    "ExcessiveBufferOverrunErrors": "ExcBufOverrunErrors",
    "PortXmitData": "XmtData",
    "PortRcvData": "RcvData",
    "PortXmitPkts": "XmtPkts",
    "PortRcvPkts": "RcvPkts",
    "PortXmitWait": "XmtWait",
}


def pkg_config_flags(modules):
    env = {"PATH": os.environ["PATH"], "PKG_CONFIG_LIBDIR": f"{product()}/lib/pkgconfig"}
    return output("pkg-config", "--cflags", "--libs", *modules, env=env).split()


def run(*command, **variables):
    env = {"PATH": os.environ["PATH"], "LC_ALL": "C", **variables}
    return process.run(command, env, scratch(), timeout=60)


def link(name, *arguments):
    """Build a program. A header or library taken from the system instead is a failure."""
    program, run_path = scratch() / name, f"-Wl,--disable-new-dtags,-rpath,{product()}/lib"
    built = run("cc", "-H", "-o", program, *arguments, "-Wl,--trace", run_path)
    assert built.status == 0, re.findall(r"(?:error:|undefined ref|cannot find).*", built.stderr)
    ours = r"/\S*/(?:infiniband/(?:common|u?mad\w*)\.h|libib(?:common|u?mad)\.\S+)$"
    for file in re.findall(ours, built.stdout + built.stderr, re.M):
        assert Path(os.path.normpath(file)).is_relative_to(product())
    return program


def client(name, modules):
    source, flags = CTESTS / f"legacy/{name}.c", pkg_config_flags(modules)
    return link(name, *WARNINGS, source, *flags, "-idirafter", opensm_include_folder())


@pytest.mark.parametrize(("library", "symbol"), PROBES.items())
def test_configure_probe(library, symbol, tmp_path):
    source = tmp_path / "probe.c"
    source.write_text(f"char {symbol}(void);\nint main(void) {{ return {symbol}(); }}\n")
    assert link("probe", source, f"-L{product()}/lib", f"-l{library}").exists()


@pytest.mark.parametrize("name", ALONE)
def test_alone(name, launcher):
    ran = run(*launcher, client(name, ALONE[name]))
    assert ran.status == 0, ran.stdout + ran.stderr


def test_counter_labels(launcher):
    program = client("counter_labels", CURRENT)

    def labels(**variables):
        ran = run(*launcher, program, **variables)
        assert ran.status == 0, ran.stderr
        return ran.stdout

    current = labels()
    assert {current.count(label) for label in OLD_LABELS} == {2}
    table, *lines = current.splitlines()
    old = [re.sub(r"\w+", lambda word: OLD_LABELS.get(word[0], word[0]), table)]
    for label, _, value in (line.partition(":") for line in lines):
        old.append(f"{OLD_LABELS.get(label, label)}:".ljust(33, ".") + value.lstrip("."))
    assert labels(LIBIBMAD_LEGACY_NAMES="1").splitlines() == old
    assert labels(LIBIBMAD_LEGACY_NAMES="0") == current


@pytest.mark.parametrize("name", ON_A_SUBNET)
def test_on_a_subnet(name, fabric):
    fabric.relay.stands_in_for = 103
    fabric.preset_counters()
    ran = fabric.run([client(name, ON_A_SUBNET[name])], node="host3")
    assert ran.status == 0, ran.stdout + ran.stderr
