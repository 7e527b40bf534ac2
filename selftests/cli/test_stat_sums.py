# SPDX-License-Identifier: GPL-2.0-only
"""How pmuctl stat scales and sums counters, on made-up machines whose readings are given."""
import json
import re

import pytest

from fake_machine import A53, A72, A78, ANY_CPU, CACHE, HARDWARE, RAW, SOFTWARE, Counters

PAGE_FAULTS, DUMMY, CPU_CYCLES = 2, 9, 0x11
LITTLE, BIG = 8, 9


@pytest.fixture
def machine(tmp_path):
    return Counters(tmp_path / "sys").online("0-1")


@pytest.fixture
def stat(pmuctl, machine):
    return lambda *args, **how: pmuctl("stat", *args, "true", env=machine.env, **how).stderr


@pytest.fixture
def counts(stat):
    """Each line's count and share of the time."""
    def run(*args):
        lines = map(json.loads, re.findall("^{.*", stat("-j", *args), re.M))
        return [(line["counter-value"].removesuffix(".000000"), line["pcnt-running"])
                for line in lines]
    return run


def test_each_cpu_is_scaled_by_its_own_share(machine, counts):
    """Scaling the sum would give 1010 / 0.625 = 1616."""
    machine.x86().counter(RAW, 1, {0: (1000, 400, 100), 1: (10, 400, 400)})
    assert counts("-a", "-e", "r1") == [("4010", 62.5)]
    assert counts("-a", "-A", "-e", "r1") == [("4000", 25), ("10", 100)]
    assert counts("-a", "--no-scale", "-e", "r1") == [("1010", 62.5)]


def test_cpu_that_got_no_counter_is_not_taken_for_idle(machine, counts):
    machine.x86().counter(RAW, 1, {0: (1000, 400, 400), 1: (0, 400, 0)})
    assert counts("-a", "-e", "r1") == [("2000", 50)]
    assert counts("-a", "-A", "-e", "r1") == [("1000", 100), ("<not counted>", 0)]


def test_pinned_event_that_lost_one_cpu_has_no_total(machine, counts):
    machine.x86().counter(RAW, 1, {0: (1000, 400, 400), 1: ()})
    assert counts("-a", "-e", "r1:D") == [("<not counted>", 0)]
    assert counts("-a", "-A", "-e", "r1:D")[0] == ("1000", 100)


def test_event_that_opens_on_some_cpus_has_no_total(machine, stat, counts):
    machine.x86().counter(RAW, 1, {0: (1000, 400, 400)}).counter(RAW, 2, {1: (1000, 400, 400)})
    assert "'r1' opens on CPU 0 but not on CPU 1" in stat("-a", "-e", "r1", status=1)
    assert "<not supported>,,r2," in stat("-a", "-x,", "-e", "r2")
    assert counts("-C0", "-e", "r1") == [("1000", 100)]


@pytest.mark.parametrize("running, expected", [(200, [("2000", 100), ("20", 100)]),
                                               (100, [("4000", 50), ("40", 50)])])
def test_software_event_in_a_group_is_not_scaled_for_the_other_cluster(machine, counts, running,
                                                                       expected):
    """The task spends 200 ns on each cluster, which has its own copy of the group."""
    machine.arm(A53, "armv8_a", [0], LITTLE).arm(A78, "armv8_b", [1], BIG)
    machine.counter(SOFTWARE, DUMMY, {0: (0, 400, 200), 1: (0, 400, 200)})
    machine.counter(SOFTWARE, PAGE_FAULTS, {ANY_CPU: (10, 400, running)})
    for cluster in LITTLE, BIG:
        machine.counter(cluster, CPU_CYCLES, {ANY_CPU: (1000, 400, running)})
    assert counts("-e", "{cycles,faults}") == expected


