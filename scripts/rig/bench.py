# SPDX-License-Identifier: GPL-2.0-only
"""Runs the benchmarks in scripts/benchmarks, each beside its peer, and prints Markdown tables."""
import argparse
import importlib
import os
import tempfile
from pathlib import Path

from . import cli
from .host import JOBS, ROOT, RigError, install, run, say
from .timing import Row, Skip

_COLUMNS = {"benchmark": -52, "ours": 16, "peer": 26, "ratio": 7, "target": -22}


def _line(*cells: str) -> None:
    padded = [cell.ljust(-width) if width < 0 else cell.rjust(width)
              for cell, width in zip(cells, _COLUMNS.values())]
    print(f"| {' | '.join(padded)} |", flush=True)


def _amount(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if abs(value) >= 100 else f"{value:.3g} {unit}"


def show(row: Row | Skip) -> bool:
    """Prints a row; returns whether it misses a target."""
    if isinstance(row, Skip):
        _line(row.name, "", "", "", f"skipped: {row.reason}")
        return False
    ratio = row.peer / row.ours if row.peer is not None and row.ours > 0 else None
    goals = {}
    if row.target is not None:
        goals[f"{row.target:g}x"] = row.peer is not None and row.peer >= row.ours * row.target
    if row.at_most is not None:
        goals[f"<= {row.at_most:,g}"] = row.ours <= row.at_most
    missed = not all(goals.values())
    _line(row.name, _amount(row.ours, row.unit),
          "" if row.peer is None else f"{row.peer_name} {_amount(row.peer, row.unit)}",
          "" if ratio is None else f"{ratio:.2f}x",
          f"{', '.join(goals)}: {'MISSED' if missed else 'met'}" if goals else "")
    return missed


def _run_module(name: str) -> int:
    module = importlib.import_module(f"benchmarks.{name}")
    print(f"\n## {name}\n")
    _line(*_COLUMNS)
    _line(*["-" * -width if width < 0 else "-" * (width - 1) + ":" for width in _COLUMNS.values()])
    with tempfile.TemporaryDirectory(prefix="pmuctl-bench-") as folder:
        return sum(map(show, module.run(Path(folder))))


def _main() -> int:
    known = sorted(path.stem for path in (ROOT / "scripts/benchmarks").glob("[!_]*.py"))
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__,
        epilog="The ratio is the peer's cost over ours. Exits with 1 if a benchmark cannot run.")
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"any of {', '.join(known)} (default: all)")
    names = parser.parse_args().names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no benchmark {unknown[0]}; there are {', '.join(known)}")
    os.environ.pop("DEBUGINFOD_URLS", None)  # no tool may be timed waiting for a server
    install()
    run("make", "-s", JOBS, cwd=ROOT)
    missed, status = 0, 0
    for name in names:
        try:
            missed += _run_module(name)
        except RigError as error:
            say(f"benchmark {name} broke off: {error}")
            status = 1
    print(f"\nTargets missed: {missed}")
    return status


if __name__ == "__main__":
    cli.main("bench", _main)
