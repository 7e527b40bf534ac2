# SPDX-License-Identifier: GPL-2.0-only
"""Recorded on a board through our driver, and understood on this machine."""
import json
import re

import pytest

from rig import mips3
from rig.host import ROOT, run
from rig.targets import TARGETS

CALLS = ROOT / "selftests/cli/symbols/calls.c"
ROUTES = {"recurse": "recurse;recurse;recurse", "sized_at_run_time": "sized_at_run_time",
          "through_libc": "through_libc;.*qsort.*;compare",
          "through_signal": "through_signal;.*raise;.*;on_signal"}
BUILDS = {"arm64": ("arm64", []), "arm64-signed": ("arm64", ["-mbranch-protection=standard"]),
          "n64": ("godson2e", []), "o32": ("godson2e", [])}
SCRIPT = """
for program in {}; do
    pmuctl record -e cycles -c 20011 --call-graph dwarf,8192 -m 256 -o $program.data ./$program 8
done
"""


@pytest.fixture(scope="module")
def recordings(module_vm):
    """Boots each target once, when a test first asks for one of its recordings."""
    folder = module_vm.folder

    def get(name):
        target = BUILDS[name][0]
        names = [each for each in BUILDS if BUILDS[each][0] == target]
        if not (folder / f"{name}.data").exists():
            (folder / "programs").mkdir(exist_ok=True)
            for each in names:
                cc = mips3.compiler("o32") if each == "o32" else TARGETS[target].cc()
                run(*cc, "-O2", "-g", *BUILDS[each][1], "-o", folder / "programs" / each, CALLS)
            module_vm(target, SCRIPT.format(" ".join(names)),
                      add=[folder / "programs" / each for each in names],
                      get=[f"{each}.data" for each in names],
                      **({"cpu": "max,pauth-impdef=on"} if target == "arm64" else {}))
        return folder / f"{name}.data"
    return get
