# SPDX-License-Identifier: GPL-2.0-only
"""Stock perf and the small pmuctl on a Loongson 2E, and the full pmuctl on what they record."""
import json
import re
import shutil

import pytest

from rig.host import ROOT, run

PROGRAMS = ROOT / "selftests/godson2e/programs"
CC = ROOT / "scripts/godson2e-cc"
TOOLS = ["perf", "pmuctl"]
ABIS = ["64", "32"]
PERIOD = 100_000
SIGNATURE_STEP = 100_000  # see emulator.h

# In the order of their codes: the names of the 2007 port, then OProfile's later ones.
PORT_NAMES = """cycles branch_number jr_number jr31_number icache_misses alu1_issued mem_issued
    falu1_issued bht mem_read fix_queue_full reorder_queue_full cp0_queue_full tlb_refill interrupt
    internal_exception committed_issued branches_mispredicted jr_mispredicted jr31_mispredicted
    dcache_misses alu2_issued falu2_issued uncache bht_misses store_issued float_pointing_queue_full
    branch_queue_full itlb_misses exception load_speculation cp0_forward""".split()
LATER_NAMES = """cpu_clk_unhalted branch_instructions jump_instructions jr31_instructions
    icache_misses alu1_issued mem_issued falu1_issued bht_branch_instructions mem_read fqueue_full
    roq_full cp0_queue_full tlb_refill interrupt internal_exception instruction_committed
    branches_mispredicted jr_mispredicted jr31_mispredicted dcache_misses alu2_issued falu2_issued
    uncached_access bht_mispredicted mem_write ftq_full branch_queue_full itlb_misses
    total_exceptions load_speculation_misses cp0q_forward_valid""".split()

# Each pair has an event of either counter, so that nothing takes turns.
SPELLINGS = [
    {"cycles": 0x00, "instructions": 0x10},
    {"branches": 0x01, "branch-misses": 0x11},
    {"L1-icache-load-misses": 0x04, "cache-misses": 0x14},
    {"r0d": 0x0d, "iTLB-load-misses": 0x1c},
    {"jr31_number": 0x03, "r1f": 0x1f},
    {"roq_full": 0x0b, "exception": 0x1d},
]

SCRIPT = f"""
overflows() {{ awk '$1 == "22:" {{ print $2 }}' /proc/interrupts; }}
section sysfs
(cd /sys/bus/event_source/devices/godson2e/events; grep . *)
section list
pmuctl list
section passes
pmuctl stat --passes -x, -e {",".join(f"{name.upper()}:u" for name in PORT_NAMES)} ./counters inject
for tool in perf pmuctl; do
    section $tool-stat
    for events in {" ".join(",".join(f"{name}:u" for name in pair) for pair in SPELLINGS)}; do
        $tool stat -x, -e $events ./counters inject
    done
    for abi in 64 32; do
        section $tool-$abi-interrupts
        overflows
        $tool record -e cycles -c {PERIOD} -o $tool-$abi.data ./hot$abi >/dev/null
        overflows
        section $tool-$abi-perf
        perf report -i $tool-$abi.data --stdio -q -n --sort sym -t ';'
        section $tool-$abi-pmuctl
        pmuctl report -i $tool-$abi.data --json
    done
    section $tool-kernel
    $tool record -g -e instructions:k -c 20000 -o k.data dd if=/dev/zero of=/dev/null count=9000
    perf report -i k.data --stdio -q -g none --children --sort sym
done
"""

each_tool = pytest.mark.parametrize("tool", TOOLS)
each_abi = pytest.mark.parametrize("abi", ABIS)


@pytest.fixture(scope="module")
def session(module_vm, cross_compile):
    programs = [module_vm.folder / f"hot{abi}" for abi in ABIS]
    for abi, program in zip(ABIS, programs):
        run(CC, f"-mabi={abi}", "-O2", "-g", "-o", program, PROGRAMS / "hot.c")
    counters = cross_compile("godson2e", PROGRAMS / "counters.c")
    return module_vm("godson2e", SCRIPT, add=[*programs, counters], cpu="Loongson-2E,pmu-test=on",
                     get=[f"{tool}-{abi}.data" for tool in TOOLS for abi in ABIS])


def injected_codes(stat_output):
    """Which event each line of `stat -x,` really counted, going by the size of its count."""
    rows = [line.split(",") for line in stat_output.splitlines()]
    return [int(row[0]) // SIGNATURE_STEP - 1 for row in rows if len(row) > 2 and row[2]]


def samples_by_symbol(report):
    (event,) = json.loads(report)["events"]
    return {row["symbol"]: row["samples"] for row in event["rows"]}


def test_sysfs_has_both_names_of_every_event(session):
    found = dict(re.findall(r"(\w+):event=(\w+)", session.section("sysfs").stdout))
    assert {name: int(code, 0) for name, code in found.items()} == {
        name: code for names in (PORT_NAMES, LATER_NAMES) for code, name in enumerate(names)}


def test_list_has_every_event(session):
    assert set(PORT_NAMES) <= set(session.section("list").stdout.lower().split())


@each_tool
def test_stat_counts_generic_named_and_raw_events(session, tool):
    assert injected_codes(session.section(f"{tool}-stat").stderr) == [
        code for pair in SPELLINGS for code in pair.values()]


def test_passes_count_all_32_events(session):
    assert injected_codes(session.section("passes").stderr) == list(range(32))


@each_tool
@each_abi
def test_record_samples_through_ip6(session, tool, abi):
    samples = samples_by_symbol(session.section(f"{tool}-{abi}-pmuctl").stdout)
    before, after = map(int, session.section(f"{tool}-{abi}-interrupts").stdout.split())
    assert sum(samples.values()) == pytest.approx(after - before, abs=2)
    assert samples["light"] > 50
    assert samples["heavy"] == pytest.approx(3 * samples["light"], rel=0.05)


@each_tool
@each_abi
def test_guest_and_host_reports_agree(session, module_vm, pmuctl, tmp_path, tool, abi):
    (tmp_path / "work").mkdir()
    shutil.copy(module_vm.folder / f"hot{abi}", tmp_path / "work")
    on_host = samples_by_symbol(pmuctl("report", "--json", "--symfs", tmp_path,
                                       "-i", module_vm.folder / f"{tool}-{abi}.data").stdout)
    in_guest = samples_by_symbol(session.section(f"{tool}-{abi}-pmuctl").stdout)
    by_perf = {symbol: int(count) for count, symbol in re.findall(
        r"%\s*; *(\d+) *;\[.\] ([^;\s]+)", session.section(f"{tool}-{abi}-perf").stdout)}
    for symbol in ("heavy", "light"):
        assert on_host[symbol] == in_guest[symbol] == by_perf[symbol]


@each_tool
def test_kernel_samples_have_call_chains(session, tool):
    report = session.section(f"{tool}-kernel").stdout
    rows = re.findall(r"([\d.]+)% +([\d.]+)% +\[k\] (\w+)", report)
    total, own = {name: (float(total), float(own)) for total, own, name in rows}["ksys_read"]
    assert total > 10 and total > 2 * own
