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


def test_compare_needs_no_events(pmuctl, deny_perf):
    result = pmuctl("compare", "-r2", "/bin/true", "/bin/true", **deny_perf(errno.EPERM))
    assert result.returncode == 0 and "a seccomp filter blocks" in result.stderr
    assert "cpu-time" in result.stdout and "page-faults" in result.stdout


@pytest.mark.parametrize("error", [errno.EPERM, 0])
def test_list_says_that_nothing_can_be_measured(pmuctl, deny_perf, error):
    result = pmuctl("list", "sw", **deny_perf(error))
    assert "task-clock" in result.stdout and "a seccomp filter blocks" in result.stderr


@needs_events
def test_a_misfit_is_named_among_other_events(pmuctl):
    result = pmuctl("record", "-e", "cs,mem:0x1001/9:r:u", "true", status=1)
    assert "'mem:0x1001/9:r:u': this CPU" in result.stderr


@needs_events
def test_descriptor_limit(pmuctl):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))
    assert "only 20 files may be open" in pmuctl("doctor", status=None, preexec_fn=limit).stdout
    result = pmuctl("stat", "-e", ",".join(["faults"] * 30), "true", status=None, preexec_fn=limit)
    assert result.returncode and "only 20 files may be open" in result.stderr


def test_tracefs_that_is_missing_is_not_said_to_be_unmounted(pmuctl, tmp_path):
    env = Counters(tmp_path).env
    assert "this kernel has no tracepoints" in pmuctl("doctor", env=env, status=1).stdout
    (tmp_path / "kernel/tracing").mkdir(parents=True)
    assert "mount -t tracefs" in pmuctl("doctor", env=env, status=1).stdout


def findings(pmuctl, machine, subject):
    """Those that are not ok, each with its advice."""
    checks = json.loads(pmuctl("doctor", "-j", env=machine.env, status=None).stdout)
    return " ".join(f"{check['finding']} {check['advice']}" for check in checks
                    if check["check"] == subject and check["status"] != "ok")


@needs_events
@pytest.mark.parametrize("cause, cure", [
    ("missing", "update the firmware"), ("forced", "without force_timer"),
    ("mainline", "add arm_pmu_acpi_init"), ("taken", "/proc/interrupts"), ("novel", "dmesg")])
def test_timer_mode_gets_the_cure_for_its_cause(pmuctl, tmp_path, cause, cure):
    machine = Counters(tmp_path).arm(A72, cpus=[0]).write({"firmware/acpi/tables/APIC": ""})
    machine.pmu("armv8_pmuv3_0", {"pmuctl/counters": 7, "pmuctl/overflow_mode": "timer",
                                  "pmuctl/overflow_reason": "any words",
                                  "pmuctl/overflow_cause": cause})
    text = findings(pmuctl, machine, "overflows")
    assert "any words" in text and cure in text
    assert ("update the firmware" in text) == (cause == "missing")


@needs_events
def test_guests_without_a_pmu_matter_only_with_kvm(pmuctl, tmp_path):
    machine = Counters(tmp_path).arm(A72).pmu("armv8_pmuv3_0", {"pmuctl/guest_pmu": "no"})
    assert not findings(pmuctl, machine, "KVM guests")
    machine.write({"class/misc/kvm/dev": "10:232"})
    assert "no PMU from pmuctl's driver as a module" in findings(pmuctl, machine, "KVM guests")
    machine.pmu("armv8_pmuv3_0", {"pmuctl/guest_pmu": "yes"})
    assert not findings(pmuctl, machine, "KVM guests")


@needs_events
def test_faults_of_the_device_tree(pmuctl, tmp_path):
    machine = Counters(tmp_path).online("0-3").write({"firmware/devicetree/base/model": ""})
    machine.arm(A72, "armv8_cortex_a72", [0], 8).arm(A72, "armv8_cortex_a53", [0], 9)
    text = findings(pmuctl, machine, "PMU")
    for phrase in ["no PMU covers CPU 1-3", "interrupt-affinity",
                   "armv8_cortex_a72 names CPUs that armv8_cortex_a53 has too", "ppi-partitions",
                   "armv8_cortex_a53 is named after another core", "'compatible'"]:
        assert phrase in text
