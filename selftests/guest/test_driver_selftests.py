# SPDX-License-Identifier: GPL-2.0-only
"""The programs of selftests/drivers on each target. On the kernel's driver they test the tests."""
import re

import pytest

import boards
from rig import selftests
from rig.host import ROOT
from rig.targets import TARGETS
from tap import Boot, Run, each_case

SHARED = [Run(name) for name in ("counting", "groups", "sampling", "throttling", "notifying",
                                 "refusals", "shares")]
ARMV8 = [*SHARED, Run("armv8_counters"), Run("armv8_refusals"), Run("armv8_rdpmc")]
# All that differs between a module and the driver built in is how a sample is delivered.
DELIVERY = [Run("sampling", only="^(?!.*longer)"), Run("throttling"), Run("notifying"),
            Run("refusals"), Run("shares")]
# With the kernel's own driver, the newest kernel stops a whole group when it throttles its leader.
LATEST_MAINLINE = [*[run for run in ARMV8 if run.program != "throttling"],
                   Run("throttling", only="^(?!.*sibling)"), Run("stress")]

CYCLES_ONLY = "the timer samples only cycles"
OURS_ONLY = ["the kernel's own driver", "emulate CHAIN"]

MODE = "cat /sys/bus/event_source/devices/*/pmuctl/overflow_mode"
KUNIT = "section kunit; cat /sys/kernel/debug/kunit/pmuctl_*/results"


def armv8_boot(name, target, runs, may_skip=(), idle=True, **options):
    """The CPU loses its PMU's registers when it suspends and, with `idle`, whenever it idles."""
    def board(folder):
        module = TARGETS[target].build_module(selftests.SOURCES / "module")
        return {**(boards.deep_idle(folder) if idle else {}), "add": [module]}
    power = Run("armv8_power", only="idle|suspend" if idle else "suspend")
    return Boot(name, target, [*runs, power], board=board,
                before="insmod pmu_scramble.ko", after=f"{MODE} || true\n{KUNIT} || true",
                may_skip=may_skip, **options)


def godson2e_boot(name, runs, may_skip=(), **options):
    return Boot(name, "godson2e", [*runs, Run("stress")], after=MODE,
                may_skip=["has no BPF", "no counter for a sampler", *may_skip], **options)


BUILT_IN = armv8_boot("builtin", "arm64-builtin", ARMV8)
LATEST_BUILT_IN = armv8_boot("latest-builtin", "arm64-latest-builtin", ARMV8)
MODES = {
    armv8_boot("mainline", "arm64-mainline", [*ARMV8, Run("stress")], OURS_ONLY): "",
    armv8_boot("latest-mainline", "arm64-latest-mainline", LATEST_MAINLINE, OURS_ONLY): "",
    armv8_boot("latest", "arm64-latest", ARMV8): "interrupt",
    LATEST_BUILT_IN: "interrupt",
    armv8_boot("arm64", "arm64", ARMV8): "interrupt",
    armv8_boot("arm64-6.1", "arm64-6.1", ARMV8): "interrupt",
    armv8_boot("arm64-timer", "arm64", ARMV8, module_args=["force_timer=1"]): "timer",
    BUILT_IN: "interrupt",
    armv8_boot("builtin-nmi", "arm64-builtin", [*DELIVERY, Run("groups")], idle=False,
               append=["irqchip.gicv3_pseudo_nmi=1"]): "nmi",
    armv8_boot("builtin-timer", "arm64-builtin", DELIVERY,
               module_args=["force_timer=1"]): "timer",
    godson2e_boot("godson2e", SHARED): "interrupt",
    godson2e_boot("godson2e-builtin", DELIVERY, kernel="builtin"): "interrupt",
    godson2e_boot("godson2e-timer", SHARED, [CYCLES_ONLY],
                  module_args=["force_timer=1"]): "timer",
}

each_of_ours = pytest.mark.parametrize("boot", [boot for boot in MODES if MODES[boot]], ids=str)


@each_case(*MODES)
def test_selftest(case):
    case.check()


@each_of_ours
def test_overflow_mode(boot):
    assert boot.output("after").strip() == MODES[boot]


@each_of_ours
def test_every_refusal_has_a_sentence_for_a_reason(boot):
    reasons = re.findall(r":reason: (.*)", boot.result.stdout)
    assert len(reasons) >= 4
    assert all(len(reason.split()) >= 4 for reason in reasons), reasons


@pytest.mark.parametrize("boot", [BUILT_IN, LATEST_BUILT_IN], ids=str)
def test_kunit_suites_pass(boot):
    results = boot.output("kunit")
    assert "not ok" not in results and "# SKIP" not in results, results
    sources = "".join(path.read_text() for path in ROOT.glob("drivers/pmu/kunit/*.c"))
    suites = re.findall(r'\.name = "(pmuctl_\w+)"', sources)
    assert len(suites) >= 2
    assert sorted(re.findall(r"^ok \d+ (\w+)", results, re.M)) == sorted(suites)
