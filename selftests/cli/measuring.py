# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of stat and record share."""
import contextlib
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

PMUCTL = os.environ.get("PMUCTL", str(Path(__file__).resolve().parents[2] / "build/pmuctl"))
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
CAP_SYS_ADMIN, CAP_PERFMON = 1 << 21, 1 << 38
# Root in a container has neither.
CAPABLE = bool(int(re.search(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())[1], 16)
               & (CAP_SYS_ADMIN | CAP_PERFMON))
PRIVILEGED = CAPABLE or PARANOID <= 0

needs_events = pytest.mark.skipif(not CAPABLE and PARANOID > 2,
                                  reason="perf_event_paranoid forbids every event")
needs_privilege = pytest.mark.skipif(not PRIVILEGED, reason="needs to measure the kernel")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_perf = pytest.mark.skipif(not shutil.which("perf"), reason="needs perf")
needs_plain_build = pytest.mark.skipif(
    Path(PMUCTL).exists() and b"__asan_init" in Path(PMUCTL).read_bytes(),
    reason="a sanitizer's memory would hide pmuctl's")

# Whatever the user's locale and perf's settings.
PLAIN = {**os.environ, "LC_ALL": "C", "PERF_CONFIG": "/dev/null"}


def build_busy(folder):
    """Under a name of its own, since a recording of whole CPUs may see another run's."""
    program = folder / f"busy{os.getpid()}"
    subprocess.run(["cc", "-O0", "-g", "-pthread", "-o", program,
                    Path(__file__).with_name("busy.c")], check=True)
    return program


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
