# SPDX-License-Identifier: GPL-2.0-only
"""Runs programs on the host and installs its packages."""
import functools
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CPUS = len(os.sched_getaffinity(0))
JOBS = f"-j{CPUS}"

# What a surrounding make or the user's shell sets for the host's compiler breaks cross builds.
_HOST_BUILD_SETTINGS = set("""MAKEFLAGS MFLAGS MAKELEVEL CC CXX AR LD CFLAGS CXXFLAGS CPPFLAGS
    LDFLAGS LDLIBS CPATH C_INCLUDE_PATH LIBRARY_PATH DESTDIR BUILD SMALL ARCH CROSS_COMPILE
    PKG_CONFIG LLVM KBUILD_OUTPUT KCFLAGS KCONFIG_CONFIG""".split())

Word = str | Path


class RigError(Exception):
    """A failure whose message is all that the user needs."""


class UsageError(RigError):
    """The request itself is wrong."""


def say(message: str) -> None:
    print(f"rig: {message}", file=sys.stderr, flush=True)


def run(*command: Word, cwd: Path | None = None, env: Mapping[str, str] | None = None,
        with_errors: bool = False) -> str:
    """Returns the command's standard output. A failure raises with the end of what it printed."""
    inherited = {name: value for name, value in os.environ.items()
                 if name not in _HOST_BUILD_SETTINGS}
    # Children inherit the cache's build locks, which so outlast a rig that is killed.
    result = subprocess.run(command, cwd=cwd, env={**inherited, "LC_ALL": "C", **(env or {})},
                            stdin=subprocess.DEVNULL, capture_output=True, text=True,
                            errors="replace", close_fds=False, check=False)
    if result.returncode:
        lines = result.stdout.splitlines()[-20:] + result.stderr.splitlines()[-60:]
        raise RigError("\n".join([f"failed: {shlex.join(map(str, command))}", *lines]))
    return result.stdout + result.stderr if with_errors else result.stdout


def files_read_by(*compile_command: Word) -> list[Path]:
    """The sources of a compiler's command and their headers, but for the system's."""
    # -MM would also leave out all that our own headers for programs include.
    words = re.findall(r"(?:\\.|[^\s\\])+", run(*compile_command, "-M", cwd=ROOT))
    paths = [ROOT / re.sub(r"\\(.)", r"\1", word) for word in words if not word.endswith(".o:")]
    return [path for path in paths if path.is_relative_to(ROOT) or not path.is_relative_to("/usr")]


@functools.cache
def install(*topics: str) -> None:
    """Installs what is missing of the lists scripts/packages/TOPIC.txt."""
    if subprocess.run([ROOT / "scripts/install-packages", *topics], check=False).returncode:
        raise RigError("could not install the Debian packages named above")


def package_list(topic: str) -> list[str]:
    lines = (ROOT / f"scripts/packages/{topic}.txt").read_text().splitlines()
    return [name for line in lines for name in line.partition("#")[0].split()]
