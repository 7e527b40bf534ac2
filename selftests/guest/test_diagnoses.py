# SPDX-License-Identifier: GPL-2.0-only
"""Every diagnosis of pmuctl doctor, provoked in a guest; stat and record must say the same.

Guests with several CPUs ask for -icount, or doctor's trials would race the host's scheduler.
"""
import re

import pytest

import boards
from rig.host import run

ASK_ALL = """
section doctor; pmuctl doctor || echo "status $?"
section stat; pmuctl stat -e inst_retired true || true
section record; pmuctl record -e cycles true || true
"""


def changed_board(folder, *changes):
    board = boards.missing_interrupt(folder)
    for option, *words in changes:
        run("fdtput", option, board["dtb"], *words)
    return board


def assert_all_say(result, *phrases):
    assert "status 1" in result.section("doctor").stdout
    for text in (result.section("doctor").stdout, result.section("stat").stderr,
                 result.section("record").stderr):
        assert all(phrase in text for phrase in phrases), text


def test_virtual_machine_without_a_pmu(vm):
    result = vm("arm64-mainline", ASK_ALL, driver="none", cpu="cortex-a57,pmu=off")
    assert_all_say(result, "this virtual machine has no PMU", "pmu=on")


def test_board_without_a_pmu_node(vm):
    board = changed_board(vm.folder, ["-r", "/pmu"], ["-ts", "/", "compatible", "acme,board"])
    result = vm("arm64-mainline", ASK_ALL, driver="none", **board)
    assert_all_say(result, "no PMU node", "arm,armv8-pmuv3")


def test_mainline_rejects_a_faulty_node(vm):
    board = changed_board(vm.folder, ["-ti", "/pmu", "interrupts", "0", "100", "4"],
                          ["-ti", "/pmu", "interrupt-affinity", "9999"])
    assert_all_say(vm("arm64-mainline", ASK_ALL, driver="none", **board), "has not taken the PMU")


def test_driver_unbuilt_unloaded_and_unsigned(vm):
    result = vm("arm64", ASK_ALL + """
        mkdir -p /lib/modules/$(uname -r)/updates
        cp /lib/modules/pmuctl_pmu.ko /lib/modules/$(uname -r)/updates
        section unloaded; pmuctl doctor || true
        echo 1 >/sys/module/module/parameters/sig_enforce
        section unsigned; pmuctl doctor || true
        insmod /lib/modules/pmuctl_pmu.ko || echo refused""", no_load=True)
    assert_all_say(result, "initcall_blacklist", "nor installed", "make modules")
    assert "modprobe pmuctl_pmu" in result.section("unloaded").stdout
    for phrase in ("is unsigned", "sign-file", "refused"):
        assert phrase in result.section("unsigned").stdout


def test_missing_interrupt_under_mainline(vm):
    result = vm("arm64-mainline", ASK_ALL, **boards.missing_interrupt(vm.folder))
    assert re.search(r"ok +counting", result.section("doctor").stdout)
    for text in (result.section("doctor").stdout, result.section("record").stderr):
        assert "no overflow interrupt" in text and "device tree" in text


def test_silent_interrupt_under_mainline(vm):
    board = boards.miswired_interrupt(vm.folder, cpus=2)
    text = vm("arm64-mainline", "pmuctl doctor", status=1, icount=1, **board).stdout
    assert "is silent on CPU 0-1" in text and "device tree" in text


@pytest.mark.parametrize("board", [boards.missing_interrupt, boards.miswired_interrupt])
def test_our_driver_falls_back_on_its_timer(vm, board):
    result = vm("arm64", "pmuctl doctor; ! pmuctl record -e inst_retired true",
                **board(vm.folder))
    assert re.search(r"limited +overflows +the driver polls with a timer: \w", result.stdout)
    assert "device tree" in result.stdout and re.search(r"ok +sampling", result.stdout)
    assert re.search(r"refused it: .*cycles", result.stderr)


