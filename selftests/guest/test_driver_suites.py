# SPDX-License-Identifier: GPL-2.0-only
"""Others' suites on our driver: `perf test` and one of the kernel's perf_events selftests.

These are the cases that open a hardware event, and that pass on the kernel's own driver under
QEMU; sigtrap_threads hangs there.
"""
import re
import shlex

import pytest

from rig import arm64, debian
from rig.cross import compile_c
from rig.targets import TARGETS
from tap import Boot

# By name, since the numbers depend on how perf was built.
IN_C = ["User space counter reading of instructions", "User space counter reading of cycles",
        "Track with sched_switch", "Perf time to TSC"]
# These want Debian's own shell and utilities.
IN_SHELL = ["Zstd perf.data compression/decompression", "perf stat CSV output linter",
            "perf stat csv summary test", "perf stat metrics (shadow stat) test", "perf stat tests"]


def perf_test(names):
    return f"""
        sysctl -w kernel.perf_user_access=1
        section perf; perf test {shlex.join(names)} 2>&1 || true
    """


def shell_tests(folder):
    return {"add": [arm64.sysroot() / "usr/lib/perf-core/tests"]}


def remove_on_exec(folder):
    source = debian.linux_source() / "tools/testing/selftests/perf_events/remove_on_exec.c"
    return {"add": [compile_c(TARGETS["arm64"], [source], "-pthread")]}


MODULE = Boot("arm64", "arm64", [], after=perf_test(IN_C + IN_SHELL), board=shell_tests, icount=0,
              packages=["bash", "coreutils", "dash", "grep", "mawk"])
# remove_on_exec asks for sigtrap, which a module refuses.
BUILT_IN = Boot("arm64-builtin", "arm64-builtin", [], board=remove_on_exec, icount=0,
                after=f"{perf_test(IN_C)} section kselftest; ./remove_on_exec 2>&1 || true")


@pytest.mark.parametrize("boot, name", [*[(MODULE, name) for name in IN_C + IN_SHELL],
                                        *[(BUILT_IN, name) for name in IN_C]], ids=str)
def test_perf_test(boot, name):
    output = boot.output("perf")
    assert re.search(rf": {re.escape(name)} *: Ok$", output, re.MULTILINE), output


def test_remove_on_exec():
    output = BUILT_IN.output("kselftest")
    assert re.search(r"Totals: pass:[1-9]\d* fail:0 .*skip:0 error:0", output), output