@pytest.mark.parametrize("options, expected", [
    ("-a --per-socket", ["S0,1,1", "S1,4,11110"]),
    ("-a --per-die", ["S0-D0,1,1", "S1-D0,3,1110", "S1-D1,1,10000"]),
    ("-a --per-node", ["N0,3,10101", "N12,2,1010"]),
    ("-a --per-cluster", ["S0-D0-CLS0,1,1", "S1-D0-CLS0,2,1010", "S1-D0-CLS1,1,100",
                          "S1-D1-CLS0,1,10000"]),
    ("-a --per-core", ["S0-D0-C0,1,1", "S1-D0-C0,2,1010", "S1-D0-C0,1,100", "S1-D1-C7,1,10000"]),
    ("-C 3-4 --per-socket", ["S1,2,11000"])])
def test_sums_by_place(machine, stat, options, expected):
    """CPUs 1 and 3 are threads of one core. CPU 2 has that core's number in another cluster."""
    files = ["physical_package_id", "die_id", "cluster_id", "core_id"]
    for cpu, ids in enumerate([(0, -1, 0, 0), (1, 0, 0, 0), (1, 0, 1, 0), (1, 0, 0, 0),
                               (1, 1, 0, 7)]):
        machine.write(dict(zip(files, ids)), f"devices/system/cpu/cpu{cpu}/topology")
        machine.write({f"devices/system/cpu/cpu{cpu}/node{cpu % 2 * 12}": ""})
        machine.counter(RAW, 1, {cpu: (10 ** cpu, 400, 400)})
    machine.x86().online("0-4")
    lines = stat(*options.split(), "-x,", "-e", "r1").splitlines()
    assert [line.split(",,")[0] for line in lines] == expected


@pytest.mark.parametrize("option, heading, lines", [
    ("-A", "CPU                    counts", [
        "CPU0                        1      r1", "CPU1                        2      r1",
        "CPU0                        3      r2", "CPU1                        4      r2"]),
    ("--per-core", "core            cpus             counts", [
        "S0-D0-C0           1                  1      r1",
        "S0-D0-C0           1                  3      r2",
        "S0-D0-C1           1                  2      r1",
        "S0-D0-C1           1                  4      r2"])])
def test_tables_have_perfs_order_and_columns(machine, stat, option, heading, lines):
    machine.x86().counter(RAW, 1, {0: (1, 9, 9), 1: (2, 9, 9)})
    machine.counter(RAW, 2, {0: (3, 9, 9), 1: (4, 9, 9)})
    first, *others = stat("-a", option, "-I600000", "-e", "r1,r2").splitlines()
    assert first == f"#           time {heading} unit events"
    assert [line.split(maxsplit=1)[1] for line in others] == lines


def test_event_without_a_pmu_gets_its_reason(machine, stat):
    machine.counter(SOFTWARE, PAGE_FAULTS, {ANY_CPU: (7, 400, 400)})
    text = stat("-x,", "-e", "{cycles,faults}")
    assert "virtual machine has no PMU" in text
    assert "\n<not supported>,,cycles," in text and "\n7,,faults," in text


def test_user_space_is_counted_if_no_more_is_allowed(machine, stat):
    machine.counter(SOFTWARE, PAGE_FAULTS, {ANY_CPU: (7, 400, 400)}).env["FAKE_PARANOID"] = "2"
    assert "user space only" in stat("-e", "faults")
    assert json.loads(stat("-j", "-e", "faults"))["event"] == "faults:u"
    stat("-e", "faults:k", status=1)


def test_event_that_only_the_kernel_sees_is_not_zero_for_a_user(machine, stat, counts):
    machine.env["FAKE_PARANOID"] = "2"
    assert counts("-e", "cs,migrations") == [("<not supported>", 100)] * 2
    assert counts("-e", "cs:u") == [("0", 100)]
    assert re.search("<not supported> +context-switches", stat())


