# SPDX-License-Identifier: GPL-2.0-only
"""DWARF stacks, inlined frames, source lines and annotate, beside perf and samply.

Whole processes on the same files, which perf records once on cpu-clock. lua is built with -O2 -g,
python and gcc are as Debian ships them, and libc has its compressed debug file. `samply import`
unwinds, but looks up no symbols. For source lines and inlined frames perf is run once and stopped
after 100 s; its time is then a lower bound, and the row's name says so. The fiftyfold target for
lines is set for the large file. perf annotate runs objdump.
"""
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rig import cache
from rig.host import Word, run as execute
from rig.timing import PMUCTL, Row, Skip, beside_best, samply, time_commands

from ._programs import gcc, lua, python

_PATIENCE = 100


def _record(name: str, options: Sequence[str], command: Sequence[Word]) -> Path:
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    return cache.entry(
        f"recording-{name}", [boot, *options, *map(str, command)],
        lambda out: execute("perf", "record", "--no-bpf-event", "-e", "cpu-clock", "-m", "32M",
                            *options, "-o", out / "perf.data", "--", *command),
        keep=1) / "perf.data"


def _both(*words: Word) -> dict[str, list[Word]]:
    return {"pmuctl": [PMUCTL, *words], "perf": ["perf", *words]}


def _stacks(name: str, path: Path, folder: Path) -> Iterator[Row | Skip]:
    commands = _both("report", "--stdio", "--no-inline", "-i", path)
    if importer := samply():
        commands["samply"] = [importer, "import", "--save-only", "-o", folder / "out.json", path]
    plain = time_commands(commands, 3)
    name = f"DWARF stacks, {name}"
    yield beside_best(name, {who: plain[who] for who in ("pmuctl", "perf")}, 5)
    if importer:
        yield beside_best(name, {who: plain[who] for who in ("pmuctl", "samply")}, 1)
    else:
        yield Skip(name, "samply is not installed")
    yield _beside_slow_perf(f"{name}, inlines", 10, "--inline", "-i", path)


def _beside_slow_perf(name: str, target: int, *options: Word) -> Row:
    commands = _both("report", "--stdio", *options)
    ours = time_commands({"pmuctl": commands["pmuctl"]}, 3)["pmuctl"].wall
    start = time.perf_counter()
    status = subprocess.run(["timeout", "-sKILL", str(_PATIENCE), *commands["perf"]], check=False,
                            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
    row = Row(name, "ms", 1000 * ours, 1000 * (time.perf_counter() - start), "perf", target)
    return replace(row, name=f"{row.name} (perf did not finish)") if status else row


def run(folder: Path) -> Iterator[Row | Skip]:
    dwarf = ["-F", "4000", "--call-graph", "dwarf"]
    for name, command in ("lua", lua(2.5, debug=True)), ("python", python(2.5)), ("gcc", gcc(2.5)):
        yield from _stacks(f"{name}, 10,000 samples", _record(f"{name}-dwarf", dwarf, command),
                           folder)

    for samples, rate, target in (1_000, 4_000, 2), (240_000, 40_000, 50):
        name = f"lua, {samples:,} samples"
        path = _record(f"lua-debug-{samples}", ["-F", str(rate)], lua(samples / rate, debug=True))
        yield _beside_slow_perf(f"srcline, {name}", target, "--sort", "srcline", "-i", path)
        yield beside_best(f"annotate one function, {name}", time_commands(
            _both("annotate", "--stdio", "-i", path, "luaV_execute"), 3))
        yield beside_best(f"annotate a program, {name}", time_commands(
            _both("annotate", "--stdio", "--percent-limit", "0", "-d", "lua", "-i", path), 1))
