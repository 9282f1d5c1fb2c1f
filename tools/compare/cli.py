"""The command line, and the exit status."""

import argparse
import contextlib
import re
import signal
import sys
import tempfile
import traceback
from pathlib import Path

from . import libraries, plan, tools
from .obstacles import CannotRun
from .report import Report
from .run import Side
from .session import Session

SAME, DIFFERENT, COULD_NOT_RUN = 0, 1, 2


def whole_number(text: str) -> int:
    try:
        number = int(text, 0)
    except ValueError:
        number = -1
    if not 0 <= number < 10**6:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 999999")
    return number


def parse(version: str, our_folder: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="ibmad-compare",
        description="Run the installed InfiniBand tools on the system's libraries and on those of "
        "libibmad-rs, and compare what they print. It only reads.",
        epilog="The exit status is 0 for the same, 1 for a difference, 2 if it could not run.",
    )
    add = parser.add_argument
    add("-C", "--Ca", dest="adapter", help="the adapter to use")
    add("-P", "--Port", dest="port", type=whole_number, help="its port")
    add("--local", action="store_true", help="stay on the local port: ask no other node")
    add("-n", "--dry-run", action="store_true", help="list the commands, and send nothing")
    add("--system", metavar="DIR", help="take rdma-core's libraries from this folder")
    add("--ours", metavar="DIR", default=our_folder, help="take ours from this one (%(default)s)")
    add("--keep", metavar="DIR", default=".", help="where to make the folder for a bug report")
    add("--time-limit", metavar="SECONDS", type=whole_number, help="for each run of a command")
    add("-V", "--version", action="version", version=f"%(prog)s {version}")
    return parser.parse_args()


def compare(options: argparse.Namespace, report: Report, scratch: Path) -> bool:
    """Whether the two sides are the same."""
    if not Path(options.keep).is_dir():
        raise CannotRun(f"--keep needs a folder, and {options.keep} is none.")
    commands = plan.commands(options.local)
    system = Side("system", libraries.system(options.system), scratch)
    ours = Side("ours", libraries.ours(options.ours), scratch)
    installed = tools.find(commands, system, ours)
    session = Session(options, installed, system, ours, report)
    session.announce(commands)
    return options.dry_run or session.run(commands)


def main(version: str, our_folder: str) -> int:
    options, report = parse(version, our_folder), Report()
    # The scratch folder's captures hold keys, so it must go however the run ends.
    for number in signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        report.say(f"ibmad-compare {version}")
        # The loader's variables cannot quote a path.
        parent = None if re.fullmatch(r"[\w/.+-]+", tempfile.gettempdir()) else "/tmp"
        with tempfile.TemporaryDirectory(prefix="ibmad-compare.", dir=parent) as scratch:
            return SAME if compare(options, report, Path(scratch)) else DIFFERENT
    except (CannotRun, OSError) as error:
        cause = str(error)
    except KeyboardInterrupt:
        cause = "It was interrupted."
    except Exception:  # Python's own status for it, 1, would mean a difference.
        traceback.print_exc()
        cause = "This is a bug in ibmad-compare: please report it."
    with contextlib.suppress(OSError):
        report.say("")
    print(f"Verdict: could not run. {cause}", file=sys.stderr)
    return COULD_NOT_RUN
