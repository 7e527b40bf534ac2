# SPDX-License-Identifier: GPL-2.0-only
"""Runs kselftest programs in one boot, and makes each TAP case a pytest result:

    BOOT = Boot("name", "arm64", [Run("counting")])

    @each_case(BOOT)
    def test_selftest(case):
        case.check()
"""
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from rig import selftests
from rig.host import RigError
from rig.script import run_script
from rig.targets import TARGETS

slow_kvm = pytest.mark.skipif(not os.environ.get("PMUCTL_TEST_SLOW_KVM"),
                              reason="takes minutes; set PMUCTL_TEST_SLOW_KVM=1")


@dataclass(frozen=True)
class Run:
    program: str
    only: str = ""  # a regular expression that picks cases
    environment: str = ""
    label: str = ""  # tells two runs of a program apart
    sources: Path = selftests.SOURCES

    @property
    def name(self):
        return "-".join(filter(None, [self.label, self.program]))

    def cases(self):
        """From the source, since pytest wants the names before anything is built."""
        text = (self.sources / f"{self.program}.c").read_text()
        names = [f"global.{name}" for name in re.findall(r"^TEST\((\w+)", text, re.M)]
        for fixture, name in re.findall(r"^TEST_F\w*\((\w+), (\w+)", text, re.M):
            variants = re.findall(rf"^FIXTURE_VARIANT_ADD\({fixture}, (\w+)", text, re.M)
            names += [".".join(filter(None, [fixture, each, name])) for each in variants or [""]]
        picked = [name for name in names if re.search(self.only, name)]
        assert picked, f"{self.program} has no case that matches {self.only}"
        return picked

    def script(self):
        choice = "".join(f" -r {name}" for name in self.cases()) if self.only else ""
        return (f"section {self.name}\n"
                f"{self.environment} {self.sources.name}/{self.program}{choice} 2>&1 || true\n")


class Boot:
    """One guest, booted when a test first asks for its result.

    `board(folder)` gives more options, as the functions of boards.py do. `before` and `after` are
    shell lines around the runs. A case may skip only with a reason that matches `may_skip`.
    """

    def __init__(self, name, target, runs, before="", after="", board=None, may_skip=(),
                 **options):
        self.name, self.target, self.runs, self.may_skip = name, target, runs, may_skip
        self._before, self._after, self._board, self._options = before, after, board, options
        self._outcome = None

    def __repr__(self):
        return self.name

    @property
    def result(self):
        if self._outcome is None:
            try:
                self._outcome = self._boot()
            except RigError as error:
                self._outcome = error
                raise
        if isinstance(self._outcome, RigError):
            pytest.fail(f"see this guest's first test: {str(self._outcome)[:200]}", pytrace=False)
        return self._outcome

    def output(self, section):
        return self.result.section(section).stdout

    def _boot(self):
        target = TARGETS[self.target]
        script = "\n".join([f"export SELFTEST_DRIVER={target.driver}", self._before,
                            *[run.script() for run in self.runs], "section after", self._after])
        with tempfile.TemporaryDirectory() as scratch:
            # QEMU 7.2 looks for an event counter's overflow one count early. With two cycles to an
            # instruction, the counter steps over that count.
            options = {"icount": 1, "timeout": 600, **self._options,
                       **(self._board(Path(scratch)) if self._board else {})}
            options["add"] = [*options.get("add", []),
                              *{selftests.programs(target, run.sources) for run in self.runs}]
            result = run_script(target, script, Path(scratch), **options)
        if result.returncode:
            raise RigError(f"the script failed:\n{result.stdout[-2000:]}{result.stderr[-2000:]}")
        return result


@dataclass
class Case:
    boot: Boot
    run: Run
    name: str

    def check(self):
        output = self.boot.output(self.run.name)
        assert f"\n1..{len(self.run.cases())}\n" in output, output
        name = re.escape(self.name)
        found = re.search(rf"^#  RUN +{name} \.\.\.\n(.*?)^(ok|not ok) \d+ {name}(?: # ([^\n]*))?$",
                          output, re.M | re.S)
        assert found, output
        said, verdict, note = found.groups()
        if verdict != "ok":
            pytest.fail(said, pytrace=False)
        if note:
            assert any(re.search(reason, note) for reason in self.boot.may_skip), note
            pytest.skip(note.removeprefix("SKIP "))


def each_case(*boots):
    cases = [Case(boot, run, name) for boot in boots for run in boot.runs for name in run.cases()]
    return pytest.mark.parametrize("case", cases, ids=[
        f"{case.boot}-{case.run.name}-{case.name.removeprefix('global.')}" for case in cases])
