# SPDX-License-Identifier: GPL-2.0-only
"""The kselftest programs of selftests/godson2e, with the interrupt and with the timer."""
from rig.host import ROOT
from tap import Boot, Run, each_case

MODE_FILE = "/sys/bus/event_source/devices/godson2e/pmuctl/overflow_mode"

# With 64 cycles to an instruction, the counters wrap after little emulation.
SLOW_SHIFT = 7

# The timer cannot sample other events than cycles, nor follow those that come impossibly fast.
WITHOUT_INTERRUPT = "^(?!.*(overflow_together|overflow_during|reloading|longer_than|pass_32_bits" \
                    "|can_be_sampled|under_overflows))"


def boot(name, mode, programs, only="", **options):
    runs = [Run(program, only, sources=ROOT / "selftests/godson2e") for program in programs]
    return Boot(name, "godson2e", runs, cpu="Loongson-2E,pmu-test=on", **options,
                before=f"grep -qx {mode} {MODE_FILE}")


QUICK = ["events", "routing", "sharing", "suspend"]


@each_case(boot("module", "interrupt", QUICK),
           boot("builtin", "interrupt", QUICK, kernel="builtin"),
           boot("unpatched", "timer", QUICK, WITHOUT_INTERRUPT, kernel="unpatched"),
           boot("module-slow", "interrupt", ["wraps"], icount=SLOW_SHIFT),
           boot("unpatched-slow", "timer", ["wraps"], kernel="unpatched", icount=SLOW_SHIFT))
def test_selftest(case):
    case.check()
