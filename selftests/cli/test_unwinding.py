# SPDX-License-Identifier: GPL-2.0-only
"""DWARF stacks and source lines of real recordings: against the program's text and against perf."""
import json
import os
import random
import re
from collections import Counter

import pytest

from elf_files import PMUCTL, build, line_of, record, run
from symbols.routes import assert_every_route

DWARF = ["-F", "2000", "--call-graph", "dwarf,4096", "-m", "128"]
REAL_PROGRAM = ["/usr/bin/python3", "-c", "import ast, re, zlib; "
                "[zlib.compress(ast.dump(ast.parse(open(ast.__file__).read())).encode()) "
                "for _ in range(4)]"]


def recorded(folder, *flags, recorder="perf"):
    return record(recorder, folder / "perf.data", *DWARF, build(folder / "calls", *flags), 1000)


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("calls"))


def folded(pmuctl, path, *options):
    return [line.rsplit(" ", 1)[0] for line in
            pmuctl("report", "--folded", "-i", path, *options).stdout.splitlines()]


@pytest.mark.parametrize("flags", ["-static", "-no-pie -fuse-ld=lld -fno-omit-frame-pointer",
                                   "-fno-asynchronous-unwind-tables -gz"])
def test_every_stack_reaches_the_start(pmuctl, tmp_path, flags):
    assert_every_route(folded(pmuctl, recorded(tmp_path, *flags.split()), "--no-inline"))


def test_our_own_recording_and_the_vdso(pmuctl, tmp_path):
    program = build(tmp_path / "calls")
    record(PMUCTL, tmp_path / "perf.data", "-F", "10000", *DWARF[2:], program, 1000)
    stacks = folded(pmuctl, "perf.data", "--no-inline")
    assert_every_route(stacks)
    assert any(re.search(r";main;through_vdso;\w*clock_gettime[^;]*;.*vdso", stack)
               for stack in stacks)


def test_frame_pointers_serve_where_there_is_no_cfi(pmuctl, tmp_path):
    path = recorded(tmp_path, "-O0", "-g0", "-fno-asynchronous-unwind-tables")
    assert any(stack.endswith(";main;recurse;recurse;recurse;leaf") and ";_start;" in stack
               for stack in folded(pmuctl, path, "--no-inline"))


def test_stacks_end_at_a_binary_that_was_rebuilt(pmuctl, tmp_path):
    path = recorded(tmp_path, "-fno-omit-frame-pointer")
    build(tmp_path / "calls", "-O1")
    result = pmuctl("report", "--folded", "-i", path)
    assert "leaf" not in result.stdout and "[calls];[calls]" not in result.stdout
    assert "another build" in result.stderr


def test_inlined_frames_have_the_lines_of_their_calls(pmuctl, calls):
    text = pmuctl("script", "-i", calls, "-F", "ip,sym,srcline").stdout
    frames = [("mix", "the hot line"), ("mix_all", "the inner call"), ("leaf", "the outer call"),
              ("compare", "\treturn memcmp")]
    lines = [line_of(mark) - (name == "compare") for name, mark in frames]
    assert re.search(r"\s+\w+ ".join(rf"{name}\b.*\n +calls.c:{line}\b.*"
                                     for (name, _), line in zip(frames, lines)), text)


def stacks_of(text):
    return [re.findall(r"(?m)^\s+([0-9a-f]+) \((.*)\)$", sample)
            for sample in text.strip("\n").split("\n\n")]


@pytest.mark.parametrize("real", [False, True], ids=["calls", "python"])
def test_stacks_agree_with_perf(pmuctl, calls, tmp_path, real):
    """perf gives up early in some frames, such as epilogues, and where it runs out of stack it
    ends with an address that is mapped nowhere. So its stack must be the start of ours. And perf
    takes 1 from every caller's address, even from the two around a signal, which follow no call."""
    path = record("perf", tmp_path / "perf.data", *DWARF, *REAL_PROGRAM) if real else calls
    options = ["script", "-i", path, "--no-inline", "-F", "tid,ip,dso"]
    ours, theirs = stacks_of(pmuctl(*options).stdout), stacks_of(run("perf", *options))
    assert len(ours) == len(theirs) > 50
    equal = 0
    for our, their in zip(ours, theirs):
        their = [frame for frame in their if frame[1] != "[unknown]"]
        assert [dso for _, dso in our[:len(their)]] == [dso for _, dso in their]
        gaps = [int(a, 16) - int(b, 16) for (a, _), (b, _) in zip(our, their) if a != b]
        assert gaps in ([[]] if real else [[], [1], [1, 1]])
        equal += len(our) == len(their)
    assert equal > 0.8 * len(ours)


def test_source_lines_agree_with_perf(pmuctl, tmp_path):
    """Only the program's own lines: perf can take minutes over those of libc. Where there is no
    line, as in the PLT, perf writes a symbol and an offset, and we write ??:0."""
    path = record("perf", tmp_path / "perf.data", build(tmp_path / "calls"), 1000)
    options = ["report", "-i", path, "--dsos", "calls", "--sort", "srcline"]
    theirs = Counter()
    for count, line in re.findall(r"% +(\d+) +(calls.c:\d+)",
                                  run("perf", *options, "--stdio", "-n")):
        theirs[line] += int(count)
    rows = json.loads(pmuctl(*options, "--json").stdout)["events"][0]["rows"]
    assert {row["srcline"]: row["samples"] for row in rows if row["srcline"] != "??:0"} == theirs
    assert f"calls.c:{line_of('the hot line')}" in theirs


def test_damaged_cfi_and_stacks(pmuctl, calls, tmp_path):
    program, chance = calls.parent / "calls", random.Random(1)
    start, size = (int(field, 16) for field in re.search(
        r"\.eh_frame +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", program)).groups())
    for round_number in range(int(os.environ.get("PMUCTL_TEST_ROUNDS", 150)) // 5):
        code, data = bytearray(program.read_bytes()), bytearray(calls.read_bytes())
        for _ in range(8):
            code[start + chance.randrange(size)] = chance.randrange(256)
        for at in [found.start() for found in re.finditer(b"\x7f\0\0", data)][500::7]:
            data[at - 5] = chance.randrange(256)
        (tmp_path / "calls").write_bytes(code)
        (tmp_path / "perf.data").write_bytes(data)
        result = pmuctl("report", "--folded", "--no-inline", "--symfs", ".", status=None)
        assert result.returncode in (0, 1) and "Sanitizer" not in result.stderr, round_number
