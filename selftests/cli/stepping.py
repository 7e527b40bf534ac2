# SPDX-License-Identifier: GPL-2.0-only
"""A recording with a DWARF sample at each instruction of one call in an x86-64 program.

A timer reaches prologues, stubs and signal trampolines once in many runs; single steps always do.
"""
import ctypes
import itertools
import os
import platform
import re
import signal
import subprocess
from pathlib import Path

import pytest

import perf_file as pf
from elf_files import Scene, build_id, run

AT_ENTRY, STEPS_MAX = 9, 8000
TRACEME, CONT, SINGLESTEP, GETREGS, SETREGS = 0, 7, 9, 12, 13
# Places in user_regs_struct, in perf's order: ax bx cx dx si di bp sp ip, then r8 to r15.
SAMPLED, SP, IP = [10, 5, 11, 12, 13, 14, 4, 19, 16, 9, 8, 7, 6, 3, 2, 1, 0], 19, 16
ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]


def resume(pid, how, registers):
    """Runs to the next trap, and passes on the program's own signals."""
    pending = 0
    while pending != signal.SIGTRAP:
        ptrace(how, pid, 0, pending)
        status = os.waitpid(pid, 0)[1]
        assert os.WIFSTOPPED(status)
        pending = os.WSTOPSIG(status)
    ptrace(GETREGS, pid, 0, registers)


def address_of(function, program, pid):
    headers = run("readelf", "-hsW", program)
    entry = int(re.search(r"Entry point address: +(\w+)", headers)[1], 16)
    linked = int(re.search(rf": (\w+) .* {function}\n", headers)[1], 16)
    words = memoryview(Path(f"/proc/{pid}/auxv").read_bytes()).cast("Q")
    return dict(zip(words[::2], words[1::2]))[AT_ENTRY] - entry + linked


def states(pid, start):
    """The registers and the whole stack at each instruction, until the call of `start` returns."""
    registers = (ctypes.c_ulong * 27)()
    ptrace(GETREGS, pid, 0, registers)
    top = registers[SP] + 64  # perf never reads a stack's last word
    with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
        first = os.pread(memory.fileno(), 1, start)
        os.pwrite(memory.fileno(), b"\xcc", start)
        resume(pid, CONT, registers)
        os.pwrite(memory.fileno(), first, start)
        registers[IP], outermost = start, registers[SP]
        ptrace(SETREGS, pid, 0, registers)
        while registers[SP] <= outermost:
            yield registers[:], os.pread(memory.fileno(), top - registers[SP], registers[SP])
            resume(pid, SINGLESTEP, registers)


def step_through(function, program, *arguments):
    if platform.machine() != "x86_64":
        pytest.skip("the steps are those of x86-64")
    scene = Scene(pf.Event(sample_type=pf.USUAL | pf.CALLCHAIN | pf.REGS_USER | pf.STACK_USER,
                           registers=0xff01ff))
    scene.arch = "x86_64"
    with subprocess.Popen([program, *arguments], env={"PYTHONHASHSEED": "0", "LC_ALL": "C"},
                          preexec_fn=lambda: ptrace(TRACEME, 0, 0, 0)) as child:
        try:
            if not os.WIFSTOPPED(os.waitpid(child.pid, 0)[1]):
                pytest.skip("this user may not trace a child")
            start = address_of(function, program, child.pid)
            steps = list(itertools.islice(states(child.pid, start), STEPS_MAX))
            maps = Path(f"/proc/{child.pid}/maps").read_text()
        finally:
            child.kill()
    # perf unwinds only with the mappings of data too.
    for start, end, mode, offset, path in re.findall(
            r"(\w+)-(\w+) (r...) (\w+) \S+ \d+ +(/.+|\[vdso.)", maps):
        scene.map(path, int(start, 16), int(end, 16) - int(start, 16), int(offset, 16),
                  build_id(path) if path[0] == "/" else "", data="x" not in mode)
    for time, (registers, stack) in enumerate(steps, 1):
        scene.add(scene.sample(registers[IP], time, stack=stack,
                               registers=[registers[at] for at in SAMPLED]))
    return scene
