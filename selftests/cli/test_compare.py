# SPDX-License-Identifier: GPL-2.0-only
"""pmuctl compare: what it runs, what it reports, and how often its interval is right."""
import ctypes
import json
import math
import os
import pty
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest

from measuring import PMUCTL, needs_plain_build

CLI = Path(__file__).resolve().parents[2] / "cli"
TOUCH = r"""
#include <stdlib.h>
#include <sys/mman.h>
int main(int argc, char **argv)
{
    size_t size = atol(argv[1]) * 4096;
    volatile char *memory = mmap(0, size, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += 4096)
        memory[at] = 1;
}
"""


class Change(ctypes.Structure):
    _fields_ = [("percent", ctypes.c_double), ("low", ctypes.c_double), ("high", ctypes.c_double),
                ("significant", ctypes.c_bool)]


@pytest.fixture(scope="module")
def estimate(tmp_path_factory):
    library = tmp_path_factory.mktemp("change") / "change.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", f"-I{CLI}", CLI / "compare/change.c", "-lm",
                    "-o", library], check=True)
    function = ctypes.CDLL(library).change_estimate
    function.restype = Change

    def call(before, after):
        array = ctypes.c_double * len(before)
        return function(array(*before), array(*after), ctypes.c_size_t(len(before)))
    return call


@pytest.fixture(scope="module")
def touch(tmp_path_factory):
    """`touch N` faults N pages in."""
    program = tmp_path_factory.mktemp("compare") / "touch"
    subprocess.run(["cc", "-O2", "-static", "-xc", "-", "-o", program], input=TOUCH, text=True,
                   check=True)
    return program


def results(output):
    return [{result["name"].removesuffix(":u"): result for result in command["results"]}
            for command in json.loads(output.stdout)["commands"]]


