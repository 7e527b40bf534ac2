# SPDX-License-Identifier: GPL-2.0-only
"""Shell scripts in a guest, for tests and benchmarks, which must know whose driver answers."""
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import guest
from .host import RigError
from .target import Job, Target

# Only a CPU's PMU has the file cpus, and only ours has the folder pmuctl.
_PROLOGUE = """
driver=none
for pmu in /sys/bus/event_source/devices/*; do
    if [ -d $pmu/pmuctl ]; then driver=ours; elif [ -f $pmu/cpus ]; then driver=mainline; fi
done
echo $driver
section() { echo "@@@ $1"; echo "@@@ $1" >&2; }
"""


@dataclass
class Result:
    returncode: int
    stdout: str
    stderr: str
    console: str

    def section(self, name: str) -> "Result":
        """What the script printed between `section NAME` and its next `section`."""
        def cut(text: str) -> str:
            parts: list[str] = re.split(r"@@@ (.*)\n", text)
            return dict(zip(parts[1::2], parts[2::2]))[name]
        return Result(self.returncode, cut(self.stdout), cut(self.stderr), self.console)


def run_script(target: Target, script: str, folder: Path, driver: str | None = "",
               **options: Any) -> Result:
    """Runs a script under `sh -e`; options are Job's fields, and files to get land in folder.

    Raises unless `driver` has the PMU when the script starts: "ours", "mainline", "none", None
    for any, or by default the one that the target and no_load imply.
    """
    job = Job(command=["sh", "-ec", _PROLOGUE + script], **options)
    streams = io.BytesIO(), io.BytesIO()

    def texts() -> list[str]:
        return [stream.getvalue().decode(errors="replace") for stream in streams]
    try:
        outcome = guest.boot(target, job, *streams, folder)
    except guest.GuestError as error:
        raise guest.GuestError("\n".join([str(error), "Its output:", *texts()])) from None
    output, errors = texts()
    found, _, output = output.partition("\n")
    if driver == "":
        driver = "none" if job.no_load and target.driver == "ours" else target.driver
    if driver not in (None, found):
        raise RigError(f"the PMU's driver is {found}, not {driver}\n{errors}{outcome.console}")
    if outcome.missing and not outcome.status:
        raise RigError("\n".join([*outcome.missing, output, errors]))
    return Result(outcome.status, output, errors, outcome.console)
