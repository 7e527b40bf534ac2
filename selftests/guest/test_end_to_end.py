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
NAMES = ["cycles", "instructions", "r11", "inst_retired"]
PERIOD = 100_000
# An event that is named in sysfs has the PMU's own type, above the fixed ones.
PERF_TYPE_RAW, PERF_TYPE_MAX = 4, 6

# The kernel charges its deferred work to whichever task runs, so stat waits for that to end.
SCRIPT = f"""
work="./bzip2 -kf manual.html"
$work
for tool in perf pmuctl; do
    section $tool-stat
    sleep 6
    $tool stat -x, -e {",".join(NAMES)},instructions:u $work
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
    assert list(counted) == [*NAMES, "instructions:u"]
    assert 30e6 < counted["instructions:u"] < counted["instructions"] < 200e6
    # Under -icount shift=0, an instruction takes one cycle.
    for name in NAMES:
        assert counted[name] == pytest.approx(counted["instructions"], rel=0.001)


def test_both_tools_count_the_same(session):
    """In user mode alone: the kernel's share differs from run to run."""
    ours, perfs = (counts(session, tool)["instructions:u"] for tool in ("pmuctl", "perf"))
    assert ours == pytest.approx(perfs, rel=0.001)


@each_recording
def test_record_samples_the_event_that_was_asked_for(session, recording):
    attr = session.section(f"{recording}-attr").stdout.splitlines()[0]
    kind = int(re.search(r"type: (\d+)", attr)[1])
    assert "config: 0x11," in attr and "CALLCHAIN" in attr
    assert kind == PERF_TYPE_RAW if recording.endswith("r11") else kind >= PERF_TYPE_MAX
    samples = samples_by_perf(session, recording)
    assert samples.most_common(1)[0][0] == "mainSort"
    # Taking a sample costs cycles too, above all under lockdep.
    cycles = min(counts(session, tool)["cycles"] for tool in TOOLS)
    assert 0.98 < samples.total() * PERIOD / cycles < 1.3


@each_recording
def test_both_tools_see_the_same_samples_per_symbol(session, recording):
    [event] = json.loads(session.section(f"{recording}-pmuctl").stdout)["events"]
    ours = Counter()
    for row in event["rows"]:
        # perf cannot name a static program's PLT stubs, and counts them for the symbol before.
        ours["_init" if row["symbol"].endswith("@plt") else row["symbol"]] += row["samples"]
    assert ours and ours == samples_by_perf(session, recording)


def test_the_guest_s_pmuctl_disassembles(session):
    assert re.search(r"\bldrb?\b", session.section("annotate").stdout)


def test_the_module_leaves_the_pmu_to_the_kernel_s_driver_and_names_the_boot_option(vm):
    result = vm("arm64-mainline", f"""
        if insmod {MODULE_PATH}; then exit 1; fi
        if ls -d /sys/module/pmuctl_pmu /sys/bus/event_source/devices/*/pmuctl; then exit 2; fi
        section log; dmesg
        section count; perf stat -x, -e r11 true""", no_load=True)
    assert "initcall_blacklist=armv8_pmu_driver_init" in result.section("log").stdout
    assert re.match(r"[1-9]\d+,,r11,", result.section("count").stderr)


def test_the_demo_names_the_hot_function_with_both_tools():
    steps = run(ROOT / "scripts/demo").split("guest$ ")
    for tool in TOOLS:
        [report] = [step for step in steps if step.startswith(f"{tool} report")]
        assert "mainSort" in report
