# SPDX-License-Identifier: GPL-2.0-only
"""make install, the man pages and the completion."""
import re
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
