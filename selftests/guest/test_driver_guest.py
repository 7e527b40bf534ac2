# SPDX-License-Identifier: GPL-2.0-only
"""Our driver inside a KVM guest, whose counters are events of a host with the kernel's driver."""
import tempfile
from pathlib import Path

from rig import nested, selftests
from rig.host import RigError
from rig.script import run_script
from rig.targets import TARGETS
from tap import Boot, Run, each_case, slow_kvm

SEEDS = 8
RANDOM_COUNTS = f"tools/random_counts 1 {SEEDS}"

# The counters run on for 50 ms from the first switch, and the program takes 20.
LEFT_RUNNING = """
insmod peek.ko
for pause in 0 60000; do
    usleep 60000
    drivers/groups -t full_group_counts_on_every_counter >/dev/null
    usleep $pause
    read counting </sys/module/peek/parameters/counting
    echo $counting
done
"""


class KvmBoot(Boot):
    def _boot(self):
        target = TARGETS[self.target]
        script = "\n".join([f"export SELFTEST_DRIVER={target.driver}", self._before,
                            *[run.script() for run in self.runs], self._after, "section end"])
        add = [selftests.programs(target), selftests.programs(target, selftests.SOURCES / "tools"),
               target.build_module(Path(__file__).parent / "peek_module")]
        with tempfile.TemporaryDirectory() as scratch:
            inner = nested.guest(target, script, Path(scratch) / "inner", add=add)
            result = run_script(TARGETS["arm64-latest-mainline"], "inner/run", Path(scratch),
                                add=[inner], icount=1, timeout=3600, **nested.HOST)
        if result.returncode:
            raise RigError(f"the guest failed:\n{result.stdout[-3000:]}{result.stderr[-2000:]}")
        return result


# Each exit to the host is slow to emulate, so the cases that take seconds of guest time stay out.
# So does rdpmc: QEMU lets a guest's user mode read the host's counters, past KVM's trap.
OURS = KvmBoot(
    "kvm", "arm64-latest",
    [Run("counting", only="^(?!.*32_bits)"), Run("groups", only="^(?!.*scale)"),
     Run("sampling", only="cycle.samples|neighbour|inherited"),
     Run("throttling", only="period_does_not_hang|sibling_exact|reported_lost"),
     Run("notifying", only="refresh|prepared"), Run("refusals"), Run("armv8_refusals"),
     Run("armv8_counters", only="add_up"), Run("stress")],
    before="export SELFTEST_OPERATIONS=1000 SELFTEST_KVM_GUEST=1",
    after=f"section random; {RANDOM_COUNTS}\nsection left-running{LEFT_RUNNING}")
WHOLE = KvmBoot(
    "kvm-whole", "arm64",
    [Run(name) for name in ("counting", "groups", "sampling", "throttling", "notifying",
                            "armv8_counters", "stress")],
    before="export SELFTEST_OPERATIONS=20000 SELFTEST_KVM_GUEST=1")
MAINLINE = KvmBoot("kvm-mainline", "arm64-latest-mainline", [],
                   after=f"section random; {RANDOM_COUNTS}")


@each_case(OURS)
def test_selftest(case):
    case.check()


@slow_kvm
@each_case(WHOLE)
def test_the_slow_selftests_too(case):
    case.check()


def test_random_event_sets_give_the_same_counts_as_the_kernels_driver():
    expected = MAINLINE.output("random").splitlines()
    assert len(expected) == SEEDS
    assert OURS.output("random").splitlines() == expected


def test_counters_stop_soon_after_their_last_event():
    at_once, later = OURS.output("left-running").split()
    assert at_once != "0" and later == "0"
