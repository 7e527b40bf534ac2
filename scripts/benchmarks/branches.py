# SPDX-License-Identifier: GPL-2.0-only
"""What counting adds to a hint, beside counting through a call as the kernel does.

branch_cost/hints.c scans text with four hints a byte, in a loop and in a short function. It is
built bare, with branch.h and with the kernel's method, and reports the median CPU time of a thread
for each hint; ours runs under `pmuctl branches record`. The cost is the difference from the bare
build with as many threads, and the figure is the median of five runs in turns. With two threads on
the same sites, the second row is the whole time for a hint, over that of one thread.
"""
import statistics
from collections.abc import Iterator
from pathlib import Path

from rig import host
from rig.timing import PMUCTL, Row, Skip

SOURCES = Path(__file__).with_name("branch_cost")
RUNS = 5
PEER = "by call"
BUILDS: dict[str, list[host.Word]] = {
    "bare": [],
    "ours": ["-DPMU_PROFILE_ANNOTATED_BRANCHES"],
    "call": ["-DCOUNT_BY_CALL", SOURCES / "update.c"],
}


def _measure(folder: Path, shape: str, threads: int) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in BUILDS}
    for _ in range(RUNS):
        for name, taken in times.items():
            taken.append(float(host.run(PMUCTL, "branches", "record", "-o", "/dev/null", "--",
                                        folder / name, shape, str(threads))))
    return {name: statistics.median(taken) for name, taken in times.items()}


def _added(name: str, times: dict[str, float]) -> Row:
    return Row(name, "ns", times["ours"] - times["bare"], times["call"] - times["bare"], PEER,
               target=2)


def run(folder: Path) -> Iterator[Row | Skip]:
    for name, flags in BUILDS.items():
        host.run("gcc", "-O2", "-pthread", f"-I{host.ROOT}/include", SOURCES / "hints.c", *flags,
                 "-o", folder / name)
    alone = _measure(folder, "loop", 1)
    yield _added("a counted hint, in a loop", alone)
    yield _added("a counted hint, in a short function", _measure(folder, "leaf", 1))
    shared = _measure(folder, "loop", 2)
    yield _added("a counted hint, two threads on one site", shared)
    yield Row("a counted hint, two threads over one", "x", shared["ours"] / alone["ours"],
              shared["call"] / alone["call"], PEER, at_most=1.1)
