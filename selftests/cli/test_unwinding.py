# SPDX-License-Identifier: GPL-2.0-only
"""DWARF stacks and source lines of real programs: against their text and against perf."""
import json
import os
import random
import re
from collections import Counter

import pytest

from elf_files import RECORDERS, build, line_of, record, run
from measuring import PMUCTL, needs_perf
from stepping import step_through
from symbols.routes import assert_every_route

DWARF = ["-F", "1000", "--call-graph", "dwarf,8192", "-m", "128"]
IN_VDSO = r";main;(through_vdso;)?\w*clock_gettime[^;]*;.*vdso"


def stepped(folder, *flags):
    return step_through("main", build(folder / "calls", "-DSTEPS=40", *flags), "1").save(folder)


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return stepped(tmp_path_factory.mktemp("calls"))


def folded(pmuctl, path):
    return [line.rsplit(" ", 1)[0] for line in
            pmuctl("report", "--folded", "--no-inline", "-i", path).stdout.splitlines()]


# lld writes no CFI for its stubs.
@pytest.mark.parametrize("flags", ["-pie", "-static", "-fno-asynchronous-unwind-tables -gz",
                                   "-no-pie -fuse-ld=lld -fno-omit-frame-pointer"])
def test_every_instructions_stack_reaches_the_start(pmuctl, tmp_path, flags):
    stacks = folded(pmuctl, stepped(tmp_path, *flags.split()))
    assert_every_route(stacks)
    assert [stack for stack in stacks if not re.match(r"[^;]+;_start;.*;main(;|$)", stack)] == []
    assert any(re.search(IN_VDSO, stack) for stack in stacks)


@pytest.mark.parametrize("recorder", RECORDERS)
def test_a_timers_samples(pmuctl, tmp_path, recorder):
    """Each route runs four times, for many periods at a stretch."""
    program = build(tmp_path / "calls", "-DSTEPS=30000000")
    assert_every_route(folded(pmuctl, record(recorder, tmp_path / "perf.data", *DWARF, program, 4)))


def test_our_own_recording_carries_the_vdso(pmuctl, tmp_path):
    (tmp_path / "a.c").write_text("""#include <time.h>
        int main(void) {
            struct timespec now;
            while (clock() < CLOCKS_PER_SEC / 4)
                for (int i = 0; i < 1000000; i++) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        }""")
    record(PMUCTL, tmp_path / "perf.data", *DWARF, build(tmp_path / "a", source=tmp_path / "a.c"))
    assert any(re.search(IN_VDSO, stack) for stack in folded(pmuctl, "perf.data"))


def test_frame_pointers_serve_where_there_is_no_cfi(pmuctl, tmp_path):
    path = stepped(tmp_path, "-O0", "-g0", "-fno-asynchronous-unwind-tables")
    assert any(stack.endswith(";main;recurse;recurse;recurse;leaf") and ";_start;" in stack
               for stack in folded(pmuctl, path))


def test_stacks_end_at_a_binary_that_was_rebuilt(pmuctl, tmp_path):
    path = stepped(tmp_path, "-fno-omit-frame-pointer")
    build(tmp_path / "calls", "-O1")
    result = pmuctl("report", "--folded", "-i", path)
    assert ";[calls] " in result.stdout and "another build" in result.stderr
    assert "leaf" not in result.stdout and "[calls];[calls]" not in result.stdout


def test_inlined_frames_have_the_lines_of_their_calls(pmuctl, calls):
    text = pmuctl("script", "-i", calls, "-F", "ip,sym,srcline", "--symbols", "leaf").stdout
    frames = [("mix", "the hot line"), ("mix_all", "the inner call"), ("leaf", "the outer call"),
              ("compare", "\treturn memcmp")]
    lines = [line_of(mark) - (name == "compare") for name, mark in frames]
    assert re.search(r"\s+\w+ ".join(rf"{name}\b.*\n +calls.c:{line}\b.*"
                                     for (name, _), line in zip(frames, lines)), text)


def stacks_of(text):
    return [re.findall(r"(?m)^\s+([0-9a-f]+) \((.*)\)$", sample)
            for sample in text.strip("\n").split("\n\n")]


@needs_perf
@pytest.mark.parametrize("real", [False, True], ids=["calls", "python"])
def test_stacks_agree_with_perf(pmuctl, perf_6_1, calls, tmp_path, real):
    """perf gives up early in some frames, such as epilogues, and where it runs out of stack it
    ends with an address that is mapped nowhere. So its stack must be the start of ours. And perf
    takes 1 from every caller's address, even from the two around a signal, which follow no call."""
    path = calls
    if real:
        path = step_through("PyEval_EvalCode", "/usr/bin/python3", "-c", "").save(tmp_path)
    options = ["script", "-i", path, "--no-inline", "-F", "tid,ip,dso"]
    ours, theirs = stacks_of(pmuctl(*options).stdout), stacks_of(run(perf_6_1, *options))
    assert len(ours) == len(theirs) > 1000
    equal = 0
    for our, their in zip(ours, theirs):
        their = [frame for frame in their if frame[1] != "[unknown]"]
        assert [dso for _, dso in our[:len(their)]] == [dso for _, dso in their]
        gaps = [int(a, 16) - int(b, 16) for (a, _), (b, _) in zip(our, their) if a != b]
        assert gaps in ([[]] if real else [[], [1], [1, 1]])
        equal += len(our) == len(their)
    assert equal > 0.8 * len(ours)


@needs_perf
def test_source_lines_agree_with_perf(pmuctl, calls):
    """Only the program's own lines: perf can take minutes over those of libc. Where there is no
    line, as in the PLT, perf writes a symbol and an offset, and we write ??:0."""
    options = ["report", "-i", calls, "--dsos", "calls", "--sort", "srcline", "--no-children",
               "-g", "none"]
    theirs = Counter()
    for count, line in re.findall(r"% +(\d+) +(calls.c:\d+)",
                                  run("perf", *options, "--no-inline", "--stdio", "-n")):
        theirs[line] += int(count)
    rows = json.loads(pmuctl(*options, "--json").stdout)["events"][0]["rows"]
    assert {row["srcline"]: row["samples"] for row in rows if row["srcline"] != "??:0"} == theirs
    assert f"calls.c:{line_of('the hot line')}" in theirs


def test_damaged_cfi_and_stacks(pmuctl, calls, tmp_path):
    program, chance = calls.parent / "calls", random.Random(1)
    start, size = (int(field, 16) for field in re.search(
        r"\.eh_frame +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", program)).groups())
    code, data = program.read_bytes(), bytearray(calls.read_bytes())
    first = data.index(b"\x09\0\0\0\x02\0")  # a sample's header
    for pointer in list(re.compile(b"[\x70-\x7f]\0\0").finditer(data, first))[::101]:
        if (pointer.start() - first) % 8 == 5:
            data[pointer.start() - 5] = chance.randrange(256)
    (tmp_path / "perf.data").write_bytes(data)
    chance.seed(1)
    for _ in range(int(os.environ.get("PMUCTL_TEST_ROUNDS", 150)) // 5):
        damaged = bytearray(code)
        for _ in range(8):
            damaged[start + chance.randrange(size)] = chance.randrange(256)
        (tmp_path / "calls").write_bytes(damaged)
        assert ";leaf " in pmuctl("report", "--folded", "--no-inline", "--symfs", ".").stdout
