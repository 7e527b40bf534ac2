# SPDX-License-Identifier: GPL-2.0-only
"""DWARF stacks, inlined frames, source lines and annotate, beside perf and samply.

Whole processes on the same files, which perf records once on cpu-clock. lua is built with -O2 -g,
python and gcc are as Debian ships them, and libc has its compressed debug file. `samply import`
unwinds, but looks up no symbols. For source lines and inlined frames perf is run once and stopped
after 100 s; its time is then a lower bound, and the row's name says so. The fiftyfold target for
lines is set for the large file. perf annotate runs objdump.
"""
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from rig.host import RigError, Word
from rig.timing import Row, Skip, beside_best, both, time_commands

from ._programs import gcc, lua, python
from ._recordings import beside_perf_and_samply, record

_PATIENCE = 100


def _record(name: str, options: Sequence[str], command: Sequence[Word]) -> Path:
    return record(name, ["-m", "32M", *options], command)


def _beside_slow_perf(name: str, target: int, *options: Word) -> Row:
    commands = both("report", "--stdio", *options)
    ours = time_commands({"pmuctl": commands["pmuctl"]}, 3)["pmuctl"].wall
    start = time.perf_counter()
    status = subprocess.run(["timeout", "-sKILL", str(_PATIENCE), *commands["perf"]], check=False,
                            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
    perf = time.perf_counter() - start
    if status == -signal.SIGKILL and perf >= _PATIENCE:
        name += " (perf did not finish)"
    elif status:
        raise RigError(f"{name}: perf failed with status {status}")
    return Row(name, "ms", 1000 * ours, 1000 * perf, "perf", target)


def run(folder: Path) -> Iterator[Row | Skip]:
    dwarf = ["-F", "4000", "--call-graph", "dwarf"]
    for program, command in [("lua", lua(2.5, debug=True)), ("python", python(2.5)),
                             ("gcc", gcc(2.5))]:
        name = f"DWARF stacks, {program}, 10,000 samples"
        path = _record(f"{program}-dwarf", dwarf, command)
        yield from beside_perf_and_samply(name, path, [], 3, folder, perf_target=5, samply_target=1)
        yield _beside_slow_perf(f"{name}, inlines", 10, "--inline", "-i", path)

    for samples, rate, target in (1_000, 4_000, 2), (240_000, 40_000, 50):
        name = f"lua, {samples:,} samples"
        path = _record(f"lua-debug-{samples}", ["-F", str(rate)], lua(samples / rate, debug=True))
        yield _beside_slow_perf(f"srcline, {name}", target, "--sort", "srcline", "-i", path)
        yield beside_best(f"annotate one function, {name}", time_commands(
            both("annotate", "--stdio", "-i", path, "luaV_execute"), 3))
        yield beside_best(f"annotate a program, {name}", time_commands(
            both("annotate", "--stdio", "--percent-limit", "0", "-d", "lua", "-i", path), 1))
