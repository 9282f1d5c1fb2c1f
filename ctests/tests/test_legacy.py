"""Source written between 2008 and today builds and runs unchanged.

Builds each program of ctests/legacy with the flags that our pkg-config files give, and runs it,
on a simulated subnet if it needs one.
"""

import os
import re
from pathlib import Path

from ..harness import process
from ..harness.cases import Cases
from ..harness.compiler import WARNINGS
from ..harness.fabric import Fabric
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


class Builder(Cases):
    def setUp(self):
        self.work = scratch()

    def run_here(self, *command, **variables):
        env = {"PATH": os.environ["PATH"], "LC_ALL": "C", **variables}
        return process.run(command, env, self.work, timeout=60)

    def link(self, name, *arguments):
        """Build a program. A header or library taken from the system instead is a failure."""
        run_path = f"-Wl,--disable-new-dtags,-rpath,{product()}/lib"
        built = self.run_here("cc", "-H", "-o", name, *arguments, "-Wl,--trace", run_path)
        ours = r"/\S*/(?:infiniband/(?:common|u?mad\w*)\.h|libib(?:common|u?mad)\.\S+)$"
        used = re.findall(ours, built.stdout + built.stderr, re.M)
        strays = [
            f"uses {file}"
            for file in used
            if not Path(os.path.normpath(file)).is_relative_to(product())
        ]
        errors = re.findall(r"(?:error:|undefined reference|cannot find).*", built.stderr)
        holds = built.status == 0 and not strays
        self.record(f"{name} builds", holds, "; ".join((strays + errors)[:3]))
        return self.work / name if holds else None

    def client(self, name, modules):
        source, flags = CTESTS / f"legacy/{name}.c", pkg_config_flags(modules)
        return self.link(name, *WARNINGS, source, *flags, "-idirafter", opensm_include_folder())

    def judge(self, name, seen):
        self.record(
            f"{name} runs", seen.status == 0, f"exit {seen.status}: {seen.stdout}{seen.stderr}"
        )


class Alone(Builder):
    launcher = ()

    def test_configure_probes(self):
        for library, symbol in PROBES.items():
            source = self.work / "probe.c"
            source.write_text(f"char {symbol}(void);\nint main(void) {{ return {symbol}(); }}\n")
            self.link(f"probe_{symbol}", source, f"-L{product()}/lib", f"-l{library}")

    def test_alone(self):
        for name, modules in ALONE.items():
            if program := self.client(name, modules):
                self.judge(name, self.run_here(*self.launcher, program))

    def test_counter_labels(self):
        if not (program := self.client("counter_labels", CURRENT)):
            return

        def labels(**variables):
            seen = self.run_here(*self.launcher, program, **variables)
            self.assertEqual(seen.status, 0, seen.stderr)
            return seen.stdout

        current = labels()
        self.record("today's by default", all(current.count(label) == 2 for label in OLD_LABELS))
        table, *lines = current.splitlines()
        expected = [re.sub(r"\w+", lambda word: OLD_LABELS.get(word[0], word[0]), table)]
        for label, _, value in (line.partition(":") for line in lines):
            expected.append(f"{OLD_LABELS.get(label, label)}:".ljust(33, ".") + value.lstrip("."))
        self.record("the old with 1", labels(LIBIBMAD_LEGACY_NAMES="1").splitlines() == expected)
        self.record("today's with 0", labels(LIBIBMAD_LEGACY_NAMES="0") == current)


class OnASubnet(Builder):
    def test_on_a_subnet(self):
        with Fabric(product()) as fabric:
            fabric.relay.stands_in_for = 103
            fabric.preset_counters()
            for name, modules in ON_A_SUBNET.items():
                if program := self.client(name, modules):
                    self.judge(name, fabric.run([program], node="host3"))
