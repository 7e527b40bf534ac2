# SPDX-License-Identifier: GPL-2.0-only
"""make, make install, the man pages and the completion."""
import os
import re
import shutil
import subprocess

import pytest

from rig.host import ROOT


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def make(goal, destination):
    # -o: install the program as it is, which other tests are running.
    output("make", "-C", ROOT, "-o", "build/pmuctl", goal, f"DESTDIR={destination}", "PREFIX=/opt")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    destination = tmp_path_factory.mktemp("with space")
    make("install", destination)
    return destination / "opt"


def test_the_installed_header_compiles(prefix, tmp_path):
    source = "#include <pmu/branch.h>\nint main(int n, char **v) { return unlikely(n > 1); }"
    output("cc", "-I", prefix / "include", "-xc", "-", "-o", tmp_path / "a", input=source)
    assert subprocess.run([tmp_path / "a", "x"], check=False).returncode == 1


def test_every_header_for_programs_is_installed_and_stands_on_the_others(prefix):
    ours = [path.name for path in ROOT.glob("include/pmu/*.h") if ": MIT" in path.read_text()]
    assert sorted(path.name for path in prefix.glob("include/pmu/*")) == sorted(ours)
    output("cc", "-I", prefix / "include", "-fsyntax-only", "-xc", "-",
           input="".join(f"#include <pmu/{name}>\n" for name in ours))


def test_man_pages_hold_every_option_and_example(prefix):
    pmuctl = prefix / "bin/pmuctl"
    commands = re.findall(r"^  ([a-z]+)   ", output(pmuctl, "--help"), re.MULTILINE)
    assert len(commands) >= 8
    for words in [[], ["branches", "record"], *([command] for command in commands)]:
        page = prefix / "share/man/man1" / f"{'-'.join(['pmuctl', *words])}.1"
        shown = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=500n", page],
                               capture_output=True, text=True, check=True)
        assert shown.stderr == ""
        text = " ".join(shown.stdout.split())
        usage = output(pmuctl, *words, "--help")
        assert "Examples:" in usage
        for line in usage.splitlines():
            if line.startswith("  "):
                assert " ".join(line.split()) in text


@pytest.mark.parametrize("line, expected", [
    ("re", ["record", "report"]),
    ("record --outp", ["--output"]),
    ("branches rep", ["report"]),
    ("stat -e cpu-clock,task-c", ["cpu-clock,task-clock"]),
    ("stat -- ls --outp", []),
])
def test_completion(prefix, line, expected):
    script = """. "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                _pmuctl "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    assert output("bash", "-c", script, "-", prefix / "share/bash-completion/completions/pmuctl",
                  prefix / "bin/pmuctl", *line.split()).split() == expected


def test_uninstall_removes_every_file(tmp_path):
    make("install", tmp_path)
    assert (tmp_path / "opt/bin/pmuctl").exists()
    make("uninstall", tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


@pytest.fixture
def small_checkout(tmp_path):
    """The build's own files, around a program that draws a warning."""
    for name in ("events", "scripts", "drivers", "include", "Kbuild"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "cli/cmd").mkdir(parents=True)
    for name in ("Makefile", "cli/rules.mk"):
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "cli/cmd/main.c").write_text("int main(void) { int unused; return 0; }")

    def build(*words, **environment):
        return subprocess.run(["make", "-sB", *words], cwd=tmp_path, capture_output=True, text=True,
                              env={"PATH": os.environ["PATH"], **environment}, check=False)
    return build


def test_a_warning_stops_only_the_build_that_asks_for_it(small_checkout):
    plain = small_checkout()
    assert plain.returncode == 0 and "unused" in plain.stderr
    assert small_checkout("WERROR=-Werror").returncode != 0


def test_a_missing_library_is_named_and_the_driver_needs_none(small_checkout):
    refused = small_checkout(PKG_CONFIG_LIBDIR="/nowhere")
    assert refused.returncode and "libelf" in refused.stderr and "docs/install.md" in refused.stderr
    driver = small_checkout("build/driver-source", PKG_CONFIG_LIBDIR="/nowhere")
    assert (driver.returncode, driver.stderr) == (0, "")


@pytest.mark.parametrize("script", ["demo", "test"])
def test_a_system_that_the_rig_cannot_serve_is_told_at_once(script, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("this user may make no mount namespace")
    (tmp_path / "os-release").write_text('PRETTY_NAME="Debian 11"\nVERSION_CODENAME=bullseye\n')
    result = subprocess.run(
        ["unshare", "-rm", "sh", "-c", 'mount --bind os-release /etc/os-release && "$0" --help',
         ROOT / "scripts" / script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 2 and "Debian 12 or 13, and this is Debian 11" in result.stderr
