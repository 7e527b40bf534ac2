# SPDX-License-Identifier: GPL-2.0-only
"""The options of perf stat and perf list, as public scripts, tools and tutorials combine them.

Commands, process ids and long times are replaced, and so are events and metrics of other CPUs. The
machine is a made-up Neoverse V2 on which every hardware event counts.
"""
import os
import re
import shlex

import pytest

from fake_machine import ANY_CPU, CACHE, HARDWARE, RAW, TRACEPOINT, V2, Counters
from measuring import needs_privilege

pytestmark = needs_privilege
ARM_TYPE = 8

STAT = r"""
-- true
-r 20 -o out true
-B -e cache-references,cache-misses,cycles,instructions,faults,migrations true
--event=cycles,instructions,page-faults,context-switches,task-clock --repeat=3 true
-d -d -o out true
--repeat=5 --table --detailed true
--per-thread -e cycles -x, -o out -p PID -- true
--event cache-misses,cache-references true
--topdown true
--event=r0x11 true
--bpf-counters -e task-clock true
-a -e page-faults,cache-misses --repeat 5 true
-a -I 10000 -e sched:sched_switch true
-A -a -e armv8_pmuv3_0/cpu_cycles/ true
-a -C 0 -e cycles,instructions true
-a sleep 0
-a --per-node -e cycles sleep 0
-a --per-cluster -e cycles sleep 0
-I 1000 --summary -e cycles true
-r 11 -x, -e task-clock,cycles,instructions,branches,branch-misses,cache-misses true
-r5 -e cycles -e instructions -e L1-dcache-loads -e L1-dcache-load-misses true
-x, -e instructions:u -- true
-x , -e cycles -C 0 -- sleep 0
-d -p PID -I 500 true
-e cpu/instructions/u,cpu/cycles/u -x, -o out -- true
-x : -e instructions:u true
-x ';' -e task-clock,context-switches,cpu-migrations,cycles true
-I 5000 -vvv -e cycles true
-I 1000 -D 1 -e cycles,instructions --append --log-fd=1 -x ' ' sleep 0.01
-I 1000 -e cycles,instructions -a sleep 0
-M ipc -D 1 sleep 0.01
-M TopdownL1 true
-a -M CPI --metric-only --per-socket true
-M ipc -a -A --metric-only -j -I 1000 true
-M TopDownL1 --metric-only -- true
--control fifo:orders,acks -D -1 -x, -e cycles -o out -- true
--control fifo:orders,acks -D -1 --no-inherit true
--control fd:0 -- true
--null --repeat 10 -- true
--null -r 5 --log-fd 1 true
--null --repeat 3 --pre "rm -f stamp" true
--null --table --repeat 10 true
--no-big-num -I 100 -x , -e cycles -p PID true
--no-big-num --field-separator '\t' --event cycles --output out true
--no-inherit --no-big-num -x, -e cycles -o out -- true
--no-scale --post 'echo done' -e cycles true
"""

LIST = """
--details
--details cache
--json
--long-desc
--raw-dump metrics
--raw-dump pmu
--raw TopdownL1
"""


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = Counters(tmp_path_factory.mktemp("sys")).online(0).arm(V2, cpus=[0]).tracefs()
    machine.pmu("armv8_pmuv3_0", {"caps/slots": "0x8"})
    events = [(TRACEPOINT, 300), (CACHE, 0), (CACHE, 0x10000), (RAW, 0x11),
              *((HARDWARE, config) for config in range(10)),
              *((ARM_TYPE, config) for config in range(0x40))]
    for type, config in events:
        machine.counter(type, config, {ANY_CPU: (1000, 9, 9), 0: (1000, 9, 9)})
    return machine


@pytest.mark.parametrize("line", STAT.strip().splitlines())
def test_stat(pmuctl, machine, tmp_path, line):
    for name in "orders", "acks":
        os.mkfifo(tmp_path / name)
    words = shlex.split(line.replace("PID", str(os.getpid())))
    result = pmuctl("stat", *words, env=machine.env, input="")
    text = (tmp_path / "out").read_text() if "out" in words else result.stderr + result.stdout
    assert re.search(r"seconds time elapsed|\b1000\b|100\.00", text)


@pytest.mark.parametrize("line", LIST.strip().splitlines())
def test_list(pmuctl, machine, line):
    result = pmuctl("list", *line.split(), env=machine.env)
    assert re.search("l1d_cache|retiring|L1-dcache", result.stdout) and not result.stderr
