# SPDX-License-Identifier: GPL-2.0-only
"""Downloads and builds, kept outside the checkout and keyed by their inputs.

An entry is built in place, so that paths in it stay valid, and counts only once its stamp exists.
Each process holds a shared lock on the entries it uses, which keeps them from being pruned.
"""
import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from .host import RigError, say

CACHE = Path(os.environ.get("PMUCTL_CACHE") or
             Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pmuctl").resolve()

Input = str | Path

_in_use: dict[Path, int] = {}


def entry(name: str, inputs: Sequence[Input], build: Callable[[Path], object],
          keep: int = 2, announce: bool = True) -> Path:
    """Returns the folder that build(folder) filled, once, for these inputs.

    A Path stands for its content (a file or a whole folder), a str for itself: to depend on
    another entry, pass str(that entry). Where the way of building matters, pass the Python file
    that holds it. The `keep` last used entries of a name survive.
    """
    home = CACHE / name / digest(inputs)
    product, stamp = home / "out", home / "done"
    _hold(home)
    if not stamp.exists():
        with locked(home / "lock", waiting_for=name):
            if not stamp.exists():
                if announce:
                    say(f"preparing {name}")
                shutil.rmtree(product, ignore_errors=True)
                product.mkdir()
                build(product)
                if digest(inputs) != home.name:
                    raise RigError(f"the sources of {name} changed while it was built; run again")
                stamp.touch()
                _prune(home.parent, keep)
    os.utime(home)
    return product


def digest(inputs: Iterable[Input]) -> str:
    parts: list[bytes] = []
    for item in inputs:
        if isinstance(item, str):
            parts.append(item.encode())
        elif item.is_dir():
            for file in sorted(path for path in item.rglob("*") if path.is_file()):
                parts += [bytes(file.relative_to(item)), file.read_bytes()]
        else:
            parts.append(item.read_bytes())
    return hashlib.sha256(b"".join(b"%d:%b" % (len(p), p) for p in parts)).hexdigest()[:16]


@contextlib.contextmanager
def locked(path: Path, waiting_for: str | None = None) -> Iterator[None]:
    """Excludes other processes. If the holder is broken off, it lasts while its children live."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w") as lock:
        os.set_inheritable(lock.fileno(), True)
        if not _try_lock(lock.fileno()):
            if waiting_for:
                say(f"waiting for another process that prepares {waiting_for}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
        fcntl.flock(lock, fcntl.LOCK_UN)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _hold(home: Path) -> None:
    while home not in _in_use:
        home.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            descriptor = os.open(home, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            if os.fstat(descriptor).st_nlink:
                _in_use[home] = descriptor
            else:  # pruned while we waited
                os.close(descriptor)


def _prune(family: Path, keep: int) -> None:
    with locked(family / "lock"):
        homes = sorted((home for home in family.iterdir() if home.is_dir()),
                       key=lambda home: ((home / "done").exists(), home.stat().st_mtime))
        for home in homes[:-keep]:
            descriptor = os.open(home, os.O_RDONLY)
            if _try_lock(descriptor):
                (home / "done").unlink(missing_ok=True)
                shutil.rmtree(home)
            os.close(descriptor)
