"""A simulated InfiniBand subnet: ibsim, OpenSM, and programs attached to its nodes.

    with Fabric(product()) as fabric:
        fabric.console('Unlink "host5"')
        print(fabric.run_stock("iblinkinfo").stdout)

Each fabric has its own temporary folder and abstract unix socket names, so many can run at once.
ibsim itself always runs on the distribution's libraries.
"""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .options import SONAMES
from .process import Command, Outcome, preload, wait
from .relay import Relay
from .stock import INFINIBAND
from .topology import FatTree
from .workspace import SetupError

SMALL_TREE = FatTree()
MANAGER_SETTINGS = (
    "sweep_interval 0",
    "sweep_on_trap FALSE",
    "force_log_flush TRUE",
    "transaction_timeout 5000",
)


class FabricError(SetupError):
    """The subnet did not come up, or the simulator stopped."""


class Fabric:
    """A running subnet. Programs use the prefix `libraries`, and so by default does OpenSM.

    OpenSM runs on host1, sweeps once, and then only answers queries, so nothing changes unless a
    program or a console command changes it. Programs reach ibsim through a Relay, unless
    `relayed` is false.
    """

    def __init__(
        self,
        libraries: Path,
        tree: FatTree = SMALL_TREE,
        manager_libraries: Path | None = None,
        manager_options: Sequence[str] = (),
        manager_variables: dict[str, str] | None = None,
        relayed: bool = True,
        patience: float = 30,
    ) -> None:
        self.tree, self.relayed, self.patience = tree, relayed, patience
        self.libraries = libraries
        self.manager_libraries = manager_libraries or libraries
        self.manager_options, self.manager_variables = manager_options, manager_variables or {}
        self.name = self.entrance = f"ibsim-{uuid.uuid4().hex[:16]}"
        self.shim = INFINIBAND.file("lib/*/umad2sim/libumad2sim.so", "lib*/umad2sim/libumad2sim.so")

    def __enter__(self) -> Fabric:
        with ExitStack() as stack:
            # Every attached program writes a sysfs tree of its own here: memory is much faster.
            memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
            folder = tempfile.TemporaryDirectory(prefix="fabric-", dir=memory)
            self.folder = Path(stack.enter_context(folder))
            self._start_simulator(stack)
            self._require_preload()
            self._manager = stack.enter_context(ExitStack())
            self.start_manager()
            if self.relayed:
                self.relay = Relay(self.name)
                stack.callback(self.relay.close)
                self.entrance = self.relay.name
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _start_simulator(self, stack: ExitStack) -> None:
        nodes = self.tree.nodes()
        (self.folder / "topology").write_text(self.tree.text())
        sizes = (
            f"-N{len(nodes)}",
            f"-S{self.tree.spines + self.tree.leaves}",
            f"-P{sum(node.size + 1 for node in nodes)}",
        )
        simulator = subprocess.Popen(
            [INFINIBAND.program("ibsim"), "-s", *sizes, "topology"],
            cwd=self.folder,
            env={"LD_LIBRARY_PATH": INFINIBAND.library_path(), "IBSIM_SOCKNAME": self.name},
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stack.enter_context((self.folder / "ibsim.log").open("w")),
        )
        self.simulator = stack.enter_context(simulator)
        stack.callback(simulator.kill)
        self._prompt()
        self.console("#")  # The first prompt comes before the sockets exist; the second after.

    def _require_preload(self) -> None:
        """Without the preload, OpenSM would take over the machine's real fabric.

        Neither probe sends a MAD. The first shows that OpenSM's binary accepts the preload, and
        the second that the libraries' calls go through it.
        """
        prefix, refusal = self.manager_libraries, "refusing to start OpenSM"
        with self.spawn([INFINIBAND.program("opensm"), "--version"], prefix) as process:
            self._wait(process, self.patience)
            if self.shim.resolve() not in self._loaded(process):
                said = self.outcome(process).stderr
                raise FabricError(f"{refusal}: it does not load {self.shim}\n{said}")
        with self.spawn([INFINIBAND.program("ibstat"), "--list_of_cas"], prefix) as process:
            seen = self._wait(process, self.patience)
            if seen.stdout.split() != ["ibsim0"]:
                said = seen.stdout + seen.stderr
                raise FabricError(f"{refusal}: ibsim0 is not the only adapter in sight\n{said}")

    def start_manager(self, node: str = "host1") -> None:
        """Start OpenSM, and wait until the subnet is up."""
        (self.folder / "opensm.log").unlink(missing_ok=True)
        guid = next(one.guid for one in self.tree.nodes() if one.name == node)
        settings = (*MANAGER_SETTINGS, f"lmc {self.tree.lmc}")
        (self.folder / "opensm.conf").write_text("\n".join(settings) + "\n")
        # Bound to a simulated port by its GUID, it could not choose a real one in any case.
        port = f"--guid={guid + 1:#x}"
        opensm = INFINIBAND.program("opensm")
        command: Command = [opensm, "-F", "opensm.conf", "-f", "opensm.log", port]
        self.manager = self._manager.enter_context(
            self.spawn(
                [*command, *self.manager_options],
                self.manager_libraries,
                IBSIM_SOCKNAME=self.name,
                SIM_HOST=node,
                OSM_CACHE_DIR=".",
                OSM_TMP_DIR=".",
                **self.manager_variables,
            )
        )
        self._expect(self.manager, self.folder / "opensm.log", "SUBNET UP")

    def stop_manager(self) -> None:
        self._manager.close()

    def sweep(self) -> None:
        """Have OpenSM look at the subnet again."""
        self.manager.send_signal(signal.SIGHUP)

    def _prompt(self) -> str:
        assert self.simulator.stdout
        text = bytearray()
        while not text.endswith(b"sim> "):
            if not (more := self.simulator.stdout.read(1 << 16)):
                log = (self.folder / "ibsim.log").read_text()
                raise FabricError(f"ibsim stopped: {log[-400:]!r}")
            text += more
        return text[:-5].decode()

    def console(self, command: str) -> str:
        """Run one ibsim console command, of under 127 characters, and return its output."""
        assert self.simulator.stdin
        self.simulator.stdin.write(f"{command}\n".encode())
        return self._prompt()

    def preset_counters(self, commands: Sequence[str] = ()) -> None:
        """Put counters at their preset values, whatever traffic has passed: by default, all."""
        (self.folder / "counters").write_text("\n".join(commands or self.tree.counters()) + "\n")
        if refusal := re.search(r"^# .*", self.console("!counters"), re.M):
            raise FabricError(f"ibsim refused a counter: {refusal[0]}")

    def environment(self, libraries: Path, node: str = "host1") -> dict[str, str]:
        """What attaches a program. Preloading the libraries overrides a run path in it."""
        return {
            "LD_PRELOAD": preload(self.shim, *(libraries / "lib" / name for name in SONAMES)),
            "LD_LIBRARY_PATH": INFINIBAND.library_path(libraries / "lib"),
            "IBSIM_SOCKNAME": self.entrance,
            "SIM_HOST": node,
        }

    @contextmanager
    def spawn(
        self, command: Command, libraries: Path, **variables: str
    ) -> Iterator[subprocess.Popen[bytes]]:
        tracing = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": "loader"}
        env = {"PATH": os.defpath, **self.environment(libraries), **tracing, **variables}
        out, err = self.folder / "stdout", self.folder / "stderr"
        with out.open("w") as stdout, err.open("w") as stderr:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=env,
                stdout=stdout,
                stderr=stderr,
                stdin=subprocess.DEVNULL,
            )
        try:
            for file in out, err:
                file.rename(f"{file}.{process.pid}")
            yield process
        finally:
            process.kill()
            process.wait()
            self._free_slots(process.pid)

    def _free_slots(self, pid: int) -> None:
        """ibsim has ten client slots, and frees one only when its program exits cleanly."""
        with suppress(FabricError, BrokenPipeError):  # Ctrl-C reaches ibsim too.
            for slot in re.findall(rf"Client (\d+): pid {pid} ", self.console("Attached")):
                self.console(f"X {slot}")

    def _expect(self, process: subprocess.Popen[bytes], file: Path, words: str) -> None:
        deadline = time.monotonic() + self.patience
        while not (file.exists() and words in file.read_text("latin-1")):
            if process.poll() is not None or time.monotonic() > deadline:
                seen = self.outcome(process)
                said = (seen.stdout + seen.stderr)[-400:]
                raise FabricError(f"never saw {words!r}; exit status {seen.status}: {said!r}")
            time.sleep(0.005)

    def expect(self, process: subprocess.Popen[bytes], words: str) -> None:
        """Wait until a running program has printed these words."""
        self._expect(process, self.folder / f"stdout.{process.pid}", words)

    def _wait(self, process: subprocess.Popen[bytes], timeout: float) -> Outcome:
        wait(process, timeout)
        return self.outcome(process)

    def _loaded(self, process: subprocess.Popen[bytes]) -> set[Path]:
        trace = self.folder / f"loader.{process.pid}"
        text = trace.read_text("latin-1") if trace.exists() else ""
        return {Path(file).resolve() for file in re.findall(r"calling init: (/.*)$", text, re.M)}

    def outcome(self, process: subprocess.Popen[bytes]) -> Outcome:
        """What a program has printed, and each of the libraries under test that it has loaded."""
        stdout, stderr = (
            (self.folder / f"{name}.{process.pid}").read_text("latin-1")
            for name in ("stdout", "stderr")
        )
        mapped = {file for file in self._loaded(process) if file.name.startswith(SONAMES)}
        return Outcome(stdout, stderr, process.returncode, mapped)

    def run(
        self, command: Command, node: str = "host1", timeout: float = 15, **variables: str
    ) -> Outcome:
        """Run a program on a node, to its end. Its output is decoded as Latin-1."""
        with self.spawn(command, self.libraries, SIM_HOST=node, **variables) as process:
            return self._wait(process, timeout)

    def run_stock(self, line: str, node: str = "host1", **variables: str) -> Outcome:
        """The same for a command line of infiniband-diags."""
        name, *arguments = shlex.split(line)
        return self.run([INFINIBAND.program(name), *arguments], node, self.patience, **variables)

    @contextmanager
    def server(
        self, command: Command, node: str, ready: str, **variables: str
    ) -> Iterator[subprocess.Popen[bytes]]:
        """Keep a program that answers requests on a node; it says `ready` on stdout."""
        variables |= {"SIM_HOST": node, "SIM_SET_ISSM": "1"}
        with self.spawn(["stdbuf", "-oL", *command], self.libraries, **variables) as process:
            self.expect(process, ready)
            yield process


def misloaded(outcome: Outcome, prefix: Path) -> str:
    """Why a run says nothing about the prefix's libraries, if it does not."""
    if outcome.mapped == {(prefix / "lib" / soname).resolve() for soname in SONAMES}:
        return ""
    loaded, said = sorted(map(str, outcome.mapped)), outcome.stderr.partition("\n")[0]
    return f"loaded {loaded}, not just the libraries of {prefix}: {said}"
