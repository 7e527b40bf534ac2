# SPDX-License-Identifier: GPL-2.0-only
"""scripts/selftest-bundle, and its result as the owner of a board uses it."""
import re

import pytest

from rig.host import ROOT, run

RATE_LIMIT = "/proc/sys/kernel/perf_event_max_sample_rate"

UNPACK = """
gzip -dc pmuctl-selftests-*.tar.gz | tar xf -
cd pmuctl-selftests
"""

BROKEN_TESTS = rf"""
rm tests/*
cat >tests/failing <<'END'
#!/bin/sh
printf '#  RUN  one ...\nok 1 one\n#  RUN  two ...\n# counted 5 for 7\nnot ok 2 two\n'
echo 1000 >{RATE_LIMIT}
exit 1
END
printf '#!/bin/sh\nkill -9 $$\n' >tests/killed
chmod +x tests/*
"""


@pytest.fixture(scope="module", params=["arm64", "godson2e"])
def board(request, module_vm):
    run(ROOT / "scripts/selftest-bundle", request.param, cwd=module_vm.folder)
    script = f"""{UNPACK}
        section rate-before; cat {RATE_LIMIT}
        section all; ./run || echo "status $?"
        section wrong-driver; ./run --mainline || echo "status $?"
        {BROKEN_TESTS}
        section broken; ./run || echo "status $?"
        section rate-after; cat {RATE_LIMIT}
    """
    return module_vm(request.param, script, icount=1,
                     add=[module_vm.folder / f"pmuctl-selftests-{request.param}.tar.gz"])


def test_a_good_board_passes_and_is_described(board):
    report = board.section("all").stdout
    passed = re.search(r"\n(\d+) passed, 0 failed, \d+ skipped\n$", report)
    assert passed and int(passed[1]) > 50, report
    assert re.search(r"^kernel: Linux 6\.", report, re.MULTILINE)
    assert re.search(r"^\w+: cpus=0 counters=[27] overflow_mode=interrupt", report, re.MULTILINE)


def test_failures_are_counted_and_quoted(board):
    report = board.section("broken").stdout
    assert "    not ok 2 two\n      # counted 5 for 7\n" in report
    assert "ended with status 137" in report
    assert report.endswith("1 passed, 2 failed, 0 skipped\nstatus 1\n")


def test_the_wrong_driver_is_named(board):
    assert "leave --mainline out" in board.section("wrong-driver").stderr
    assert board.section("wrong-driver").stdout == "status 2\n"


def test_the_kernels_rate_limit_is_left_as_it_was(board):
    assert board.section("rate-after").stdout == board.section("rate-before").stdout != "1000\n"


def test_an_ordinary_user_is_told_to_be_root(vm):
    result = vm("arm64", "su nobody -c ./run", status=2, add=[ROOT / "selftests/drivers/run"])
    assert "as root" in result.stderr