def test_pmu_nodes_that_all_name_every_cpu(vm):
    """As on the Snapdragon 8 Gen 2. The kernel's driver registers a PMU for each."""
    nodes = [change for core in ("x3", "a715", "a510") for change in (
        ["-c", f"/pmu-{core}"], ["-ts", f"/pmu-{core}", "compatible", f"arm,cortex-{core}-pmu"],
        ["-tu", f"/pmu-{core}", "interrupts", "1", "7", "4"])]
    result = vm("arm64-mainline", """
        for tool in pmuctl perf; do $tool stat -x, -e instructions:u seq 9999 >/dev/null; done
        pmuctl doctor""", **changed_board(vm.folder, ["-r", "/pmu"], *nodes))
    ours, perfs = (int(line.split(",")[0]) for line in result.stderr.splitlines())
    assert ours == pytest.approx(perfs, rel=0.01)
    assert result.stdout.count("ppi-partitions") == 2 and re.search("ok +sampling", result.stdout)


def test_each_cluster_is_tried(vm):
    text = vm("arm64", "pmuctl doctor", icount=1, **boards.big_little(vm.folder)).stdout
    assert re.findall(r"ok +sampling +cycles of (\w+), tried on 2 CPUs", text) == [
        boards.LITTLE, boards.BIG]


@pytest.fixture(scope="module")
def limits(module_vm):
    return module_vm("arm64", """
        chmod 777 .
        user() { su nobody -s /bin/sh -c "$*" 2>&1 || echo "status $?"; }
        set_kernel() { echo $2 >/proc/sys/kernel/$1; }
        section healthy; pmuctl doctor
        section group; pmuctl stat -e '{r8,r8,r8,r8,r8,r8,r8,r8}' true 2>&1 || true
        section taken; pmuctl stat -a -e cycles:De pmuctl doctor 2>&1 || true
        section starved
        pmuctl stat -a -e r8:D,r8:D pmuctl stat -e '{cycles,r8,r8,r8,r8,r8}' true 2>&1
        section filter
        pmuctl stat -x, -e sched:sched_process_exec --filter 'filename ~ "*/pmuctl"' \\
            -e sched:sched_process_exec sh -c 'pmuctl -h; /bin/busybox; pmuctl -h' 2>&1 >/dev/null
        section bad-filter; pmuctl stat -e sched:sched_switch --filter x==1 true 2>&1 || true
        mkdir /sys/fs/cgroup/a /sys/fs/cgroup/b
        section bare-cgroup; pmuctl stat -e cycles -G a true 2>&1 || true
        echo +pids >/sys/fs/cgroup/cgroup.subtree_control
        section each-cgroup
        pmuctl stat -x, -e sched:sched_process_exec -M ipc --for-each-cgroup 'b,^[ab]$' sh -c '
            echo $$ >/sys/fs/cgroup/a/cgroup.procs; /bin/busybox
            echo $$ >/sys/fs/cgroup/b/cgroup.procs; /bin/busybox; /bin/busybox; :' 2>&1 >/dev/null
        section no-such-cgroups
        for names in '^c' '*(' ,; do pmuctl stat --for-each-cgroup $names true 2>&1 || true; done
        section cgroups
        pmuctl stat -x, -e sched:sched_process_exec -G a -e sched:sched_process_exec -G b sh -c '
            echo $$ >/sys/fs/cgroup/a/cgroup.procs; /bin/busybox
            echo $$ >/sys/fs/cgroup/b/cgroup.procs; /bin/busybox; /bin/busybox; :' 2>&1 >/dev/null
        section no-cgroup; pmuctl stat -G c true 2>&1 || true
        set_kernel perf_event_paranoid 3
        section 3-list; user pmuctl list hw
        section 3; user pmuctl doctor
        section 3-stat; user pmuctl stat -e cycles true
        set_kernel perf_event_paranoid 2
        section 2; user pmuctl doctor
        section 2-stat; user pmuctl stat true
        cp $(which pmuctl) setuid; chmod 4755 setuid
        section set-user-id; user pmuctl stat -e cycles ./setuid --version
        section 2-kernel; user pmuctl stat -e cycles:k true
        section 2-cpus; user pmuctl stat -a -e cycles true
        section foreign; user pmuctl stat -p 1 -e cycles true
        section tracepoint; user pmuctl stat -e sched:sched_switch true
        mount -o remount,mode=750,gid=$(id -g nobody) /sys/kernel/tracing
        section let-in; user pmuctl stat -x, -e sched:sched_switch true
        set_kernel perf_event_mlock_kb 16
        section memlock; user 'ulimit -l 0; pmuctl doctor'
        section memlock-record; user 'ulimit -l 0; pmuctl record -m 256 true'
        set_kernel kptr_restrict 2
        section kptr; pmuctl doctor
        section kptr-record; pmuctl record true 2>&1
        umount /sys/kernel/debug/tracing /sys/kernel/debug /sys/kernel/tracing || true
        section unmounted; pmuctl doctor; pmuctl stat -e sched:sched_switch true 2>&1""")


