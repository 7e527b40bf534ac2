# SPDX-License-Identifier: GPL-2.0-only
"""The main job: stock perf and pmuctl count and sample a real program on our ARMv8 driver."""
import json
import re
from collections import Counter

import pytest

from rig import workload
from rig.guest import MODULE_PATH
from rig.host import ROOT, run
from rig.targets import TARGETS

TOOLS = ["perf", "pmuctl"]
PERIOD = 100_000
# An event that is named in sysfs has the PMU's own type, above the fixed ones.
PERF_TYPE_RAW, PERF_TYPE_MAX = 4, 6

SCRIPT = f"""
work="./bzip2 -kf manual.html"
for tool in perf pmuctl; do
    section $tool-stat
    $tool stat -x, -e cycles,instructions,r11,inst_retired $work
    for event in r11 cpu_cycles; do
        section $tool-$event-record
        $tool record -g -e $event -c {PERIOD} -o data $work
        section $tool-$event-attr
        perf evlist -v -i data
        section $tool-$event-perf
        perf report -i data --stdio -q -n -g none --no-children --sort sym -t ';'
        section $tool-$event-pmuctl
        pmuctl report -i data --json
    done
done
section annotate
pmuctl annotate -i data mainSort
"""

each_recording = pytest.mark.parametrize(
    "recording", [f"{tool}-{event}" for tool in TOOLS for event in ("r11", "cpu_cycles")])


@pytest.fixture(scope="module", params=["arm64", "arm64-6.1", "arm64-builtin"])
def session(request, module_vm):
    files = [workload.bzip2(TARGETS[request.param]), workload.text()]
    return module_vm(request.param, SCRIPT, add=files)


def counts(session, tool):
    rows = [line.split(",") for line in session.section(f"{tool}-stat").stderr.splitlines()]
    return {row[2]: int(row[0]) for row in rows if len(row) > 2 and row[2]}


def samples_by_perf(session, recording):
    samples = Counter()
    for count, symbol in re.findall(r"%\s*; *(\d+) *;\[.\] ([^;\s]+)",
                                    session.section(f"{recording}-perf").stdout):
        samples[symbol] += int(count)
    return samples


@pytest.mark.parametrize("tool", TOOLS)
def test_stat_counts_the_same_work_under_every_name(session, tool):
    counted = counts(session, tool)
    assert list(counted) == ["cycles", "instructions", "r11", "inst_retired"]
    assert 30e6 < counted["instructions"] < 200e6
    # Under -icount shift=0, an instruction takes one cycle.
    for count in counted.values():
        assert count == pytest.approx(counts(session, "perf")["instructions"], rel=0.02)


@each_recording
def test_record_samples_the_event_that_was_asked_for(session, recording):
    attr = session.section(f"{recording}-attr").stdout.splitlines()[0]
    kind = int(re.search(r"type: (\d+)", attr)[1])
    assert "config: 0x11," in attr and "CALLCHAIN" in attr
    assert kind == PERF_TYPE_RAW if recording.endswith("r11") else kind >= PERF_TYPE_MAX
    samples = samples_by_perf(session, recording)
    assert samples.most_common(1)[0][0] == "mainSort"
    # Taking a sample costs cycles too, above all under lockdep.
    assert 0.98 < samples.total() * PERIOD / counts(session, "perf")["cycles"] < 1.3


@each_recording
def test_both_tools_see_the_same_samples_per_symbol(session, recording):
    [event] = json.loads(session.section(f"{recording}-pmuctl").stdout)["events"]
    ours = Counter()
    for row in event["rows"]:
        # perf cannot name a static program's PLT stubs, and counts them for the symbol before.
        ours["_init" if row["symbol"].endswith("@plt") else row["symbol"]] += row["samples"]
    assert ours == samples_by_perf(session, recording)


def test_the_module_leaves_the_pmu_to_the_kernel_s_driver_and_names_the_boot_option(vm):
    result = vm("arm64-mainline", f"""
        if insmod {MODULE_PATH}; then exit 1; fi
        if ls -d /sys/module/pmuctl_pmu /sys/bus/event_source/devices/*/pmuctl; then exit 2; fi
        section log; dmesg
        section count; perf stat -x, -e r11 true""", no_load=True)
    assert "initcall_blacklist=armv8_pmu_driver_init" in result.section("log").stdout
    assert re.match(r"[1-9]\d+,,r11,", result.section("count").stderr)


def test_the_guest_s_pmuctl_disassembles(session):
    assert re.search(r"\bldrb?\b", session.section("annotate").stdout)


def test_the_built_in_driver_finds_the_pmu_under_acpi(vm):
    result = vm("arm64-builtin", """
        test -d /sys/firmware/acpi
        cat /sys/bus/event_source/devices/armv8_pmuv3_0/pmuctl/overflow_mode
        perf stat -x, -e r11 true""", acpi=True)
    assert result.stdout == "interrupt\n"
    assert re.match(r"[1-9]\d+,,r11,", result.stderr)


def test_kunit_suites_pass(vm):
    results = vm("arm64-builtin", "cat /sys/kernel/debug/kunit/pmuctl_*/results").stdout
    assert re.findall(r"^ *not ok .*", results, re.MULTILINE) == [], results
    assert "# SKIP" not in results
    assert re.search(r"^ok \d+ pmuctl_", results, re.MULTILINE)


def test_the_demo_names_the_hot_function_with_both_tools():
    steps = run(ROOT / "scripts/demo").split("guest$ ")
    for tool in TOOLS:
        [report] = [step for step in steps if step.startswith(f"{tool} report")]
        assert "mainSort" in report
