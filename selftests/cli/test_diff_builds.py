# SPDX-License-Identifier: GPL-2.0-only
"""diff across real edits and rebuilds. Page faults stand for work, as their counts are exact."""
import json
import os
import re
import shutil
import subprocess

import pytest

from measuring import needs_events, needs_privilege, started

pytestmark = needs_events

PAGES = """
#include <sys/mman.h>
static char *fresh(int count)
{
    void *pages = mmap(0, count * 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, count * 4096, MADV_NOHUGEPAGE);
    return (char *)pages;
}
#define TOUCH(count) volatile char *at = fresh(count); for (int i = count; i--;) at[i * 4096] = 1
#define APART __attribute__((noipa))
#define INLINED inline __attribute__((always_inline))
"""
INLINING = """
static INLINED void steady() { TOUCH(400); }
static INLINED void edited() { TOUCH(%d); }
int main() { steady(); edited(); }
"""
OVERLOADS = """
APART void work(int) { TOUCH(%d); }
APART void work(double) { TOUCH(%d); }
APART void alone(%s) { TOUCH(300); }
int main() { work(1); work(1.0); alone(1); }
"""
LAMBDA = "%sint main() { []() __attribute__((always_inline)) { TOUCH(500); }(); }"


@pytest.fixture
def record(pmuctl, tmp_path):
    def run(source, name="app"):
        subprocess.run(["g++", "-O1", "-g", "-fno-omit-frame-pointer", "-xc++", "-o", name, "-"],
                       input=PAGES + source, text=True, check=True, cwd=tmp_path)
        # These samples are small, so the buffer holds them all however late it is read.
        pmuctl("record", "--call-graph", "fp", "-e", "page-faults:u", "-c", "1", f"./{name}")
    return run


def large_rows(result):
    """The functions of the program itself."""
    return {row["symbol"]: (row["old_period"], row["new_period"])
            for row in json.loads(result.stdout)["events"][0]["rows"]
            if row["dso"].startswith("app") and max(row["old_period"], row["new_period"]) >= 100
            and row["symbol"] != "_start"}


def test_inlined_code_does_not_seem_new_after_a_rebuild(pmuctl, record, tmp_path):
    record(INLINING % 500)
    (tmp_path / "kept").mkdir()
    shutil.copy(tmp_path / "app", tmp_path / "kept")
    record(INLINING % 100)

    result = pmuctl("diff", "--json", "--children")
    (name, (old, new)), = large_rows(result).items()
    assert name == "main" and old - new == pytest.approx(400, abs=5)
    assert "code inlined in app counts as its caller's" in result.stdout
    assert "--symfs" in result.stderr
    assert "inlined frames are missing for app" in pmuctl("report", "-i", "perf.data.old").stdout

    rows = large_rows(pmuctl("diff", "--json", "--children", "--symfs", "kept"))
    assert rows["steady"] == pytest.approx((400, 400), abs=5)
    assert rows["edited"] == pytest.approx((500, 100), abs=5)


def test_overloads_are_told_apart_and_a_changed_parameter_is_no_new_function(pmuctl, record):
    record(OVERLOADS % (600, 100, "int"))
    record(OVERLOADS % (100, 600, "long"))
    assert large_rows(pmuctl("diff", "--json")) == {
        "work(int)": (600, 100), "work(double)": (100, 600), "alone": (300, 300)}

    def shown(*options):
        rows = json.loads(pmuctl("report", "--json", "--no-children", *options).stdout)
        return [(row["symbol"], row["samples"]) for row in rows["events"][0]["rows"][:2]]

    assert shown("-S", "work") == [("work(double)", 600), ("work(int)", 100)]
    assert shown("-S", "work( int )") == shown("-S", "_Z4worki") == [("work", 100)]
    assert "600 samples" in pmuctl("annotate", "work(double)").stdout
    watched = pmuctl("top", "-d", 600, "-e", "page-faults:u", "-c", 1, "./app")
    assert "] work(double)\n" in watched.stdout


def test_a_lambda_that_has_moved_is_the_same_function(pmuctl, record):
    record(LAMBDA % "", "app-1")
    record(LAMBDA % "\n", "app-2")
    rows = large_rows(pmuctl("diff", "--json", "--children"))
    assert set(rows) == {"main", "main::{lambda}::operator()"}


@pytest.mark.parametrize("words, part", [
    (["-D", 1, "sleep", 0.05], "as chosen by -D or --control"),
    (["-p", "PID", "true"], "of what was already running"),
    pytest.param(["-a", "sleep", 0], "of what was already running", marks=needs_privilege),
    (["sh", "-c", "kill $PPID; exec sleep 60"], "until it was interrupted"),
])
def test_a_part_of_a_run_is_not_compared_with_a_whole_one_in_silence(pmuctl, words, part):
    pmuctl("record", "true")
    assert "same work" not in pmuctl("diff", "perf.data", "perf.data").stderr
    with started("cat") as idle:
        pmuctl("record", *[idle.pid if word == "PID" else word for word in words], status=None)
    result = pmuctl("diff")
    assert re.search(rf"# new: only a part of the run was recorded: [\d.]+ s, {part}\n",
                     result.stdout)
    assert "the new recording is of only a part of the run" in result.stderr
    assert part in pmuctl("report").stdout


def test_control_that_switches_nothing_off_leaves_the_run_whole(pmuctl, tmp_path):
    os.mkfifo(tmp_path / "control")
    pmuctl("record", "--control", "fifo:control", "true")
    assert "a part of the run" not in pmuctl("report").stdout


def test_a_command_that_failed_is_no_gain(pmuctl):
    pmuctl("record", "true")
    pmuctl("record", "sh", "-c", "exit 3", status=3)
    assert "# the command exited with 3\n" in pmuctl("report").stdout
    assert "the new command failed" in pmuctl("diff").stderr
    assert "failed" not in pmuctl("diff", "perf.data", "perf.data").stderr
