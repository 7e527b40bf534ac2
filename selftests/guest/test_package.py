# SPDX-License-Identifier: GPL-2.0-only
"""The Debian packages, used away from the checkout."""
import json
import re

import pytest

from rig.host import ROOT, run
from rig.targets import TARGETS

# As udev does at boot: offer every device's alias to kmod.
COLDPLUG = """
mkdir -p /lib/modules/$(uname -r)/updates
mv pmuctl_pmu.ko /lib/modules/$(uname -r)/updates
/sbin/depmod 2>/dev/null
aliases=$(cat /sys/bus/*/devices/*/uevent 2>/dev/null | sed -n 's/^MODALIAS=//p')
/sbin/modprobe -qa $aliases || true
ls -d /sys/bus/event_source/devices/*/pmuctl
perf stat -x, -e r11 true
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    debs = run(ROOT / "scripts/package", folder, env={"DEB_BUILD_OPTIONS": "noopt"}).splitlines()
    assert len(debs) >= 2
    for deb in debs:
        run("dpkg-deb", "-x", deb, folder / "root")
    run("dpkg-deb", "-e", next(folder.glob("pmuctl-dkms_*.deb")), folder / "control")
    return folder / "root"


def test_packaged_pmuctl_records_and_reports(installed, tmp_path):
    pmuctl = installed / "usr/bin/pmuctl"
    run(pmuctl, "record", "-e", "cpu-clock", "--", "sh", "-c",
        "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done", cwd=tmp_path)
    [event] = json.loads(run(pmuctl, "report", "--json", cwd=tmp_path))["events"]
    assert event["samples"] > 10 and event["rows"][0]["comm"] == "sh"


def test_the_library_that_pmuctl_loads_late_is_a_dependency(installed):
    deb = next(installed.parent.glob("pmuctl_*.deb"))
    assert re.search(r"libcapstone\d", run("dpkg-deb", "-f", deb, "Depends"))


def test_the_packages_leave_the_boot_options_alone(installed):
    assert [path.name for path in installed.iterdir()] == ["usr"]
    postinst = (installed.parent / "control/postinst").read_text()
    assert "dkms" in postinst and "grub" not in postinst


@pytest.mark.parametrize("acpi", [False, True], ids=["device-tree", "acpi"])
def test_packaged_driver_builds_and_loads_by_itself(installed, vm, acpi):
    source = next(installed.glob("usr/src/pmuctl-*"))
    module = TARGETS["arm64"].build_module(source)
    result = vm("arm64", COLDPLUG, add=[module], no_load=True, acpi=acpi, packages=["kmod"])
    assert re.match(r"[1-9]\d+,,r11,", result.stderr)
