# SPDX-License-Identifier: GPL-2.0-only
"""perf records real programs, and pmuctl must read the file as perf does.

These differences are meant, and each is allowed only where it is named below:
- PLT: perf 6.1 takes a PLT's entries to lie in the order of their relocations, which is wrong for
  libraries with IFUNCs, and knows nothing of .plt.got and .plt.sec; _init may swallow them.
- CALL: perf looks a caller up at its return address, which after a call that never returns is
  in the next function or in none. pmuctl looks inside the call.
- EXEC: perf keeps a process's old mappings after exec(), so a stray word in a chain can land in
  one. pmuctl drops them.
- STRAY: perf throws a whole chain away if a stray word in it looks like a context marker. pmuctl
  keeps what comes before that word.
- ALIAS: of several names for one address, each tool may choose another.
- UNSIZED: perf stretches a symbol without a size past the end of its section.
- OVERLOAD: pmuctl's report gives C++ functions of one name their parameters.
- NESTED: GMP, which gcc uses, has functions inside others. perf may name either; pmuctl the inner.

Where a timer's samples fall is chance, so the differences have to hold at every address. They do
for these programs' libraries; the modules of an unknown kernel are left out, by sampling user code.
"""
import json
import os
import re
import subprocess
from collections import Counter

import pytest

from benchmarks._programs import PROGRAMS
from measuring import needs_perf, needs_privilege

pytestmark = needs_perf

UNSIZED = ["_init", "_fini", "_etext", "_Py_trampoline_func_start", "_Py_trampoline_func_end"]
FRAME = re.compile(r"\s*([0-9a-f]+) (.+?)(?:\+0x([0-9a-f]+))? \(([/\[].*)\)")


@pytest.fixture(scope="module", autouse=True)
def perf_is_6_1(perf_6_1):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(perf_6_1.parent), prepend=":")
        yield


def perf(folder, *args):
    return subprocess.run(["perf", *map(str, args)], cwd=folder, env={**os.environ, "HOME": folder},
                          capture_output=True, text=True, errors="replace", check=True).stdout


RECORDINGS = [
    ("lua", "-g", "--user-callchains", "-e", "cpu-clock:u"),
    ("gcc", "-g", "--user-callchains", "-z", "--sample-cpu", "-e", "cpu-clock:u"),
    ("python", "-e", "cpu-clock:u,page-faults:u"),
    ("python", "-e", "{cpu-clock,page-faults}:uS"),
]


@pytest.fixture(scope="module", params=RECORDINGS, ids=" ".join)
def recorded(request, tmp_path_factory):
    folder, (program, *options) = tmp_path_factory.mktemp("perf"), request.param
    try:
        perf(folder, "record", "--no-bpf-event", "-o", "probe.data", "-e", "cpu-clock", "true")
    except subprocess.CalledProcessError as error:
        pytest.skip(f"perf cannot record here: {error.stderr}")
    perf(folder, "record", "--no-bpf-event", "-F", "5000", "-o", "perf.data", *options, "--",
         *PROGRAMS[program](0.5))
    return folder


def explain(ours, theirs, is_caller):
    """Why two lines for one frame may differ, or None."""
    address, name, offset, path = FRAME.fullmatch(ours).groups()
    their_address, their_name, their_offset, their_path = FRAME.fullmatch(theirs).groups()
    if path == "[unknown]" and is_caller:
        return "EXEC"
    if (address, path) != (their_address, their_path):
        return None
    if name.endswith("@plt") or their_name.endswith("@plt"):
        return "PLT"
    if is_caller and their_offset in ("0", None) and name != "[unknown]":
        return "CALL"
    if name == "[unknown]" and their_name in UNSIZED:
        return "UNSIZED"
    if name.startswith("__gmpn_") and their_name.startswith("__gmpn_"):
        return "NESTED"
    return "ALIAS" if offset == their_offset else None


def samples_of(text):
    """(The line that describes it, its frames) for each sample."""
    if "\n\t" in text:
        return [(lines[0], lines[1:]) for lines in map(str.splitlines, text.split("\n\n")[:-1])]
    return [(head, [frame]) for head, frame in re.findall(r"(.*?\.\d+: +\d+ +\S+: )(.*)", text)]


def paired_samples(pmuctl, folder, *options):
    ours = pmuctl("script", "--no-inline", *options, cwd=folder).stdout
    theirs = perf(folder, "script", "--no-inline", "-i", "perf.data", *options)
    assert ours.count("\n") > 200
    return zip(samples_of(ours), samples_of(theirs), strict=True)


def function_of(frame):
    _, name, _, path = FRAME.fullmatch(frame).groups()
    return os.path.basename(path), named(name)


def named(symbol):
    while (shorter := re.sub(r"\([^()]*\)( const)?", "", symbol)) != symbol:  # OVERLOAD
        symbol = shorter
    return re.sub(r"^((0x)?[0-9a-f]{16}|0x[0-9a-f]+@.*)$", "[unknown]", symbol)


