# SPDX-License-Identifier: GPL-2.0-only
"""The drivers' benchmark shares the selftests' helpers, and must keep building with them."""
import pytest

from rig import driver_cost
from rig.initramfs import elf_machine
from rig.targets import TARGETS


@pytest.mark.parametrize("name", ["arm64", "godson2e"])
def test_the_workload_builds(name):
    target = TARGETS[name]
    assert elf_machine(driver_cost.workload(target)) in target.elf_machines
