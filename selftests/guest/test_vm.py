# SPDX-License-Identifier: GPL-2.0-only
"""scripts/vm as its users meet it."""
import os
import random
import subprocess

import pytest

from rig.host import ROOT

TARGET = "arm64-mainline"


@pytest.fixture
def run_vm(tmp_path):
    def run(*words):
        return subprocess.run([ROOT / "scripts/vm", *words], cwd=tmp_path, capture_output=True,
                              check=False)
    return run


def test_output_files_arguments_and_status_arrive_unchanged(run_vm, tmp_path):
    data = bytes(range(256)) + random.Random(1).randbytes(300_000)
    (tmp_path / "my data").write_bytes(data)
    (tmp_path / "folder/sub").mkdir(parents=True)
    (tmp_path / "folder/sub/note").write_text("nested")
    words = ["", "a b", "'\"$(reboot)`x`\\", "two\nlines", "{}", "é"]
    script = """cat 'my data'; head -c 256 'my data' >&2; cp 'my data' /tmp/copy
                printf '%s|' "$@" | cat - folder/sub/note >words; yes >/dev/null & exit 42"""
    result = run_vm(TARGET, "--add", "my data", "--add", "folder", "--get", "/tmp/copy",
                    "--get", "words", "--get", "/usr/bin/pmuctl", "--",
                    "sh", "-c", script, "sh", *words)
    assert result.returncode == 42, result.stderr
    assert result.stdout == data
    assert result.stderr.endswith(data[:256])
    assert (tmp_path / "copy").read_bytes() == data
    assert not os.access(tmp_path / "copy", os.X_OK) and os.access(tmp_path / "pmuctl", os.X_OK)
    assert (tmp_path / "words").read_text() == "|".join([*words, "nested"])


def test_one_cpu_is_repeatable_and_has_no_network(run_vm):
    script = "perf stat -x, -e instructions ls -R /usr 2>&1; cat /proc/uptime; ls /sys/class/net"
    first, second = [run_vm(TARGET, "--", "sh", "-c", script).stdout for _ in range(2)]
    assert b",instructions," in first and b"<not" not in first
    assert first == second
    assert first.splitlines()[-2][:1].isdigit() and first.endswith(b"\nlo\n")


@pytest.mark.parametrize("target", [TARGET, "godson2e"])
def test_su_gives_an_ordinary_user(run_vm, target):
    result = run_vm(target, "--", "su", "nobody", "-c", "id -un; id -G")
    assert result.stdout == b"nobody\n65534\n", result.stderr


def test_a_file_that_cannot_be_got_fails_and_spares_the_others(run_vm, tmp_path):
    (tmp_path / "wanted").write_text("precious")
    (tmp_path / "blocked").mkdir()
    result = run_vm(TARGET, "--get", "wanted", "--get", "blocked", "--get", "last", "--",
                    "touch", "blocked", "last")
    assert result.returncode == 125
    assert b"cannot get wanted from the guest: No such file" in result.stderr
    assert b"cannot write blocked: Is a directory" in result.stderr
    assert (tmp_path / "wanted").read_text() == "precious" and (tmp_path / "last").exists()


def test_a_missing_command_is_127_and_a_foreign_program_is_named(run_vm, tmp_path):
    (tmp_path / "x86").write_bytes(b"\x7fELF".ljust(18, b"\0") + bytes([62, 0]))
    result = run_vm(TARGET, "--add", "x86", "--", "no-such-program")
    assert b"x86 cannot run on arm64-mainline; compile it with aarch64" in result.stderr
    assert result.returncode == 127
    assert b"no-such-program: not found in the guest" in result.stderr


@pytest.mark.parametrize("script, options, evidence", [
    ("echo c >/proc/sysrq-trigger", [], b"sysrq triggered crash"),
    ("echo '<4>WARNING: CPU: 0 made up' >/dev/kmsg", [], b"WARNING: CPU: 0 made up"),
    ("poweroff -f", [], b"stopped before the command had ended"),
    ("while :; do :; done", ["--timeout", "2"], b"needs more than 2 s"),
], ids=["panic", "warning", "power-off", "hang"])
def test_trouble_fails_and_shows_the_console(run_vm, script, options, evidence):
    result = run_vm(TARGET, *options, "--", "sh", "-c", script)
    assert result.returncode == 125
    assert evidence in result.stderr and b"Its console:" in result.stderr
    assert result.stdout == b""


def test_a_driver_that_does_not_load_fails_the_run(run_vm):
    result = run_vm("arm64", "--module-args", "force_timer=maybe", "--", "true")
    assert result.returncode == 125
    assert b"could not be set up" in result.stderr and b"force_timer" in result.stderr


def test_machine_options_reach_the_guest(run_vm, tmp_path):
    machine = [TARGET, "--smp", "2", "--cpu", "cortex-a53", "--machine", "gic-version=2"]
    assert run_vm(*machine, "--dump-dtb", "my.dtb").returncode == 0
    subprocess.run(["fdtput", "-ts", tmp_path / "my.dtb", "/", "model", "edited"], check=True)
    script = """nproc; grep -m1 part /proc/cpuinfo; cat /proc/device-tree/model /proc/cmdline
                cat /proc/device-tree/intc*/compatible; bash -c 'echo bash $BASH_VERSINFO'"""
    result = run_vm(*machine, "--dtb", "my.dtb", "--append", "loglevel=7 mine=1",
                    "--package", "bash", "--console", "log", "--", "sh", "-ec", script)
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith(b"2\n")
    for expected in (b"0xd03", b"edited", b"mine=1", b"cortex-a15-gic", b"bash 5"):
        assert expected in result.stdout
    assert "Linux version 6.12" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("words, message", [
    (["sparc", "--", "true"], "invalid choice: 'sparc'"),
    (["arm64"], "give it after --"),
    (["arm64", "ls", "-l"], "give it after --"),
    (["--smp", "0", "--", "true"], "not a number from 1 to 8"),
    (["--add", "absent", "--", "true"], "absent: no such file"),
    (["--get", "a/x", "--get", "b/x", "--", "true"], "both be called x"),
    (["--cpu", "pentium", "--", "true"], "QEMU has no CPU pentium"),
    (["--cpu", "cortex-a15", "--", "true"], "its choices: a64fx"),
    (["--console", "/dev/null", "--", "true"], "needs a regular file"),
    (["--dtb", ".", "--", "true"], "no such file"),
    (["--dump-dtb", "x", "--", "true"], "runs no command"),
    (["godson2e", "--dump-dtb", "x"], "has no device tree"),
    (["--no-load", "--module-args", "force_timer=1", "--", "true"], "give them to insmod"),
    (["arm64", "--kernel", "kasan", "--", "true"], "arm64 has no --kernel kasan"),
    (["arm64-builtin", "--no-load", "--", "true"], "as a module"),
])
def test_bad_usage_names_its_cause(run_vm, words, message):
    result = run_vm(*words)
    assert result.returncode == 2
    assert message in result.stderr.decode()
