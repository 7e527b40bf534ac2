# SPDX-License-Identifier: GPL-2.0-only
"""Others' suites on our driver: `perf test` and the kernel's perf_events selftests.

These are the cases that pass on the kernel's own driver under QEMU; sigtrap_threads hangs there.
"""
import re
import shlex

import pytest

from rig import arm64, debian
from rig.cross import compile_c
from rig.targets import TARGETS
from tap import Boot

# By name, since the numbers depend on how perf was built.
ON_ANY_KERNEL = [
    "User space counter reading of instructions", "User space counter reading of cycles",
    "Track with sched_switch", "Event times", "Perf time to TSC",
]
# These want system call tracepoints, or Debian's own shell and utilities.
PERF_TESTS = [
    *ON_ANY_KERNEL,
    "Read samples using the mmap interface", "PERF_RECORD_* events & perf_sample fields",
    "Zstd perf.data compression/decompression", "perf stat CSV output linter",
    "perf stat csv summary test", "perf stat metrics (shadow stat) test", "perf stat tests",
]
KSELFTESTS = ["remove_on_exec", "watermark_signal"]


def files(folder):
    sources = debian.linux_source() / "tools/testing/selftests/perf_events"
    programs = [compile_c(TARGETS["arm64"], [sources / f"{name}.c"], "-pthread")
                for name in KSELFTESTS]
    return {"add": [*programs, arm64.sysroot() / "usr/lib/perf-core/tests"]}


def script(perf_tests, kselftests):
    return "\n".join([
        "sysctl -w kernel.perf_user_access=1", "section perf",
        f"perf test {shlex.join(perf_tests)} 2>&1 || true",
        *[f"section {name}; ./{name} 2>&1 || true" for name in kselftests]])


# remove_on_exec asks for sigtrap, which a module refuses.
MODULE = Boot("arm64", "arm64", [], after=script(PERF_TESTS, KSELFTESTS[1:]), board=files,
              icount=0, packages=["bash", "coreutils", "dash", "grep", "mawk"])
BUILT_IN = Boot("arm64-builtin", "arm64-builtin", [], after=script(ON_ANY_KERNEL, KSELFTESTS),
                board=files, icount=0)


@pytest.mark.parametrize("boot, name", [*[(MODULE, name) for name in PERF_TESTS],
                                        *[(BUILT_IN, name) for name in ON_ANY_KERNEL]], ids=str)
def test_perf_test(boot, name):
    output = boot.output("perf")
    assert re.search(rf": {re.escape(name)} *: Ok$", output, re.MULTILINE), output


@pytest.mark.parametrize("boot, name", [(MODULE, "watermark_signal"),
                                        *[(BUILT_IN, name) for name in KSELFTESTS]], ids=str)
def test_kselftest(boot, name):
    assert re.search(r"Totals: pass:[1-9]\d* fail:0 .*skip:0 error:0", boot.output(name)), \
        boot.output(name)
