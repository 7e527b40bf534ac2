# SPDX-License-Identifier: GPL-2.0-only
"""top on real programs: into a pipe, and on a terminal."""
import os
import pty
import re
import shutil
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from measuring import PMUCTL, build_busy, needs_events, needs_privilege, release, started, waiting

pytestmark = needs_events

CLOCK = ["-e", "cpu-clock:u", "-F", 1000, "-d", 0.1]
WITHOUT_QUARANTINE = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}
CLEAR = "\x1b[H\x1b[J"


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    return build_busy(tmp_path_factory.mktemp("top"))


def samples_in(function, text):
    return [int(count) for count in re.findall(rf"(?m)^ +(\d+) +\[\.\] {function}$", text)]


def read_until(stream, wanted):
    assert any(wanted in line for line in stream)


def test_each_sample_is_in_one_table(pmuctl, busy):
    out = pmuctl("top", "-e", "page-faults:u", "-c", 1, "-d", 0.1, "--fields", "sample,sym", "-E",
                 999, busy, 250, 1, 500).stdout
    assert out.count("# pmuctl top: from") > 1 and "\x1b" not in out
    assert sum(samples_in("touch_pages", out)) == 500


def test_a_process_is_watched_until_it_ends(busy):
    with waiting(busy, 200) as process, started(PMUCTL, "top", *CLOCK, "-p", process.pid, "-n",
                                                "-s", "sym", "-E", 1) as top:
        read_until(top.stdout, "no samples")
        release(process)
        process.wait()
        out = top.stdout.read()
        assert top.wait() == 0
    assert sum(map(int, re.findall(r"% +(\d+) +\[\.\] spin", out))) > 100


def test_callers_have_their_share_without_frame_pointers(pmuctl, busy):
    """The C library, which calls main, has none."""
    out = pmuctl("top", *CLOCK, "-d", 100, "-g", "-s", "sym", busy, 200).stdout
    assert float(re.search(r"([\d.]+)% +0.00% +\[\.\] _start\n", out)[1]) > 90


@needs_privilege
def test_every_cpu_is_watched(pmuctl, busy):
    assert "spin" in pmuctl("top", *CLOCK, "-a", "--comms", busy.name, busy, 100).stdout


def test_names_last_when_programs_come_and_go(pmuctl, busy, tmp_path):
    """So many programs make top start afresh, and forget those that have ended."""
    script = f"""i=0; mkfifo go
        BUSY_WAITS=1 {busy} 0 1 77 <go & exec 3>go
        while [ $((i += 1)) -le 700 ]; do ./true$i; done; sleep 0.4; echo >&3; wait"""
    shutil.copy("/bin/true", tmp_path / "true")
    for number in range(1, 701):
        os.link(tmp_path / "true", tmp_path / f"true{number}")
    out = pmuctl("top", "-e", "page-faults:u", "-c", 1, "-d", 0.1, "--fields", "sample,sym",
                 "--comms", busy.name, "-E", 999, "sh", "-c", script).stdout
    assert sum(samples_in("touch_pages", out)) == 77


def test_large_programs_that_have_ended_are_forgotten(tmp_path):
    """Each has 16 MB of names, so all of them together have 320."""
    subprocess.run(["cc", "-xc", "-", "-o", tmp_path / "large"], check=True, text=True,
                   input=f"int {'v' * (16 << 20)}; int main(void) {{ return 0; }}")
    with started(PMUCTL, "top", "-e", "page-faults:u", "-c", 1, "-d", 0.1, "-s", "dso,sym", "-E",
                 999, "sh", cwd=tmp_path, env=WITHOUT_QUARANTINE) as top:
        for number in range(20):
            os.link(tmp_path / "large", tmp_path / f"large{number}")
            top.stdin.write(f"./large{number}\n")
            top.stdin.flush()
            read_until(top.stdout, f"large{number} ")
        status = Path(f"/proc/{top.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 220 << 10


def test_rows_by_cgroup(pmuctl, busy):
    groups = Path("/proc/self/cgroup").read_text(encoding="utf-8")
    own = re.search(r"perf_event[^:]*:(.*)", groups) or re.search(r"(?m)^0::(.*)", groups)
    out = pmuctl("top", *CLOCK, "-d", 100, "-s", "cgroup", busy, 30).stdout
    assert re.search(rf"100.00%  \S*{re.escape(own[1].rstrip('/'))}\n", out), out
    assert "[unknown]" not in out


def test_the_commands_status_is_passed_on(pmuctl):
    pmuctl("top", *CLOCK, "sh", "-c", "exit 7", status=7)


@pytest.mark.parametrize("end", ["close", "interrupt"])
def test_it_ends_quietly(busy, end):
    with waiting(busy, 0) as process, started(PMUCTL, "top", *CLOCK, "-p", process.pid) as top:
        read_until(top.stdout, "pmuctl top")
        if end == "close":
            top.stdout.close()
        else:
            top.send_signal(signal.SIGINT)
        assert top.wait(60) == 0 and "pipe" not in top.stderr.read()


def test_a_serial_line_gets_24_rows_of_80_and_its_modes_back(busy):
    """Such a terminal has no size. Python runs in more functions than there are rows."""
    work = "import json, re\nwhile 1: re.findall('a.', json.dumps(dir(re))); str(2.5 ** 9)"
    with started("/usr/bin/python3", "-c", work) as process:
        pid, terminal = pty.fork()
        if not pid:
            os.execve(PMUCTL, ["pmuctl", "top", "-e", "cpu-clock:u", "-d", "0.2", "-p",
                               str(process.pid)], {"TERM": "vt102", "NO_COLOR": "1"})
        text = ""
        while not any(screen.count("%") > 15 for screen in text.split(CLEAR)[:-1]):
            text += os.read(terminal, 65536).decode()
        assert not termios.tcgetattr(terminal)[3] & termios.ICANON
        os.write(terminal, b"q")
        assert os.waitpid(pid, 0)[1] == 0
    assert termios.tcgetattr(terminal)[3] & termios.ICANON
    os.close(terminal)
    screens = [screen.splitlines() for screen in text.split(CLEAR)[:-1]]
    assert max(map(len, screens)) <= 23
    assert max(len(line) for screen in screens for line in screen) <= 80


@pytest.mark.parametrize("args, cause", [
    (["-d", "0"], "seconds"), (["-d", "2s"], "seconds"), (["-E", "0"], "whole number"),
    (["-s", "srcline"], "no source lines"), (["-F", "9", "-c", "9"], "combined")])
def test_bad_options_get_their_cause(pmuctl, args, cause):
    assert cause in pmuctl("top", *args, "true", status=2).stderr
