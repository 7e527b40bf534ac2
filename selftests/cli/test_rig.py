# SPDX-License-Identifier: GPL-2.0-only
"""The parts of the rig that need no guest."""
import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from rig import bench, cache, cross, debian, kernel, layers, timing
from rig.host import ROOT, RigError, run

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


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE", tmp_path / "cache")


def test_a_build_whose_source_is_edited_meanwhile_is_not_kept(own_cache, tmp_path):
    source = tmp_path / "source"

    def copy(out):
        shutil.copy(source, out)

    def edit_and_copy(out):
        source.write_text("new")
        copy(out)
    source.write_text("old")
    with pytest.raises(RigError, match="changed while it was built"):
        cache.entry("thing", [source], edit_and_copy)
    source.write_text("old")
    assert (cache.entry("thing", [source], copy) / "source").read_text() == "old"


def test_the_children_of_an_interrupted_build_keep_its_lock(tmp_path):
    with pytest.raises(KeyboardInterrupt), cache.locked(tmp_path / "lock"):
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, close_fds=False)
        raise KeyboardInterrupt
    with open(tmp_path / "lock", encoding="utf-8") as lock:
        with child, pytest.raises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_cached_program_follows_its_headers(own_cache, tmp_path):
    folder = tmp_path / "Ann's programs"
    folder.mkdir()
    (folder / "outer.h").write_text('#pragma GCC system_header\n#include "status.h"\n')
    (folder / "main.c").write_text('#include "outer.h"\nint main(void) { return STATUS; }')
    for status in (3, 4):
        (folder / "status.h").write_text(f"#define STATUS {status}")
        program = cross.compile_c(SimpleNamespace(cc=lambda: ["cc"]), [folder / "main.c"])
        assert subprocess.run([program], check=False).returncode == status


def test_a_cache_that_make_could_not_use_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE", tmp_path / "my cache")
    with pytest.raises(RigError, match="set PMUCTL_CACHE"):
        debian.Archive("arm64").depends("bash")


def test_make_drops_a_source_file_that_is_gone(tmp_path):
    checkout = tmp_path / "my checkout"
    for name in ("events", "scripts", "drivers", "include"):
        shutil.copytree(ROOT / name, checkout / name)
    (checkout / "events/read me").touch()
    (checkout / "cli/cmd").mkdir(parents=True)
    for name in ("Makefile", "cli/rules.mk"):
        shutil.copy(ROOT / name, checkout / name)
    (checkout / "cli/cmd/main.c").write_text("int part(void);\nint main(void) { return part(); }")
    (checkout / "cli/cmd/part.c").write_text("int part(void);\nint part(void) { return 0; }")
    run("make", cwd=checkout)
    assert "cc " not in run("make", cwd=checkout)
    (checkout / "cli/cmd/part.c").unlink()
    with pytest.raises(RigError, match="undefined reference to `part'"):
        run("make", cwd=checkout)


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="install-packages is for Debian")
def test_installations_take_turns_and_ask_only_for_what_is_missing(tmp_path):
    shutil.copy(ROOT / "scripts/install-packages", tmp_path)
    (tmp_path / "packages").mkdir()
    (tmp_path / "packages/guest-tools.txt").write_text("dpkg\n")
    (tmp_path / "packages/topic.txt").write_text("dpkg  # always there\nabsent\n")
    stand_ins = {"sudo": 'exec "$@"',
                 "apt-get": 'mkdir busy || exit; sleep 0.2; echo "$*" >>log; rmdir busy'}
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    runs = [subprocess.Popen([tmp_path / "install-packages"], env=env) for _ in range(2)]
    assert [process.wait() for process in runs] == [0, 0]
    calls = (tmp_path / "packages/log").read_text().splitlines()
    assert sorted(call.split()[-1] for call in calls) == ["absent", "absent", "update", "update"]
    assert not any(" dpkg" in call for call in calls)


def layer_findings(tmp_path, files):
    for name, text in files.items():
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    for source in tmp_path.glob("*/*.c"):
        subprocess.run(["cc", "-c", f"-I{tmp_path}", source, "-o", source.with_suffix(".o")],
                       check=True)
    uses = layers.find_uses(tmp_path, tmp_path)
    return list(layers.violations(uses, layers.read_orders(tmp_path)))


def test_lint_finds_an_include_that_points_up_or_sideways(tmp_path):
    assert layer_findings(tmp_path, {
        "stat/ORDER": "a  Counts\n",
        "stat/a.c": '#include "base/log.h"\n#include "record/b.h"\n#include "view/table.h"\n',
        "record/b.h": "", "view/table.h": "", "base/log.h": "",
    }) == ["cli/record/b is missing from cli/record/ORDER",
           "cli/stat/a uses record/b, but record/ is no layer below stat/",
           "cli/stat/a uses view/table, but view/ is no layer below stat/"]


def test_lint_finds_a_call_up_a_folder_that_no_include_shows(tmp_path):
    assert layer_findings(tmp_path, {
        "symbols/ORDER": "# Top down.\nname  Names\nfind  Finds files\ngone  Was removed\n",
        "symbols/name.c": "void find(void);\nvoid name(void) { find(); }\n",
        "symbols/find.c": "void name(void);\nvoid find(void) { name(); }\n",
    })[:2] == ["cli/symbols/find uses symbols/name, which cli/symbols/ORDER puts above it",
               "cli/symbols/ORDER lists symbols/gone, which has no file"]


def test_lint_finds_a_loop_in_a_folder_without_an_order(tmp_path):
    [finding] = layer_findings(tmp_path, {"view/a.c": '#include "view/b.h"\n', "view/a.h": "",
                                          "view/b.c": '#include "view/a.h"\n', "view/b.h": ""})
    assert "has a loop" in finding and "view/a uses view/b" in finding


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


def write_kernel_tree(folder):
    for name, text in {"drivers/Kconfig": 'source "drivers/perf/Kconfig"\n\nendmenu\n',
                       "drivers/Makefile": "obj-y += perf/\n", "kernel/events/core.c": ""}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_add_to_kernel_hooks_in_once_and_refuses_other_folders(tmp_path):
    def add():
        return subprocess.run([ROOT / "scripts/add-to-kernel", tmp_path], capture_output=True,
                              text=True, check=False)
    assert "is not a Linux source tree" in add().stderr
    write_kernel_tree(tmp_path)
    assert [add().returncode for _ in range(2)] == [0, 0]
    assert (tmp_path / "drivers/Kconfig").read_text().count("drivers/pmu/Kconfig") == 1
    assert (tmp_path / "drivers/Makefile").read_text().count("+= pmu/") == 1
    assert (tmp_path / "drivers/pmu/generated/armv8_events.h").exists()


def test_a_kept_kernel_tree_loses_the_files_that_the_driver_has_lost(tmp_path):
    write_kernel_tree(tmp_path)
    kernel.replace_driver(tmp_path, ROOT)
    for name in ("gone.h", "built.o"):
        (tmp_path / "drivers/pmu" / name).touch()
    kernel.replace_driver(tmp_path, ROOT)
    assert [(tmp_path / "drivers/pmu" / name).exists()
            for name in ("gone.h", "built.o", "pmu.h")] == [False, True, True]
