# SPDX-License-Identifier: GPL-2.0-only
"""branch.h on the other CPUs, shares of real samples, and a kernel that counts its branches."""
import json
import re
import shutil

import pytest

from rig.host import ROOT

PROGRAMS = ROOT / "selftests/cli/branches"
FLAGS = [f"-I{ROOT}/include", "-g", "-pthread"]
ANNOTATED = "-DPMU_PROFILE_ANNOTATED_BRANCHES"
TRACING = "/sys/kernel/tracing"


def sites(result, section):
    return json.loads(result.section(section).stdout)["sites"]


@pytest.mark.parametrize("target, options", [("arm64", {"smp": 2}), ("godson2e", {})])
def test_counts_are_exact(vm, cross_compile, target, options):
    program = cross_compile(target, PROGRAMS / "outcomes.c", *FLAGS, "-DMANY=200000",
                            "-DPMU_PROFILE_ALL_BRANCHES")
    rounds = {"threads": 1_600_000, "fork": 1_000_010, "kill": 1000, "_exit": 1000}
    result = vm(target, "".join(f"""
        section run-{scene}; pmuctl branches record -- env -i ./outcomes {scene} || true
        section {scene}; pmuctl branches report --json
    """ for scene in [*rounds, "signals", "verdicts"]), add=[program], **options)

    rounds["signals"] = int(result.section("run-signals").stdout)
    for scene, count in rounds.items():
        assert [(site["correct"], site["incorrect"]) for site in sites(result, scene)
                if site["function"] == "work"] == [(count // 10, count // 10 * 9)], scene
    known = {site["condition"]: site for site in sites(result, "verdicts")}
    assert known["value < ten"]["incorrect"] == 1981
    assert known["sizeof(long) > 1"]["constant"] == 1000
    assert (known["i == 500"]["true"], known["i == 500"]["false"]) == (1, 999)


def test_shares_of_samples(vm, cross_compile, tmp_path):
    for name, flags in ("counted", [ANNOTATED]), ("usual", []):
        program = cross_compile("arm64", PROGRAMS / "costly.c", *FLAGS, *flags)
        shutil.copy(program, tmp_path / name)
    result = vm("arm64", """
        pmuctl branches record -- ./counted
        pmuctl record -e instructions:u,cycles:u -c 50000 -- ./usual
        section wrong; pmuctl branches report --json --perf perf.data
        section samples; pmuctl branches report --json --perf perf.data --sort samples
        section text; pmuctl branches report --perf perf.data
        section no-profile; pmuctl branches record --kernel -- touch ran || test ! -e ran
    """, add=[tmp_path / "counted", tmp_path / "usual"])

    assert [site["function"] for site in sites(result, "wrong")] == ["cheap", "costly"]
    costly, cheap = sites(result, "samples")
    assert costly["function"] == "costly" and 95 < costly["line_share"] <= 100
    assert costly["line_share"] <= costly["function_share"] and cheap["function_share"] < 2
    assert "shares of the samples of cycles" in result.section("text").stdout
    assert "CONFIG_PROFILE_ANNOTATED_BRANCHES" in result.section("no-profile").stderr


@pytest.fixture(scope="module")
def kernel(module_vm):
    return module_vm("arm64-builtin", f"""
        for count in 1000 3000; do
            pmuctl branches record --kernel -o $count -- \\
                dd if=/dev/zero of=/dev/null bs=1 count=$count
            section $count; pmuctl branches report --json $count
        done
        section table; cat {TRACING}/trace_stat/branch_annotated | tee table
        section from-table; pmuctl branches report --json table
        section trace; pmuctl branches record --trace -- dd if=/dev/zero of=/dev/null count=9
        section after; cat {TRACING}/current_tracer {TRACING}/tracing_on
        echo mine >{TRACING}/trace_marker
        section busy; pmuctl branches record --trace -- touch ran || test ! -e ran
        cat {TRACING}/trace
        section nobody
        su nobody -s /bin/sh -c 'pmuctl branches record --kernel -o /dev/null true' || echo refused
    """, kernel="branches")


def test_the_kernel_counts_only_the_commands_time(kernel):
    for count in 1000, 3000:
        runs = [site["correct"] + site["incorrect"] + site["constant"]
                for site in sites(kernel, str(count)) if site["function"] == "read_zero"]
        assert runs and max(runs) == count


def test_reading_the_kernels_table_is_not_counted(kernel):
    found = [site for site in sites(kernel, "1000") if site["file"] in ("vsprintf.c", "rbtree.c")]
    assert found and max(site["correct"] + site["incorrect"] for site in found) < 1000


def test_the_kernels_own_table_is_read_whole(kernel):
    rows = [line.split() for line in kernel.section("table").stdout.splitlines()[2:]]
    found = sites(kernel, "from-table")
    assert len(found) == len({tuple(row[3:]) for row in rows}) > 1000
    assert sum(site["incorrect"] for site in found) == sum(int(row[1]) for row in rows)


def test_the_branch_tracer(kernel):
    events = [re.fullmatch(r" *\d+ \[\d+\] +([\d.]+)  (right|WRONG)  (\S+):(\d+)  (\w+)", line)
              for line in kernel.section("trace").stdout.splitlines()]
    assert len(events) > 1000 and all(events)
    times = [float(event[1]) for event in events]
    assert times == sorted(times) and {event[2] for event in events} == {"right", "WRONG"}
    assert {(event[3], int(event[4])) for event in events} \
        <= {(site["file"], site["line"]) for site in sites(kernel, "from-table")}
    assert kernel.section("after").stdout.split() == ["nop", "1"]


def test_another_users_trace_is_kept(kernel):
    assert "tracing is in use" in kernel.section("busy").stderr
    assert "mine" in kernel.section("busy").stdout


def test_the_kernels_profile_needs_root(kernel):
    assert "refused" in kernel.section("nobody").stdout
    assert "run as root" in kernel.section("nobody").stderr
