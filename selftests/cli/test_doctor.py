# SPDX-License-Identifier: GPL-2.0-only
"""The diagnoses that can be provoked without changing the host. The guests have the others."""
import errno
import json
import resource
import subprocess
from pathlib import Path

import pytest

from fake_machine import A72, Counters
from measuring import needs_events


@pytest.fixture(scope="module")
def deny_perf(tmp_path_factory):
    program = tmp_path_factory.mktemp("seccomp") / "deny_perf"
    subprocess.run(["cc", Path(__file__).with_name("deny_perf.c"), "-o", program], check=True)
    return lambda error: {"executable": program, "env": {"DENY_ERRNO": str(error)}, "status": None}


def test_exit_status_follows_the_checks(pmuctl):
    result = pmuctl("doctor", "--json", status=None)
    checks = json.loads(result.stdout)
    assert result.returncode == any(check["status"] == "failed" for check in checks)
    assert all(check["advice"] for check in checks if check["status"] != "ok")


@needs_events
def test_a_missing_pmu_fails(pmuctl, tmp_path):
    checks = json.loads(pmuctl("doctor", "-j", env=Counters(tmp_path).env, status=1).stdout)
    (failed,) = [check for check in checks if check["status"] == "failed"]
    assert "has no PMU" in failed["finding"] and "pmu=on" in failed["advice"]


@pytest.mark.parametrize("error", [errno.EPERM, errno.ENOSYS, 0])
def test_seccomp(pmuctl, deny_perf, error):
    result = pmuctl("doctor", **deny_perf(error))
    assert result.returncode == 1
    assert "a seccomp filter blocks" in result.stdout and "--cap-add PERFMON" in result.stdout


@pytest.mark.parametrize("command", ["stat", "record"])
def test_stat_and_record_say_the_same(pmuctl, deny_perf, command):
    result = pmuctl(command, "-e", "cpu-clock", "/bin/true", **deny_perf(errno.EPERM))
    assert result.returncode and "a seccomp filter blocks" in result.stderr


@needs_events
def test_a_misfit_is_named_among_other_events(pmuctl):
    result = pmuctl("record", "-e", "cs,mem:0x1001/9:r:u", "true", status=1)
    assert "'mem:0x1001/9:r:u': this CPU" in result.stderr


@needs_events
def test_descriptor_limit(pmuctl):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))
    assert "only 20 files may be open" in pmuctl("doctor", status=None, preexec_fn=limit).stdout
    result = pmuctl("stat", "-e", ",".join(["cs"] * 30), "true", status=None, preexec_fn=limit)
    assert result.returncode and "only 20 files may be open" in result.stderr


def test_tracefs_that_is_missing_is_not_said_to_be_unmounted(pmuctl, tmp_path):
    env = Counters(tmp_path).env
    assert "this kernel has no tracepoints" in pmuctl("doctor", env=env, status=1).stdout
    (tmp_path / "kernel/tracing").mkdir(parents=True)
    assert "mount -t tracefs" in pmuctl("doctor", env=env, status=1).stdout


@needs_events
@pytest.mark.parametrize("reason, blames_firmware", [
    ("the firmware names no interrupt for CPU 0", True),
    ("force_timer is set", False),
    ("interrupt 23 of CPU 0 is still the kernel driver's: add arm_pmu_acpi_init to "
     "initcall_blacklist", False)])
def test_timer_mode_gets_the_cure_for_its_reason(pmuctl, tmp_path, reason, blames_firmware):
    machine = Counters(tmp_path).arm(A72, cpus=[0]).write({"firmware/acpi/tables/APIC": ""})
    machine.pmu("armv8_pmuv3_0", {"pmuctl/counters": 7, "pmuctl/overflow_mode": "timer",
                                  "pmuctl/overflow_reason": reason})
    text = pmuctl("doctor", env=machine.env, status=None).stdout
    assert reason in text and ("update the firmware" in text) == blames_firmware
