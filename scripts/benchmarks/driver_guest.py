# SPDX-License-Identifier: GPL-2.0-only
"""What the drivers cost inside a KVM guest, in instructions of guest and host together.

The host runs at EL2 with VHE and the kernel's own driver, under -icount, so that each instruction
of either takes a nanosecond. Its guest has the same kernel with one driver or the other, and times
the operations of the benchmark `driver`, less the same work with no event.

The last two rows are a whole round trip of `perf bench sched pipe`, in which two processes wake
each other through a pipe: alone, and under `perf stat -e cycles,instructions`.
"""
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from rig import arm64, driver_cost, nested
from rig.host import RigError
from rig.initramfs import needed_libraries
from rig.script import run_script
from rig.targets import TARGETS
from rig.timing import Row

_KERNELS = {"6.12": "arm64", "newest": "arm64-latest"}
_RATIO: dict[str, float] = {"sample": 1.4, "switch, 1 event": 6, "switch, 4 events": 6,
                            "switch, 7 events": 6}

_SCRIPT = """
section operations
SELFTEST_DRIVER={driver} ./workload
section pipe
perf='tool/ld-linux-aarch64.so.1 --library-path tool tool/perf'
$perf bench sched pipe -l 1000
$perf stat -e cycles,instructions $perf bench sched pipe -l 1000
"""


def _perf(folder: Path) -> Path:
    """A folder with perf and its libraries, which the guest lacks."""
    root = arm64.sysroot()
    perf = root / "usr/bin/perf"
    folder.mkdir()
    for path in {perf, *needed_libraries([perf], root), *root.glob("lib/*/ld-*")}:
        shutil.copy(path, folder)
    return folder


def _costs(operations: str, pipe: str) -> dict[str, float]:
    times = {"": 0}
    costs = {}
    for line in operations.splitlines():
        phase, baseline, count, ns = line.split("\t")
        times[phase] = int(ns)
        if int(count) and phase != "cpu-clock sample":
            costs[phase] = (times[phase] - times[baseline]) / int(count)
    alone, counted = map(float, re.findall(r"([\d.]+) usecs/op", pipe))
    return {**costs, "pipe, alone": 1000 * alone, "pipe, under perf stat": 1000 * counted}


def measure(host: str, name: str, folder: Path) -> dict[str, float]:
    """The cost of each operation in a guest that has the kernel and driver of the target `name`."""
    target = TARGETS[name]
    folder.mkdir()
    inner = nested.guest(target, _SCRIPT.format(driver=target.driver), folder / "inner",
                         add=[driver_cost.workload(target), _perf(folder / "tool")])
    result = run_script(TARGETS[host], "inner/run", folder, add=[inner], timeout=1800,
                        **nested.HOST)
    if result.returncode:
        raise RigError(f"the workload failed in {name}: {result.stdout}{result.stderr}")
    return _costs(result.section("operations").stdout, result.section("pipe").stdout)


def run(folder: Path) -> Iterator[Row]:
    for label, name in _KERNELS.items():
        host = f"{name}-mainline"
        ours, peer = [measure(host, guest, folder / guest) for guest in (name, host)]
        for operation, cost in ours.items():
            yield Row(f"{label}: {operation}", "insns", cost, peer[operation], "mainline",
                      target=_RATIO.get(operation))
