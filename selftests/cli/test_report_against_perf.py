# SPDX-License-Identifier: GPL-2.0-only
"""perf records real programs, and pmuctl must read the file as perf does.

These differences are meant, and each is allowed only where it is named below:
- PLT: perf 6.1 takes a PLT's entries to lie in the order of their relocations, which is wrong for
  libraries with IFUNCs, and knows nothing of .plt.got and .plt.sec; _init may swallow them.
- CALL: perf looks a caller up at its return address, which after a call that never returns is
  in the next function or in none. pmuctl looks inside the call.
- EXEC: perf keeps a process's old mappings after exec(), so a stray word in a chain can land in
  one. pmuctl drops them.
- ALIAS: of several names for one address, each tool may choose another.
"""
import json
import os
import re
import shutil
import subprocess
from collections import Counter

import pytest

from benchmarks._programs import PROGRAMS

pytestmark = pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")

FRAME = re.compile(r"\s*([0-9a-f]+) (.+?)(?:\+0x([0-9a-f]+))? \((.*)\)")


def perf(folder, *args):
    return subprocess.run(["perf", *map(str, args)], cwd=folder, env={**os.environ, "HOME": folder},
                          capture_output=True, text=True, errors="replace", check=True).stdout


@pytest.fixture(scope="module", params=[
    ("lua", "-g", "-e", "cpu-clock"),
    ("gcc", "-g", "-z", "--sample-cpu", "-e", "cpu-clock"),
    ("python", "-e", "cpu-clock,page-faults"),
    ("python", "-e", "{cpu-clock,page-faults}:S"),
], ids=" ".join)
def recorded(request, tmp_path_factory):
    folder, (program, *options) = tmp_path_factory.mktemp("perf"), request.param
    try:
        perf(folder, "record", "--no-bpf-event", "-o", "probe.data", "-e", "cpu-clock", "true")
    except subprocess.CalledProcessError as error:
        pytest.skip(f"perf cannot record here: {error.stderr}")
    perf(folder, "record", "--no-bpf-event", "-F", "5000", "-o", "perf.data", *options, "--",
         *PROGRAMS[program](0.5))
    return folder
