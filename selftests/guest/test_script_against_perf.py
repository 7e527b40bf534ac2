# SPDX-License-Identifier: GPL-2.0-only
"""script beside perf script in the arm64 guest, on what the host cannot record."""
import re

import pytest

from rig import workload
from rig.targets import TARGETS


@pytest.fixture(scope="module")
def guest(module_vm):
    program, text = workload.bzip2(TARGETS["arm64"]), workload.text()
    return module_vm("arm64", f"""
        record="perf record -q -N --no-bpf-event"
        $record -o stacks.data -g -e cycles:u -c 100000 ./{program.name} -k {text.name}
        $record -o trace.data -e 'sched:sched_process_*' -e raw_syscalls:sys_exit -e kmem:kfree \\
            sh -c 'ls >/dev/null; true'
        for tool in perf pmuctl; do
            section $tool-stacks
            $tool script -i stacks.data --no-inline -F ip,sym
            section $tool-trace
            $tool script -i trace.data -F comm,tid,cpu,time,event,trace
        done
    """, add=[program, text])


def test_stacks_have_the_callers_of_leaf_functions(guest):
    def stacks(tool):
        return [re.findall(r"^\t *([0-9a-f]+) (.*)", sample, re.MULTILINE)
                for sample in guest.section(f"{tool}-stacks").stdout.split("\n\n")]

    def in_leaf(stack):
        return stack and stack[0][1] == "mainGtU"

    ours, theirs = stacks("pmuctl"), stacks("perf")
    assert len(ours) == len(theirs)
    leaves = [(mine, other) for mine, other in zip(ours, theirs) if in_leaf(mine)]
    assert len(leaves) > 20
    for mine, other in leaves:
        assert [name for _, name in mine[:3]] == ["mainGtU", "mainSort", "BZ2_blockSort"]
        addresses = [int(address, 16) for address, _ in mine]
        addresses[1] -= 1  # perf shows this one caller inside its call, the others after theirs
        assert addresses == [int(address, 16) for address, _ in other]


def test_tracepoints_read_as_in_perf(guest):
    ours = guest.section("pmuctl-trace").stdout.splitlines()
    theirs = guest.section("perf-trace").stdout.splitlines()
    assert any("sched_process_exec: filename=" in line for line in ours)
    assert ours == theirs
