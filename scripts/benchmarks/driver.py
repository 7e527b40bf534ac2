# SPDX-License-Identifier: GPL-2.0-only
"""What the drivers cost, in guest instructions and PMU register accesses.

driver_cost/workload.c repeats each operation in a guest under -icount, and the QEMU plugin beside
it counts every kernel instruction. Each figure is the kernel's instructions for one operation,
less those of the same work with no event. A sample has the fields that perf record asks for. A
switch is one sched-out and one sched-in; its events are cycles, then instructions.

"Own" is the same for both drivers: the instructions inside the functions that the driver's source
files define, with all that the compiler inlined there. A kernel function that the driver calls
counts in "whole" alone. A register access is an MRS or MSR of a PMU register (on Godson2E, a move
from or to CP0 $24 or $25), wherever it is.

For the same by function:  scripts/rig/start driver_cost TARGET [OPERATION]
"""
from collections.abc import Iterator
from pathlib import Path

from rig.driver_cost import Cost, measure
from rig.timing import Row

_SWITCHES = {"switch, 1 event": 8, "switch, 4 events": 20, "switch, 7 events": 30}
_WHOLE_RATIO: dict[str, float] = {"sample": 1.4, "switch, 7 events": 1.5}
_OWN_RATIO: dict[str, float] = {"sample": 2, "sample at 4 kHz": 2, **dict.fromkeys(_SWITCHES, 3)}
_OWN_AT_MOST: dict[str, float] = {"sample": 190}
_ACCESSES_AT_MOST: dict[str, float] = {"sample": 6, **_SWITCHES}


def _beside_mainline(label: str, ours: dict[str, Cost], peer: dict[str, Cost],
                     targets: bool) -> Iterator[Row]:
    def goal(table: dict[str, float], name: str) -> float | None:
        return table.get(name) if targets else None
    names = [name for name in ours if ours[name].own]
    for name in names:
        yield Row(f"{label}{name}: own", "insns", ours[name].own, peer[name].own, "mainline",
                  target=goal(_OWN_RATIO, name), at_most=goal(_OWN_AT_MOST, name))
    for name in names:
        yield Row(f"{label}{name}: registers", "accesses", ours[name].accesses,
                  peer[name].accesses, "mainline", at_most=goal(_ACCESSES_AT_MOST, name))
    for name in names:
        yield Row(f"{label}{name}: whole", "insns", ours[name].whole, peer[name].whole, "mainline",
                  target=goal(_WHOLE_RATIO, name))


def _godson2e(costs: dict[str, Cost]) -> Iterator[Row]:
    timer = costs.pop("cpu-clock sample")
    for name, cost in costs.items():
        peer = timer.whole if name == "sample" else None
        yield Row(f"Godson2E {name}: whole", "insns", cost.whole, peer, "cpu-clock")
        yield Row(f"Godson2E {name}: own", "insns", cost.own)
        yield Row(f"Godson2E {name}: registers", "accesses", cost.accesses)


def run(folder: Path) -> Iterator[Row]:
    yield from _beside_mainline("", measure("arm64", folder), measure("arm64-mainline", folder),
                                targets=True)
    yield from _beside_mainline("built in, ", measure("arm64-builtin", folder, "plain"),
                                measure("arm64-mainline", folder, "plain"), targets=False)
    yield from _godson2e(measure("godson2e", folder))
