# SPDX-License-Identifier: GPL-2.0-only
"""Small recordings of every format, for the fuzzer to start from."""
import perf_file as pf
from seed_parts import CUT, of_each_size
from test_reading import deferred_recording
from test_reading_properties import Machine
from test_report import STACKS
from test_script import tracepoint_recording

NAMES = ("b0 id 0102 /a\nf0 1000 20 main\nn0 1020 10 0x1020@a\nb1 pid 1\ng1 1000 10 0 5 0 js\n"
         "b2 vdso 32\ni2 0 7f454c46\ns0 10 20\n")
CGROUP = 1 << 21


def noted_recording():
    """Every kind of note, and the rarer records and fields."""
    fields = pf.USUAL | pf.CALLCHAIN | pf.RAW | pf.REGS_USER | pf.STACK_USER
    file = pf.Recording(pf.Event("a", fields | pf.WEIGHT, registers=7),
                        pf.Event("b", pf.USUAL | CGROUP))
    in_cgroup = file.sample(0x1004, 9, event=1)
    return file.add(
        file.note(2, b"\x7fELF"), file.note(3, "pmu=a\noverflow_mode=timer\ndropped=1\n"),
        file.note(4, "event=0\nenabled=9\nrunning=5\n\ncause\ncure"), file.note(5, "gap\ncure"),
        file.note(7, NAMES), file.note(9, "stack_bytes=8192\n"), file.note(11, "1.00 s"),
        file.comm("a", executes=True),
        file.mmap("//anon", 0x1000, 4096), file.mmap("[vdso]", 0x2000, 4096),
        file.side_record(19, file.pack("Q", 5) + pf.padded("/a"), 1),
        file.side_record(14, b"", 2, pid=1, tid=1), file.side_record(15, bytes(8), 3),
        file.sample(0x1004, 4, chain=[pf.CONTEXT_USER, 0x1004, 0x2010, pf.CONTEXT_USER],
                    registers=[1, 2, 3], stack=bytes(24)),
        file.record(9, in_cgroup[8:] + file.pack("Q", 5), pf.USER),
        file.side_record(4, file.pack("4IQ", 1, 1, 1, 1, 10), 10))


def made_up_files():
    return (pf.stacks_recording(STACKS), tracepoint_recording("<"), tracepoint_recording(">"),
            deferred_recording(), noted_recording())


def recording():
    seeds = [Machine(seed, steps=12).encode() for seed in range(40)]
    for file in made_up_files():
        seeds += of_each_size([file.as_file(), file.as_pipe()], 10)
    return seeds


def folder():
    """The first record stays with the header, and the others are dealt to three parts."""
    for file in made_up_files():
        records = file.records
        for compression in None, 81, 83:
            parts = []
            for first in 1, 2, 3:
                file.records = records[first::3] + [file.round()]
                parts.append(file.data(compression))
            file.records = records[:1]
            yield CUT.join([file.as_file(), *parts])


def diff():
    changed = [(stack[:-1] + ["other"] * (number % 2) + stack[-1:], period * (1 + number))
               for number, (stack, period, *_) in enumerate(STACKS)]
    pairs = [(pf.stacks_recording(STACKS), pf.stacks_recording(changed * 3)),
             (pf.stacks_recording(STACKS, events=("a", "b")), noted_recording()),
             (deferred_recording(), deferred_recording(">"))]
    return of_each_size([old.as_file() + CUT + new.as_pipe() for old, new in pairs], 5)


def feed():
    for file in pf.stacks_recording(STACKS), deferred_recording(), noted_recording():
        seed = file.pack("Q", file.events[0].sample_type) + CUT.join(file.records)
        yield from (seed, seed + bytes(63 - len(seed) % 64))
