# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of stat and record share."""
import contextlib
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

PMUCTL = os.environ.get("PMUCTL", str(Path(__file__).resolve().parents[2] / "build/pmuctl"))
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
PRIVILEGED = os.geteuid() == 0 or PARANOID <= 0
HAS_PMU = any(Path("/sys/bus/event_source/devices").glob("*/events/cpu?cycles"))

needs_events = pytest.mark.skipif(not PRIVILEGED and PARANOID > 2,
                                  reason="perf_event_paranoid forbids every event")
needs_privilege = pytest.mark.skipif(not PRIVILEGED, reason="needs to measure the kernel")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_no_pmu = pytest.mark.skipif(HAS_PMU, reason="needs a machine without a PMU")
needs_perf = pytest.mark.skipif(not shutil.which("perf"), reason="needs perf")


def build_busy(folder):
    subprocess.run(["cc", "-O0", "-g", "-pthread", "-o", folder / "busy",
                    Path(__file__).with_name("busy.c")], check=True)
    return folder / "busy"


@contextlib.contextmanager
def started(*command, **options):
    """A process with pipes, which is killed on the way out."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
               "text": True, **options}
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def waiting(busy, *args, **environment):
    """The busy program with all its threads, which start their work at a line of input."""
    with started(busy, *args, env={"BUSY_WAITS": "1", **environment}) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def release(process):
    process.stdin.write("\n")
    process.stdin.flush()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def run_as_nobody(folder, *args):
    """Through descriptors, since that user may not be able to reach either path."""
    folder.chmod(0o777)
    with open(PMUCTL, "rb") as program:
        return subprocess.run([f"/proc/self/fd/{program.fileno()}", *args], cwd=folder, text=True,
                              user=65534, group=65534, extra_groups=[], capture_output=True,
                              pass_fds=[program.fileno()], env={"PATH": "/usr/bin:/bin"},
                              check=False)
