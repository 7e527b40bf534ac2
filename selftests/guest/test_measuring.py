# SPDX-License-Identifier: GPL-2.0-only
"""pmuctl stat and record on real PMUs: beside perf, on two clusters, and when things go wrong."""
import json
import re
from pathlib import Path

import pytest

import boards
from rig.targets import TARGETS

LOOP = Path(__file__).with_name("counted_loop.c")
BUSY_MODULE = Path(__file__).with_name("busy_module")
SPIN = "echo 1 >/sys/module/busy/parameters/spin"
NINE = ",".join(["instructions:u"] * 9)
PERIOD = 100000
ONLINE = "/sys/devices/system/cpu/cpu3/online"

SCRIPT = f"""
for tool in perf pmuctl; do
    section $tool
    $tool stat -x, -e cycles:u,instructions:u ./counted_loop 5000000
done
section multiplexed
pmuctl stat -x, -e {NINE} ./counted_loop 50000000
section passes
pmuctl stat --passes -x, -e {NINE} ./counted_loop 5000000
section passes-input
echo 5000000 | pmuctl stat --passes -x, -e {NINE} xargs ./counted_loop
section passes-differ
pmuctl stat --passes -x, -e {NINE} mkdir once || echo failed
section passes-unlike
pmuctl stat --passes -x, -e {NINE} sh -c 'test -e warm || ./counted_loop 50000000; : >warm'
section weak
pmuctl stat -x, -e '{{{NINE}}}:W' ./counted_loop 50000000
section oversized
pmuctl stat -e '{{{NINE}}}' touch ran || echo refused
test ! -e ran
section full
mkdir small
mount -t tmpfs -o size=64k none small
pmuctl record -c {PERIOD} -g -o small/data ./counted_loop 100000000 || echo failed
perf report -i small/data --stdio -q -n -g none --no-children --sort sym
section killed
pmuctl record -c {PERIOD} -o killed sh -c './counted_loop 5000000; sleep 1; kill -9 $PPID' || true
perf report -i killed --stdio -q -n --sort sym
section throttled
pmuctl record -c 500 -e cycles:u -o throttled ./counted_loop 1000000
pmuctl report -i throttled --json
section kernel
pmuctl record -c 20000 -g -e cycles:k -o kernel.data dd if=/dev/zero of=/dev/null count=3000
perf report -i kernel.data --stdio -q -n -g none --no-children --sort sym
section children
sleep 1000 &
pmuctl stat -p $$ true
kill $!
section closed-folder
echo 2 >/proc/sys/kernel/perf_event_paranoid
mkdir -m 700 closed
mkdir -m 777 closed/open
(cd closed/open; su nobody -s /bin/sh -c 'pmuctl record true; pmuctl record true; ls')
section module
insmod busy.ko
pmuctl record -c {PERIOD} -o module.data sh -c '{SPIN}'
"""

CLUSTERS = f"""
section sum
pmuctl stat -x, -e cycles:u,{boards.LITTLE}/cpu_cycles/u,{boards.BIG}/cpu_cycles/u \\
    ./counted_loop 5000000 0 2 3
section one
pmuctl stat -x, -e cycles:u ./counted_loop 5000000 0
section multiplexed
pmuctl stat -x, -e {",".join(["cycles:u"] * 9)} ./counted_loop 50000000 0 2
section passes
pmuctl stat --passes -x, -e {",".join(["cycles:u"] * 9)} ./counted_loop 5000000 0 2
section hotplug
echo 0 >{ONLINE}
pmuctl stat -x, -e {boards.LITTLE}/cpu_cycles/u,cycles:u taskset -c 0 \\
    sh -c './counted_loop 5000000; echo 1 >{ONLINE}; ./counted_loop 15000000 3'
for change in '0 1' '1 0 1' '0 1 0' 1; do
    section "hotplug-$change"
    echo ${{change%% *}} >{ONLINE}
    pmuctl stat -a -x, -e cycles sh -c "for state in $change; do echo \\$state >{ONLINE}; done"
done
section record
pmuctl record -c {PERIOD} -e cycles:u \\
    pmuctl stat -x, -o counted -e cycles:u ./counted_loop 5000000 0 2 3
pmuctl report --json --comms counted_loop
section recorded
tail -1 counted >&2
"""


@pytest.fixture(scope="module", params=["arm64", "godson2e"])
def session(request, module_vm, cross_compile):
    files = [cross_compile(request.param, LOOP), TARGETS[request.param].build_module(BUSY_MODULE)]
    return module_vm(request.param, SCRIPT, add=files, get=["kernel.data", "module.data"])


@pytest.fixture(scope="module")
def clusters(module_vm, cross_compile):
    return module_vm("arm64", CLUSTERS, add=[cross_compile("arm64", LOOP)], icount=0,
                     **boards.big_little(module_vm.folder))


def counts(section):
    return [int(line.split(",")[0]) for line in section.stderr.splitlines()]


def shares(section):
    return [float(line.split(",")[4]) for line in section.stderr.splitlines()]


def perf_samples(section):
    rows = re.findall(r"% +(\d+) +\[.\] (\S+)", section.stdout)
    return {name: int(count) for count, name in rows}


def test_a_user_records_twice_below_a_closed_folder(session):
    """The Godson2E's pmuctl is built on musl, whose realpath() does not mind such a folder."""
    assert session.section("closed-folder").stdout.split() == ["perf.data", "perf.data.old"]


def test_earlier_children_are_named_whether_or_not_the_kernel_lists_them(session):
    assert "already had are left out" in session.section("children").stderr


def test_counts_agree_with_perf(session):
    """perf adds to the environment, which the C library reads."""
    assert counts(session.section("pmuctl")) == pytest.approx(counts(session.section("perf")),
                                                              abs=3000)


