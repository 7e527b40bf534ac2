# SPDX-License-Identifier: GPL-2.0-only
"""Writes small recordings of every format into a folder, for the fuzzer to start from."""
import sys
from pathlib import Path

from perf_file import stacks_recording
from test_reading_properties import Machine
from test_report import STACKS
from test_script import tracepoint_recording

seeds = [Machine(seed, steps=12).encode() for seed in range(40)]
for file in stacks_recording(STACKS), tracepoint_recording("<"), tracepoint_recording(">"):
    # The target picks its view by the input's size.
    seeds += [data + bytes(extra) for data in (file.as_file(), file.as_pipe())
              for extra in range(7)]
for number, seed in enumerate(seeds):
    Path(sys.argv[1], f"seed-{number}").write_bytes(seed)
