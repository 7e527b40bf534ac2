# SPDX-License-Identifier: GPL-2.0-only
"""Boots a guest and profiles bzip2 in it, with stock perf and with pmuctl."""
import argparse
import shlex
import sys

from . import cli, guest, workload
from .target import Job
from .targets import TARGETS

_STEPS = """\
uname -srm
grep -H . /sys/bus/event_source/devices/*/{evidence}
perf stat -e cycles,instructions {work}
perf record -e cycles -o perf.data {work}
perf report --stdio -i perf.data -q --percent-limit 2
pmuctl stat -e cycles,instructions {work}
pmuctl record -e cycles -o pmuctl.data {work}
pmuctl report -i pmuctl.data --percent-limit 2"""


def _main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("target", nargs="?", default="arm64", choices=TARGETS, metavar="TARGET",
                        help=f"one of {', '.join(TARGETS)} (default: arm64)")
    target = TARGETS[parser.parse_args().target]
    print(f"Target {target.name}: {target.summary}.", flush=True)
    files = [workload.bzip2(target), workload.text()]
    # Only our driver has the folder pmuctl, so without that driver the demo stops there.
    steps = _STEPS.format(evidence="pmuctl/overflow_mode" if target.driver == "ours" else "cpus",
                          work=f"./bzip2 -kf {files[1].name}")
    script = "".join(f"echo; echo {shlex.quote(f'guest$ {step}')}; {step} 2>&1\n"
                     for step in steps.splitlines())
    job = Job(command=["sh", "-ec", script], add=files)
    return guest.boot(target, job, sys.stdout.buffer, sys.stderr.buffer).status


if __name__ == "__main__":
    cli.main("demo", _main)
