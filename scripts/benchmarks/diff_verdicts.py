# SPDX-License-Identifier: GPL-2.0-only
"""How often diff is right about real recordings, on cpu-clock. It wants an idle machine.

Each program does the same work 21 times, about a second each, and each run is compared with the one
before, as in a loop of edits. Any marked function is a false alarm. That is done at the default
rate and at 20 kHz. Last, a function with about a tenth of 20,000 samples is given a quarter more
work: one of five loops, and zlib's adler32() among Python's many functions.
"""
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from rig.host import Word, run as execute
from rig.timing import PMUCTL, Row, Skip

from ._programs import gcc

_PAIRS = 20
_FAST = ["-F", "20000"]
_RATES: dict[str, list[str]] = {"4 kHz": [], "20 kHz": _FAST}
_LOOPS = Path(__file__).with_name("diff_verdicts_work") / "loops.c"

_PYTHON = """
import argparse, ast, difflib, inspect, pickle, sys, zlib
source = inspect.getsource(argparse)
block = bytes(250000)
for _ in range(12):
    for _ in range(int(sys.argv[1])):
        zlib.adler32(block)
    lines = ast.unparse(pickle.loads(pickle.dumps(ast.parse(source)))).splitlines()
    list(difflib.unified_diff(source.splitlines(), lines))
"""
_PERL = 'my %h; $h{join "-", sort split //, $_ * 7919} .= sprintf "%x", $_ for 1 .. 800000'


def _record(folder: Path, options: Sequence[str], command: Sequence[Word]) -> None:
    execute(PMUCTL, "record", "-e", "cpu-clock", *options, "--", *command, cwd=folder)


def _marked(folder: Path) -> list[str]:
    rows = json.loads(execute(PMUCTL, "diff", "--json", cwd=folder))["events"][0]["rows"]
    return [row["symbol"] for row in rows if row["significant"]]


def _false_alarms(folder: Path, options: Sequence[str], command: Sequence[Word]) -> int:
    alarms = 0
    _record(folder, options, command)
    for _ in range(_PAIRS):
        _record(folder, options, command)
        alarms += bool(_marked(folder))
    return alarms


def run(folder: Path) -> Iterator[Row | Skip]:
    loops = folder / "loops"
    execute("gcc", "-O2", "-o", loops, _LOOPS)
    python = ["/usr/bin/python3", "-c", _PYTHON]
    programs: dict[str, Sequence[Word]] = {
        "python": [*python, "100"], "perl": ["perl", "-e", _PERL],
        "gcc": gcc(1), "five loops": [loops, "100"]}
    for name, command in programs.items():
        for rate, options in _RATES.items():
            yield Row(f"false alarms in {_PAIRS} pairs, {name}, {rate}", "pairs",
                      _false_alarms(folder, options, command), at_most=1)
    grown: dict[str, Sequence[Word]] = {"parse": [loops], "adler32_z": python}
    for function, command in grown.items():
        missed = 0
        for _ in range(_PAIRS):
            for percent in "100", "125":
                _record(folder, _FAST, [*command, percent])
            missed += function not in _marked(folder)
        yield Row(f"a quarter more missed, in {_PAIRS} pairs, {function}", "pairs", missed,
                  at_most=2)
