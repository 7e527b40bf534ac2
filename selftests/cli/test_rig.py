# SPDX-License-Identifier: GPL-2.0-only
"""The parts of the rig that need no guest."""
import os
import subprocess
import sys
from pathlib import Path

import pytest

from rig import bench, lint, timing
from rig.host import ROOT, RigError

BUILD = """
import os, sys, time
from rig import cache
def build(out):
    with open(cache.CACHE / "builds", "a") as log:
        log.write("x")
    with open(out / "result", "a") as result:
        result.write(sys.argv[1])
    if "die" in sys.argv:
        os.kill(os.getpid(), 9)
    time.sleep(0.2)
print(cache.entry("thing", [sys.argv[1]], build) / "result", flush=True)
sys.stdin.read()
"""


@pytest.fixture
def start_build(tmp_path):
    def start(*words):
        env = {**os.environ, "PMUCTL_CACHE": str(tmp_path), "PYTHONPATH": str(ROOT / "scripts")}
        return subprocess.Popen([sys.executable, "-c", BUILD, *words], env=env, text=True,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    return start


def finish(process):
    return Path(process.communicate()[0].strip())


def test_concurrent_users_share_one_build(start_build, tmp_path):
    processes = [start_build("a") for _ in range(4)]
    assert [finish(process).read_text() for process in processes] == ["a"] * 4
    assert (tmp_path / "builds").read_text() == "x"


def test_a_killed_build_leaves_nothing_behind(start_build):
    killed = start_build("a", "die")
    finish(killed)
    assert killed.returncode == -9
    assert finish(start_build("a")).read_text() == "a"


def test_old_entries_go_unless_they_are_in_use(start_build):
    user = start_build("held")
    held = Path(user.stdout.readline().strip())
    results = [finish(start_build(key)) for key in "abc"]
    assert [path.exists() for path in [held, *results]] == [True, False, True, True]
    finish(user)


def test_lint_finds_an_include_that_points_up():
    text = '#include "base/log.h"\n#include "symbols/elf.h"\n#include "view/table.h"\n'
    found = lint.upward_includes(Path("cli/symbols/a.c"), text)
    assert found == "cli/symbols/a.c: symbols includes view/, which is a layer above it\n"


def test_a_benchmark_row_is_judged_against_the_best_peer(capsys):
    timings = {name: timing.Timing(wall, 0, 0) for name, wall in [("us", 1), ("a", 5), ("b", 1.5)]}
    assert bench.show(timing.beside_best("job", timings, target=2))
    assert not bench.show(timing.Row("job", "insns", 10, 30, "peer", target=3, at_most=10))
    missed, met = capsys.readouterr().out.splitlines()
    assert "b 1,500 ms" in missed and "1.50x" in missed and "2x: MISSED" in missed
    assert "3x, <= 10: met" in met


def test_timing_sees_the_command_s_own_memory_and_its_failure():
    big = [sys.executable, "-c", "b'x' * (100 << 20)"]
    timings = timing.time_commands({"small": ["true"], "big": big}, runs=1)
    assert timings["small"].memory < 5 and timings["big"].memory > 100
    with pytest.raises(RigError, match="broken"):
        timing.time_commands({"bad": ["sh", "-c", "echo broken >&2; exit 1"]})


def test_add_to_kernel_hooks_in_once_and_refuses_other_folders(tmp_path):
    def add():
        return subprocess.run([ROOT / "scripts/add-to-kernel", tmp_path], capture_output=True,
                              text=True, check=False)
    assert "is not a Linux source tree" in add().stderr
    for name, text in {"drivers/Kconfig": 'source "drivers/perf/Kconfig"\n\nendmenu\n',
                       "drivers/Makefile": "obj-y += perf/\n", "kernel/events/core.c": ""}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert [add().returncode for _ in range(2)] == [0, 0]
    assert (tmp_path / "drivers/Kconfig").read_text().count("drivers/pmu/Kconfig") == 1
    assert (tmp_path / "drivers/Makefile").read_text().count("+= pmu/") == 1
    assert (tmp_path / "drivers/pmu/generated/armv8_events.h").exists()