NOISES = {
    "normal": lambda dice: dice.gauss(1, 0.03),
    "skewed": lambda dice: dice.lognormvariate(0, 0.25),
    "outliers": lambda dice: dice.gauss(1, 0.02) + (dice.random() < 0.05) * dice.expovariate(5),
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("rounds, ratio", [(3, 1), (10, 1), (10, 1.3), (40, 0.5)])
def test_the_interval_covers_the_truth_19_times_in_20(estimate, noise, rounds, ratio):
    """The machine also drifts from round to round. 2,000 trials know the share to 1 point."""
    dice, trials, covered = random.Random(1), 2000, 0
    for _ in range(trials):
        speeds = [1 + 0.2 * index / rounds for index in range(rounds)]
        change = estimate(*[[cost * speed * NOISES[noise](dice) for speed in speeds]
                            for cost in (1, ratio)])
        covered += change.low <= 100 * (ratio - 1) <= change.high
        assert change.significant == (not change.low <= 0 <= change.high) or math.isinf(change.low)
    # A rare outlier widens the interval that has it, which errs on the safe side.
    assert 0.935 <= covered / trials <= (0.985 if noise == "outliers" else 0.965)


def test_known_intervals(estimate):
    steady = estimate([100] * 5, [108, 109, 110, 111, 112])
    assert (steady.percent, steady.low, steady.high) == pytest.approx((10, 8.037, 11.963), abs=1e-3)
    exact = estimate([1e12] * 10, [1e12 + 1] * 10)
    assert exact.significant and exact.low == pytest.approx(exact.high)
    assert estimate([0, 0], [0, 0]).high == 0
    from_nothing = estimate([0, 0, 0], [5, 5, 6])
    assert from_nothing.significant and math.isinf(from_nothing.percent)


@needs_plain_build
def test_counts_and_memory_of_three_commands(pmuctl, touch):
    old, new, same = results(pmuctl("compare", "--json", "-r5", f"{touch} 2000", f"{touch} 4000",
                                    f"'{touch}'  \"2000\""))
    assert new["page-faults"]["mean"] - old["page-faults"]["mean"] == pytest.approx(2000, abs=5)
    assert 95 < new["page-faults"]["low"] <= new["page-faults"]["high"] < 101
    assert new["page-faults"]["significant"] and abs(same["page-faults"]["change"]) < 0.2
    assert new["memory"]["mean"] - old["memory"]["mean"] == pytest.approx(2000 * 4096, rel=0.1)
    assert "change" not in old["time"] and old["time"]["mean"] > 0


def test_work_in_a_child_that_nobody_waits_for_counts(pmuctl, touch):
    commands = [f"({touch} {pages} &) | cat" for pages in (100, 3000)]
    old, new = results(pmuctl("compare", "--json", "-r2", *commands))
    assert new["page-faults"]["mean"] - old["page-faults"]["mean"] == pytest.approx(2900, abs=100)


def test_the_table(pmuctl, touch):
    text = pmuctl("compare", "-r3", f"{touch} 2000", f"{touch} 1000 '\033[2J'").stdout
    faults = [line.split() for line in text.splitlines() if "page-faults" in line]
    assert text.startswith("3 runs of each command, in turns\n") and "\033" not in text
    assert faults[1][3].startswith("-49.") and faults[1][-1] == "less"
    assert "not supported" not in text


def test_commands_take_turns_in_random_order_after_a_warm_up(pmuctl, tmp_path):
    output = pmuctl("compare", "--json", "-r40", "--pre", "printf . >>log", "printf a >>log",
                    "printf b >>log; echo noise")
    rounds = re.findall("....", (tmp_path / "log").read_text())
    assert len(rounds) == 41 and set(rounds) == {".a.b", ".b.a"}
    assert json.loads(output.stdout)["shell"]


def test_slow_commands_get_ten_runs_by_default(pmuctl):
    """Only the warm-up is slow, to keep the test short."""
    output = pmuctl("compare", "--json", "test -e slept || { sleep 0.5; : >slept; }", "true")
    assert json.loads(output.stdout)["runs"] == 10


def test_every_run_reads_the_same_input(pmuctl, tmp_path):
    pmuctl("compare", "-r2", "wc -c >>sizes", "wc -c >>sizes", input="x" * 100000)
    assert (tmp_path / "sizes").read_text().split() == ["100000"] * 6


@pytest.mark.parametrize("gate, status", [
    ("page-faults=10", 1), ("Page-Faults=60%", 0), ("minor-faults=10", 1),
    pytest.param("memory=10", 1, marks=needs_plain_build)])
def test_gates(pmuctl, touch, gate, status):
    output = pmuctl("compare", "-r5", "--fail-above", gate, f"{touch} 2000", f"{touch} 3000",
                    status=status)
    assert ("above the limit of 10%" in output.stderr) == bool(status)
    assert gate.split("=")[0].lower() in output.stdout


def test_an_improvement_passes_a_gate(pmuctl, touch):
    output = pmuctl("compare", "--json", "-r3", "--fail-above", "page-faults=0", f"{touch} 2000",
                    f"{touch} 1000")
    assert results(output)[1]["page-faults"]["gate"] == "passed"


def test_a_gate_on_what_was_not_measured_fails(pmuctl):
    output = pmuctl("compare", "--json", "-r2", "--fail-above", "software/config=999/u=5", "true",
                    "true", status=1)
    assert "was not measured" in output.stderr
    assert results(output)[1]["software/config=999/u"]["gate"] == "not measured"


def test_a_peak_below_pmuctl_s_own_is_no_measurement(pmuctl, touch):
    output = pmuctl("compare", "--json", "-r2", "--fail-above", "memory=5", f"{touch} 1",
                    f"{touch} 2", status=1)
    assert results(output)[1]["memory"]["upper_bound"]
    assert "change" not in results(output)[1]["memory"]


@pytest.mark.parametrize("command, message", [
    ("echo broken >&2; exit 3", "exited with 3; only commands that succeed can be compared"),
    ("echo broken >&2; exit 3", "broken"), ("kill -SEGV $$", "killed by signal 11"),
    ("test ! -e ran && : >ran", "exited with 1"), ("./missing", "cannot run './missing'")])
def test_a_command_that_fails_is_an_error(pmuctl, command, message):
    output = pmuctl("compare", "-r2", "true", command, status=1)
    assert message in output.stderr.split("\n", message == "broken")[-1] and not output.stdout


def test_only_the_end_of_standard_error_is_kept(pmuctl):
    """The command waits, for 20 s at most, until little of what it wrote takes up memory."""
    talker = """head -c 8000000 /dev/zero | tr '\\0' x >&2
        for i in $(seq 200); do
            [ $(stat -Lc %b /proc/$$/fd/2) -lt 8192 ] && echo dropped >&2 && break
            sleep 0.1
        done; exit 3"""
    assert pmuctl("compare", talker, "true", status=1).stderr.endswith("xxxxdropped\n")


@pytest.mark.parametrize("arguments, message", [
    (["true"], "two commands"), (["true", " "], "command 2 is empty"),
    (["sleep", "1", "sleep", "2"], "quote each"),
    (["--fail-above", "5", "true", "true"], "EVENT=PERCENT"),
    (["--fail-above", "time=fast", "true", "true"], "EVENT=PERCENT"),
    (["--fail-above", "cycels=5", "true", "true"], "cycles"), (["-r1", "true", "true"], "-r")])
def test_bad_usage(pmuctl, arguments, message):
    assert message in pmuctl("compare", *arguments, status=2).stderr


def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_results(tmp_path):
    pid, terminal = pty.fork()
    if not pid:
        os.execv(PMUCTL, [PMUCTL, "compare", "-r100000", "sleep 0.01", "sleep 0.02"])
    screen = b""
    while screen.count(b"of 200002 runs") < 8:
        screen += os.read(terminal, 4096)
    os.write(terminal, b"\x03")
    while b"page-faults" not in screen.partition(b"95% interval")[2]:
        screen += os.read(terminal, 4096)
    assert os.waitpid(pid, 0)[1] == signal.SIGINT
