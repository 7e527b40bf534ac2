# SPDX-License-Identifier: GPL-2.0-only
"""pmuctl list beside perf list on the host: median wall time of 15 interleaved runs.

Both print every event of the machine, tracepoints included where the user may read them.
"""
from collections.abc import Iterator
from pathlib import Path

from rig.timing import Row, Skip, beside_best, both, time_commands

CASES: dict[str, list[str]] = {"everything": [], "software events": ["sw"],
                               "names only": ["--raw-dump"]}


def run(folder: Path) -> Iterator[Row | Skip]:
    for name, words in CASES.items():
        yield beside_best(f"list, {name}", time_commands(both("list", *words), 15, folder))