@pytest.mark.parametrize("name", ["multiplexed", "weak"])
def test_multiplexed_counts_are_scaled_and_say_so(session, name):
    exact = counts(session.section("pmuctl"))[1]
    assert counts(session.section(name)) == pytest.approx([10 * exact] * 9, rel=0.05)
    assert max(shares(session.section(name))) < 100


def test_passes_are_exact(session):
    exact = counts(session.section("pmuctl"))[1]
    assert counts(session.section("passes")) == pytest.approx([exact] * 9, abs=50)
    assert shares(session.section("passes")) == [100] * 9


def test_every_pass_reads_the_input(session):
    first, *others = counts(session.section("passes-input"))
    assert first > counts(session.section("pmuctl"))[1]
    assert others == pytest.approx([first] * 8, rel=0.001)


def test_pass_that_ends_differently_is_an_error_and_has_no_counts(session):
    result = session.section("passes-differ")
    assert result.stdout == "failed\n" and "exited with 1, but in its first run" in result.stderr
    assert result.stderr.splitlines()[-1].startswith("<not counted>")


def test_passes_that_did_unlike_work_get_a_warning(session):
    assert "counts do not belong together" in session.section("passes-unlike").stderr
    assert "warning" not in session.section("passes").stderr


def test_oversized_group_is_refused_with_the_cure(session):
    result = session.section("oversized")
    assert result.stdout == "refused\n" and "split the group" in result.stderr


def test_perf_reads_what_a_full_disk_took(session):
    result = session.section("full")
    assert "No space left" in result.stderr and "failed" in result.stdout
    assert perf_samples(result)["loop"] > 300


def test_sigkill_loses_nothing_older_than_a_second(session):
    cycles = counts(session.section("pmuctl"))[0]
    assert perf_samples(session.section("killed"))["loop"] == pytest.approx(cycles / PERIOD, abs=2)


def test_dropped_samples_are_reported_and_kept(session):
    result = session.section("throttled")
    dropped = json.loads(result.stdout)["dropped"]
    assert dropped > 0 and f"dropped {dropped} samples; sample less often" in result.stderr


def test_host_names_the_boards_kernel_functions(session, module_vm, pmuctl):
    report = pmuctl("report", "--json", "--sort", "symbol", "-i", module_vm.folder / "kernel.data")
    ours = {row["symbol"]: row["samples"] for row in json.loads(report.stdout)["events"][0]["rows"]}
    theirs = perf_samples(session.section("kernel"))
    # A few samples slip into the stripped dd, whose nameless code each tool shows in its own way.
    named = [{name: count for name, count in samples.items() if not name.startswith("0x")}
             for samples in (ours, theirs)]
    assert "vfs_read" in ours and named[0] == named[1]
    assert sum(ours.values()) == sum(theirs.values())


def check_module_is_named(pmuctl, path):
    report = pmuctl("report", "--json", "--sort", "dso,symbol", "-i", path)
    hottest = json.loads(report.stdout)["events"][0]["rows"][0]
    assert (hottest["dso"], hottest["symbol"]) == ("[busy]", "spin_in_module")


def test_module_functions_are_named(session, module_vm, pmuctl):
    check_module_is_named(pmuctl, module_vm.folder / "module.data")


def test_timer_mode_is_reported_and_kept(vm, cross_compile):
    result = vm("godson2e", "pmuctl record ./counted_loop 5000000; pmuctl report --json",
                add=[cross_compile("godson2e", LOOP)], module_args=["force_timer=1"])
    assert "godson2e is in timer mode" in result.stderr and json.loads(result.stdout)["timer_mode"]


def test_clusters_add_up_unscaled(clusters):
    (one,), (total, little, big) = counts(clusters.section("one")), counts(clusters.section("sum"))
    assert total == little + big
    assert [little, big] == pytest.approx([one, 2 * one], rel=0.02)
    assert shares(clusters.section("sum")) == [100] * 3


def test_clusters_multiplexed_and_in_passes(clusters):
    (one,) = counts(clusters.section("one"))
    assert counts(clusters.section("multiplexed")) == pytest.approx([20 * one] * 9, rel=0.05)
    assert counts(clusters.section("passes")) == pytest.approx([2 * one] * 9, rel=0.02)
    assert shares(clusters.section("passes")) == [100] * 9


def test_task_is_counted_on_a_cpu_that_comes_online(clusters):
    (one,) = counts(clusters.section("one"))
    assert counts(clusters.section("hotplug")) == pytest.approx([one, 4 * one], rel=0.1)


@pytest.mark.parametrize("change, missed", [("0 1", True), ("1 0 1", True), ("0 1 0", True),
                                            ("1", False)])
def test_whole_machine_says_which_cpu_it_missed(clusters, change, missed):
    """The CPU's state at the start, and those that it takes during the run."""
    text = clusters.section(f"hotplug-{change}").stderr
    assert ("CPU 3 came online" in text) == missed
    assert (float(text.splitlines()[-1].split(",")[4]) < 100) == missed


def test_clusters_are_recorded_as_one_event(clusters):
    """Beside a count of the same run, as QEMU charges each CPU with the recorder's work too."""
    (event,) = json.loads(clusters.section("record").stdout)["events"]
    assert event["period"] == pytest.approx(counts(clusters.section("recorded"))[0], rel=0.03)


def test_module_that_is_loaded_while_recording(vm, pmuctl):
    result = vm("arm64", f"""
        pmuctl record -c {PERIOD} sh -c 'insmod busy.ko; {SPIN}'
        perf script --show-mmap-events | grep MMAP""",
                add=[TARGETS["arm64"].build_module(BUSY_MODULE)], get=["perf.data"])
    assert "[busy]" in result.stdout
    check_module_is_named(pmuctl, vm.folder / "perf.data")
