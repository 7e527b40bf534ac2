# SPDX-License-Identifier: GPL-2.0-only
"""The godson2e target itself: its compiler, its programs and its options."""
import re
import subprocess

import pytest

from rig import mips3_programs
from rig.host import ROOT, UsageError, run

CC = ROOT / "scripts/godson2e-cc"
HOT = ROOT / "selftests/godson2e/programs/hot.c"


def is_mips3(program):
    return re.search(r"Flags:.* mips3$", run("readelf", "-h", program), re.MULTILINE)


@pytest.mark.parametrize("abi", ["64", "32"])
def test_compiled_programs_and_their_libgcc_run(vm, tmp_path, abi):
    run(CC, f"-mabi={abi}", "-O2", "-o", tmp_path / "hot", HOT)
    assert is_mips3(tmp_path / "hot")
    result = vm("godson2e", "./hot", add=[tmp_path / "hot"])
    assert result.stdout == f"{abi} bits 8 3333333333 0.25\n"


def test_guest_programs_are_mips3():
    for program in mips3_programs.busybox(), mips3_programs.perf(), mips3_programs.pmuctl():
        assert is_mips3(program), program


@pytest.mark.parametrize("option", ["-mabi=n32", "-shared"])
def test_compiler_refuses_what_it_has_no_library_for(option):
    result = subprocess.run([CC, option, "a.c"], capture_output=True, text=True, check=False)
    assert result.returncode == 2 and option in result.stderr


@pytest.mark.parametrize("option, value", [("smp", 2), ("acpi", True), ("packages", ["bash"]),
                                           ("cpu", "R4000"), ("icount", 0)])
def test_options_that_the_board_cannot_honour(vm, option, value):
    with pytest.raises(UsageError):
        vm("godson2e", "true", **{option: value})
