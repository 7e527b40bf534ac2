# SPDX-License-Identifier: GPL-2.0-only
"""Fixtures for tests that boot a guest. Their options are the fields of rig.target.Job."""
from pathlib import Path

import pytest

from rig.cross import compile_c
from rig.script import run_script
from rig.targets import TARGETS


def _runner(folder):
    def run(target, script, status=0, driver="", **options):
        result = run_script(TARGETS[target], script, folder, driver=driver, **options)
        assert status is None or result.returncode == status, result.stdout + result.stderr
        return result
    run.folder = folder
    return run


@pytest.fixture
def vm(tmp_path):
    """vm(TARGET, SCRIPT, status=0, **options) runs a shell script as rig.script.run_script() does.

    Files named by get=[...] arrive in vm.folder, which is tmp_path.
    """
    return _runner(tmp_path)


@pytest.fixture(scope="module")
def module_vm(tmp_path_factory):
    """As vm, for a module-scoped fixture that shares one boot among several tests."""
    return _runner(tmp_path_factory.mktemp("guest"))


@pytest.fixture(scope="session")
def cross_compile():
    """cross_compile(TARGET, SOURCE, *FLAGS) gives a static program."""
    def build(target, source, *flags):
        return compile_c(TARGETS[target], [Path(source)], *flags)
    return build
