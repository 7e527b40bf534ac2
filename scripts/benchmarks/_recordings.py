# SPDX-License-Identifier: GPL-2.0-only
"""Recordings that perf makes on this machine, and the tools that are timed reading them."""
from collections.abc import Iterator, Sequence
from pathlib import Path

from rig import cache
from rig.host import Word, run
from rig.timing import Row, Skip, beside_best, both, samply, time_commands


def record(name: str, options: Sequence[str], command: Sequence[Word]) -> Path:
    """Kept until the next boot, which moves the kernel's symbols."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    return cache.entry(
        f"recording-{name}", [boot, *options, *map(str, command)],
        lambda out: run("perf", "record", "--no-bpf-event", "-e", "cpu-clock", *options,
                        "-o", out / "perf.data", "--", *command), keep=1) / "perf.data"


def beside_perf_and_samply(name: str, path: Path, options: Sequence[str], runs: int, folder: Path,
                           perf_target: int, samply_target: int) -> Iterator[Row | Skip]:
    """Times a report with these options, and samply's import of the same file."""
    commands = both("report", "--stdio", "--no-inline", *options, "-i", path)
    if importer := samply():
        commands["samply"] = [importer, "import", "--save-only", "-o", folder / "out.json", path]
    timings = time_commands(commands, runs)
    for peer, target in ("perf", perf_target), ("samply", samply_target):
        if peer in timings:
            yield beside_best(name, {who: timings[who] for who in ("pmuctl", peer)}, target)
        else:
            yield Skip(name, f"{peer} is not installed")