def test_healthy_machine(limits):
    lines = limits.section("healthy").stdout.splitlines()
    assert all(line.startswith("ok") for line in lines)
    for phrase in ("pmuctl's driver, 7 counters", "noticed by interrupt", "sampling"):
        assert any(phrase in line for line in lines)


@pytest.mark.parametrize("section, phrases", [
    ("3", ["forbids all measuring", "perf_event_paranoid=2", "status 1"]),
    ("3-list", ["cycles", "none of this can be measured", "perf_event_paranoid is 3"]),
    ("2-stat", ["<not supported>      context-switches", "page-faults:u"]),
    ("set-user-id", ["'./setuid' is set-user-ID", "%)"]),
    ("starved", ["'cycles' was not counted: it never got a counter", "other profilers"]),
    ("bad-filter", ["refuses the filter 'x==1'", "sched_switch/format"]),
    ("bare-cgroup", ["cgroup.subtree_control"]),
    ("no-cgroup", ["cannot open the cgroup /sys/fs/cgroup/c"]),
    ("3-stat", ["perf_event_paranoid is 3", "perf_event_paranoid=2", "status 1"]),
    ("2", ["forbids measuring the kernel", "forbids measuring whole CPUs", "ok       sampling",
           "hides the kernel's addresses", "may not read /sys/kernel/tracing"]),
    ("2-kernel", ["perf_event_paranoid=1", "status 1"]),
    ("2-cpus", ["perf_event_paranoid=0", "status 1"]),
    ("foreign", ["process 1 is not this user's"]),
    ("tracepoint", ["may not read /sys/kernel/tracing"]),
    ("let-in", [",sched:sched_switch"]),
    ("taken", ["stands still on CPU 0"]),
    ("group", ["'r8': the driver refused it: the group"]),
    ("memlock", ["perf_event_mlock_kb is 16", "ulimit -l"]),
    ("memlock-record", ["perf_event_mlock_kb is 16", "status 1"]),
    ("kptr", ["kptr_restrict is 2", "kptr_restrict=1"]),
    ("kptr-record", ["kptr_restrict is 2"]),
    ("unmounted", ["mount -t tracefs", "mounted tracefs"])])
def test_limits(limits, section, phrases):
    text = limits.section(section).stdout
    assert all(phrase in text for phrase in phrases), text


def test_filter_and_cgroups_narrow_the_events_before_them(limits):
    def lines(section):
        return [line.split(",") for line in limits.section(section).stdout.splitlines()]

    narrowed, whole = (int(line[0]) for line in lines("filter"))
    assert narrowed == 2 < whole
    assert [(line[3], line[0]) for line in lines("cgroups")] == [("a", "1"), ("b", "2")]


def test_each_cgroup_gets_every_event_and_metric(limits):
    lines = [line.split(",") for line in limits.section("each-cgroup").stdout.splitlines()]
    assert [(line[3], line[0]) for line in lines if "exec" in line[2]] == [("b", "2"), ("a", "1")]
    assert [(line[3], line[6]) for line in lines if "ipc" in line[7]] == [("b", "1.00"),
                                                                          ("a", "1.00")]
    refusals = limits.section("no-such-cgroups").stdout
    for cause in "matches '^c'", "'*(' is no regular expression", "',' names no cgroup":
        assert cause in refusals


def test_godson2e(vm):
    result = vm("godson2e", """
        section unloaded; pmuctl doctor || true
        insmod /lib/modules/pmuctl_pmu.ko
        section loaded; pmuctl doctor; pmuctl list pmu
        pmuctl record -e cycles -c 100 true 2>&1 || true""", no_load=True)
    assert "no PMU driver for the Loongson 2E" in result.section("unloaded").stdout
    text = result.section("loaded").stdout
    assert re.search(r"ok +sampling +cycles of godson2e", text)
    assert text.count("[counter ") == 32 and re.search("refused it: .*500", text)


def test_godson2e_without_the_patch(vm):
    text = vm("godson2e", "pmuctl doctor", kernel="unpatched").stdout
    assert "polls with a timer" in text and "IP6 patch" in text
    assert re.search(r"ok +sampling", text)
