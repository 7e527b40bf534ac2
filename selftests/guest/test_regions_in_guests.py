# SPDX-License-Identifier: GPL-2.0-only
"""Regions and compare on real counters: known loops, rdpmc, multiplexing and two clusters."""
import json
from pathlib import Path

import pytest

import boards
from rig.host import ROOT

LOOP = Path(__file__).with_name("region_loop.c")
COUNTED_LOOP = Path(__file__).with_name("counted_loop.c")
FLAGS = [f"-I{ROOT}/include"]
CALLS = 20
KNOWN = {"outer": 3000, "inner": 2000, "empty": 0, "around": 500,
         "a name that is no literal, and rather long": 500}
LONG = 100000000
STAT = "pmuctl stat --regions -j -e"
WITH_KERNEL = f"for run in 1 2 3 4 5; do {STAT} cycles,instructions ./region_loop; done"

COUNTS = f"""
section user$way
{STAT} cycles:u,instructions:u ./region_loop
section kernel$way
{WITH_KERNEL}
section multiplexed$way
{STAT} {",".join(["instructions:u"] * 8)} ./region_loop 0
"""
SCRIPT = f"""{COUNTS}
section compare
pmuctl compare --json -r3 -e instructions:u --fail-above instructions:u=5 \\
    './counted_loop 1000000' './counted_loop 1100000' || echo $? >&2
section compare-many
pmuctl compare --json -r3 -e {",".join(["instructions:u"] * 8)} \\
    './counted_loop 100000' './counted_loop 110000'
"""
# System call 63 is read(2).
RDPMC = f"""
echo 1 >/proc/sys/kernel/perf_user_access
way=-rdpmc
{COUNTS}
section reads
pmuctl stat -x, -e raw_syscalls:sys_enter --filter 'id == 63' \\
    {STAT} cycles,instructions -o /dev/null ./region_loop
"""
CLUSTERS = f"""
{STAT} cycles:u,{boards.LITTLE}/cpu_cycles/u,{boards.BIG}/cpu_cycles/u ./region_loop 0 2 3
"""


@pytest.fixture(scope="module")
def sessions(module_vm, cross_compile):
    def run(target, script):
        return module_vm(target, script, add=[cross_compile(target, LOOP, *FLAGS),
                                              cross_compile(target, COUNTED_LOOP)])
    return {"arm64": run("arm64", SCRIPT + RDPMC), "godson2e": run("godson2e", SCRIPT)}


def lines(output, event=""):
    return [line for line in map(json.loads, output.stderr.splitlines()) if event in line["event"]]


def least_per_call(found):
    """A tick that falls into a region is real work of the kernel's, so the least run counts."""
    return {name: min(float(line["counter-value"]) / CALLS for line in found
                      if line["region"] == name) for name in KNOWN}


WAYS = [("arm64", ""), ("arm64", "-rdpmc"), ("godson2e", "")]


@pytest.mark.parametrize("modes", ["user", "kernel"])
@pytest.mark.parametrize("target, way", WAYS)
def test_known_loops_are_exact(sessions, target, way, modes):
    found = lines(sessions[target].section(modes + way), "instructions")
    assert {line["calls"] for line in found} == {CALLS}
    # Now and then arm64 draws random stack offsets in a system call, for 2,800 instructions.
    leeway = 700 if (target, way, modes) == ("arm64", "", "kernel") else 100
    assert least_per_call(found) == pytest.approx(KNOWN, abs=leeway)


def test_without_random_stack_offsets_the_kernel_is_counted_exactly_too(vm, cross_compile):
    output = vm("arm64", WITH_KERNEL, add=[cross_compile("arm64", LOOP, *FLAGS)],
                append=["randomize_kstack_offset=off"])
    assert least_per_call(lines(output, "instructions")) == pytest.approx(KNOWN, abs=100)


@pytest.mark.parametrize("target, way", WAYS)
def test_multiplexed_counts_are_scaled_and_say_so(sessions, target, way):
    found = lines(sessions[target].section("multiplexed" + way))
    assert [float(line["counter-value"]) for line in found] == pytest.approx([LONG] * 8, rel=0.02)
    assert all(0 < line["pcnt-running"] < 100 for line in found)


def test_rdpmc_makes_no_system_calls(sessions):
    assert int(sessions["arm64"].section("reads").stderr.split(",")[0]) < 6 * CALLS


@pytest.mark.parametrize("target", ["arm64", "godson2e"])
def test_compare_gates_on_instructions(sessions, target):
    output = sessions[target].section("compare")
    result = json.loads(output.stdout)["commands"][1]["results"][2]
    assert 9.8 < result["low"] <= result["high"] <= 10 and result["gate"] == "exceeded"
    assert output.stderr.endswith("\n1\n")


@pytest.mark.parametrize("target", ["arm64", "godson2e"])
def test_compare_counts_more_events_than_fit_without_estimating(sessions, target):
    output = sessions[target].section("compare-many")
    results = json.loads(output.stdout)["commands"][1]["results"][2:]
    assert [result["counted_percent"] for result in results] == [100] * 8
    assert [result["change"] for result in results] == pytest.approx([9.8] * 8, abs=0.3)


def test_clusters_add_up_and_are_not_scaled_for_each_other(vm, cross_compile):
    output = vm("arm64", CLUSTERS, add=[cross_compile("arm64", LOOP, *FLAGS)], icount=0,
                **boards.big_little(vm.folder))
    total, little, big = [float(line["counter-value"]) for line in lines(output)]
    assert [total, little, big] == pytest.approx([3 * little, total / 3, 2 * little], rel=0.02)
    assert total == pytest.approx(3 * LONG, rel=0.1)
    assert [line["pcnt-running"] for line in lines(output)] == pytest.approx([100] * 3, abs=0.1)
