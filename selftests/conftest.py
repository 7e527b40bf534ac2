# SPDX-License-Identifier: GPL-2.0-only
"""Fixtures that host and guest tests share."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from rig import debian, guest_tools, latest

ROOT = Path(__file__).resolve().parent.parent
PMUCTL = os.environ.get("PMUCTL", str(ROOT / "build/pmuctl"))


def pytest_configure():
    guest_tools.put_on_path()


@pytest.fixture
def pmuctl(tmp_path):
    """Runs pmuctl in the test's folder and checks its exit status, unless that is None."""
    def run(*args, status=0, **options):
        options = {"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 120,
                   **options}
        result = subprocess.run([PMUCTL, *map(str, args)], check=False, **options)
        assert status is None or result.returncode == status, result.stderr
        return result
    return run


@pytest.fixture(scope="session")
def latest_perf():
    """The path of the newest perf."""
    if not shutil.which("apt-get"):
        pytest.skip("the newest perf comes from Debian's archive, through apt")
    return str(latest.perf())


@pytest.fixture(scope="session")
def perf_6_1():
    """The path of the perf whose layouts pmuctl has. Later ones pad and number differently."""
    if debian.host_codename() == "trixie":
        return latest.perf_6_1()
    if debian.host_codename() != "bookworm":
        pytest.skip("perf 6.1 comes from Debian 12")
    return Path(shutil.which("perf"))


@pytest.fixture(scope="session", params=["host", "latest"])
def each_perf(request):
    """Runs a test with the host's perf and again with the newest."""
    return "perf" if request.param == "host" else request.getfixturevalue("latest_perf")
