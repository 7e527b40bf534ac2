# SPDX-License-Identifier: GPL-2.0-only
"""What pmuctl list promises is what the drivers take."""
import json

import pytest

SCRIPT = """
section list; pmuctl list --json --all hw cache pmu
section all; pmuctl stat -x, -e "$(pmuctl list --raw-dump hw cache pmu | tr ' ' ,)" true
section perf; perf stat -x, -e "$(pmuctl list --json --all hw cache |
    sed -n 's/{"EventName": "\\([^"]*\\).*/\\1/p' | xargs | tr ' ' ,)" true
section metric; pmuctl stat -x, -M ipc true
"""


def counts(result):
    rows = [line.split(",") for line in result.stderr.splitlines() if line.count(",") > 3]
    return {row[2]: row[0] for row in rows}


@pytest.mark.parametrize("target, cpu, table", [
    ("arm64", "cortex-a53", "cortex-a53"), ("arm64", "max", "armv8"),
    ("arm64-mainline", "neoverse-n1", "neoverse-n1"), ("godson2e", None, "godson2e")])
def test_listed_events_open(vm, target, cpu, table):
    result = vm(target, SCRIPT, cpu=cpu)
    entries = json.loads(result.section("list").stdout)
    assert {entry["Table"] for entry in entries if "Table" in entry} == {table}

    supported = {entry["EventName"] for entry in entries if entry["Supported"]}
    ours, perfs = counts(result.section("all")), counts(result.section("perf"))
    assert {"cycles", "instructions"} <= supported & perfs.keys()
    assert ours.keys() == supported and "<not supported>" not in ours.values()
    assert supported & perfs.keys() == {
        name for name, count in perfs.items() if count != "<not supported>"}

    # Under -icount an instruction takes one cycle.
    line, = [line for line in result.section("metric").stderr.splitlines() if "ipc" in line]
    assert float(line.split(",")[-2]) == pytest.approx(1, abs=0.1)