def test_pmus_for_the_same_cpus_are_not_added_up(machine, stat, counts):
    machine.arm(A78, "armv8_a", [0, 1], 9).arm(A78, "armv8_b", [0, 1], 8)
    for type, config in (HARDWARE, 0), (8, CPU_CYCLES), (9, CPU_CYCLES):
        machine.counter(type, config, {ANY_CPU: (1000, 400, 400)})
    assert counts("-e", "cycles,cpu_cycles,cpu/r11/") == [("1000", 100)] * 3
    assert "names the same CPUs as armv8_a" in stat("-e", "armv8_b/cpu_cycles/")


def test_pmu_that_claims_all_cpus_keeps_those_that_no_later_one_has(machine, counts):
    machine.arm(A53, "armv8_a", [0, 1], LITTLE).arm(A78, "armv8_b", [1], BIG)
    machine.counter(SOFTWARE, DUMMY, {0: (0, 400, 100), 1: (0, 400, 300)})
    machine.counter(LITTLE, CPU_CYCLES, {ANY_CPU: (4000, 400, 400), 0: (1000, 400, 100)})
    machine.counter(BIG, CPU_CYCLES, {ANY_CPU: (3000, 400, 300)})
    assert counts("-e", "cycles") == [("4000", 100)]


@pytest.mark.parametrize("target", [[], ["-a"]])
def test_time_on_cpus_without_a_pmu_lowers_the_share_and_is_not_made_up(machine, stat, counts,
                                                                        target):
    machine.arm(A53, cpus=[0]).counter(SOFTWARE, DUMMY, {0: (0, 400, 200), 1: (0, 400, 200)})
    machine.counter(HARDWARE, 0, {ANY_CPU: (1000, 400, 200), 0: (1000, 400, 400)})
    assert counts(*target, "-e", "cycles") == [("1000", 50)]
    assert "only partly counted: no PMU covers CPU 1," in stat(*target, "-e", "cycles")


def test_cluster_that_was_offline_at_the_start_is_not_scaled_for(machine, counts):
    machine.arm(A53, "armv8_a", [0], LITTLE).arm(A78, "armv8_b", [1], BIG)
    machine.online(0).write({"devices/system/cpu/present": "0-1"})
    machine.counter(SOFTWARE, DUMMY, {0: (0, 400, 40), 1: (0, 400, 360)})
    machine.counter(LITTLE, CPU_CYCLES, {ANY_CPU: (1000, 400, 40)})
    assert counts("-e", "armv8_a/cpu_cycles/") == [("1000", 100)]


def test_group_that_never_got_its_counters_says_so_once(machine, stat):
    machine.x86().counter(RAW, 1, {ANY_CPU: (0, 400, 0)})
    text = stat("-r2", "-e", "{r1,r1}")
    assert text.count("never got a counter") == 1 and "split a group" in text


def test_cache_events_follow_the_core_and_not_the_name_of_its_pmu(machine, stat, counts):
    """The A53's code for missed prefetches means something else on an A72."""
    prefetch_misses, l1d_cache_wr = 0x10200, 0x41
    machine.arm(A72, "armv8_cortex_a53").counter(CACHE, prefetch_misses, {ANY_CPU: (5, 9, 9)})
    machine.counter(8, l1d_cache_wr, {ANY_CPU: (7, 9, 9)})
    assert counts("-e", "L1-dcache-prefetch-misses,L1-dcache-stores") == [
        ("<not supported>", 100), ("7", 100)]
    assert "named after another core" in stat("-e", "L1-dcache-prefetch-misses")


def test_metrics_side_by_side(machine, stat):
    machine.x86().counter(HARDWARE, 0, {0: (100, 8, 8), 1: (100, 8, 4)})
    machine.counter(HARDWARE, 1, {0: (200, 8, 8), 1: (100, 8, 8)})
    heading, *lines = stat("-a", "-A", "-x,", "--metric-only", "-M", "ipc,cpi").splitlines()
    assert re.fullmatch("cpu,.*ipc,.*cpi,pcnt-running,", heading)
    assert lines == ["CPU0,2.00,0.50,100.00,", "CPU1,0.50,2.00,50.00,"]