def perf_rows(folder, *options):
    """Each event's name, and then its rows as lists of cells."""
    text = perf(folder, "report", "-i", "perf.data", "--stdio", "--no-group", "--no-inline", "-g",
                "none", "-t", "\t", *options)
    for table in text.split("# Samples: ")[1:]:
        for line in table.splitlines()[1:]:
            if line and not line.startswith("#"):
                *cells, symbol = map(str.strip, line.split("\t"))
                yield table.split("'")[1], *cells, named(symbol[len("[.] "):])


def test_script_prints_the_same_samples_and_stacks(pmuctl, recorded):
    frames = Counter()
    for (head, stack), (their_head, their_stack) in paired_samples(pmuctl, recorded):
        assert head == their_head
        if not their_stack:
            frames["STRAY"] += 1
            continue
        if "[cut short]" in stack[-1]:
            stack.pop()
            assert len(stack) == 127
        for depth, (ours, theirs) in enumerate(zip(stack, their_stack, strict=True)):
            reason = "same" if ours == theirs else explain(ours, theirs, depth)
            frames[reason or (ours, theirs)] += 1
    assert set(frames) <= {"same", "PLT", "CALL", "EXEC", "STRAY", "ALIAS", "UNSIZED", "NESTED"}
    assert frames["same"] > 0.9 * frames.total()


def test_report_has_the_same_samples_per_symbol(pmuctl, recorded):
    ours, theirs = Counter(), Counter()
    for event in json.loads(pmuctl("report", "--json", cwd=recorded).stdout)["events"]:
        for row in event["rows"]:
            ours[event["name"], row["comm"], row["dso"], named(row["symbol"])] += row["samples"]
    for event, _, count, *place in perf_rows(recorded, "-n", "--no-children", "-s", "comm,dso,sym"):
        theirs[(event, *place)] += int(count)

    for (head, (frame,)), (_, (their_frame,)) in paired_samples(pmuctl, recorded, "-G"):
        if frame != their_frame and explain(frame, their_frame, is_caller=False):
            origin = head.split()[-1].removesuffix(":"), head[:16].strip()
            theirs[(*origin, *function_of(their_frame))] -= 1
            theirs[(*origin, *function_of(frame))] += 1
    assert ours == theirs


@pytest.mark.parametrize("recorded", RECORDINGS[:1], indirect=True, ids=" ".join)
def test_report_has_the_same_children(pmuctl, recorded):
    event, = json.loads(pmuctl("report", "--json", "--children", "--no-inline", "-s", "dso,symbol",
                               cwd=recorded).stdout)["events"]
    ours = {(row["dso"], row["symbol"]): 100 * row["children_period"] / event["period"]
            for row in event["rows"]}
    theirs = {(dso, symbol): float(share.rstrip("%")) for _, share, _, dso, symbol in
              perf_rows(recorded, "--children", "-s", "dso,sym")}
    # The frames that the test of script explains.
    differing = {function_of(frame)
                 for (_, stack), (_, their_stack) in paired_samples(pmuctl, recorded)
                 for frame in set(stack) ^ set(their_stack)}
    compared = {(dso, name) for dso, name in theirs if dso == "lua" and name != "[unknown]"}
    assert len(compared - differing) > 30
    for key in compared - differing:
        assert ours[key] == pytest.approx(theirs[key], abs=0.006), key


@needs_privilege
def test_kernel_functions_have_the_same_names(pmuctl, tmp_path):
    """The kernel faults on every page that it fills for dd, and always in its own code."""
    with open("/proc/kallsyms", encoding="ascii") as kallsyms:
        if not any(int(line.split()[0], 16) for line in kallsyms):
            pytest.skip("this user may not read kernel addresses")
    perf(tmp_path, "record", "--no-bpf-event", "-e", "page-faults:k", "-c", 1, "-o", "perf.data",
         "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1")
    options = "script", "-i", "perf.data", "-F", "ip,sym,symoff,dso"
    ours = pmuctl(*options).stdout.splitlines()
    assert ours == perf(tmp_path, *options).splitlines()
    assert ours and all("+0x" in line for line in ours)


@pytest.mark.parametrize("how", [["-d", "--sample-cpu"],
                                 ["-g", "--user-callchains", "--buildid-mmap"]])
def test_script_prints_the_same_maps_and_tasks(pmuctl, tmp_path, how):
    perf(tmp_path, "record", "--no-bpf-event", "-N", "-e", "cpu-clock:u", "-c", "1000000000", *how,
         "-o", "perf.data", "sh", "-c", "/bin/true; /bin/true")
    options = "script", "--show-mmap-events", "--show-task-events", "-F", "+pid", "-i", "perf.data"
    theirs = perf(tmp_path, *options)
    assert all(kind in theirs for kind in ["MMAP2", "COMM exec", "FORK", "EXIT"])
    assert pmuctl(*options).stdout == theirs


def test_script_prints_the_same_switches(pmuctl, tmp_path):
    perf(tmp_path, "record", "--no-bpf-event", "-B", "-N", "-e", "cpu-clock:u", "-c", "1000000000",
         "--switch-events", "-o", "perf.data", "sleep", "0.01")
    theirs = perf(tmp_path, "script", "--show-switch-events", "-i", "perf.data")
    assert "SWITCH OUT" in theirs and pmuctl("script", "--show-switch-events").stdout == theirs
