# SPDX-License-Identifier: GPL-2.0-only
"""Builds the checkout's own driver and pmuctl for a guest, through the Makefile."""
import shutil
from pathlib import Path

from . import cache
from .host import JOBS, ROOT, Word, install, run

MODULE = "pmuctl_pmu.ko"
MAKE_ARGUMENTS = "make-arguments"  # a file that a module's source folder may have


def make(name: str, goal: str, *variables: str) -> Path:
    """Brings build/guest/NAME/GOAL up to date and returns it."""
    install("build")
    folder = Path("build/guest") / name
    with cache.locked(ROOT / folder / "lock"):
        run("make", "-s", JOBS, f"BUILD={folder}", *variables, folder / goal, cwd=ROOT)
    return ROOT / folder / goal


def driver_source() -> Path:
    """The driver with its generated tables, laid out for an out-of-tree build."""
    return make("source", "driver-source")


def module(name: str, source: Path, headers: Path, *variables: str) -> Path:
    """Builds a folder with a Kbuild file against kernel headers; returns its one module.

    What the build printed lies beside the module, as "messages".
    """
    def build(out: Path) -> None:
        install("kernel")
        names = sorted(str(file.relative_to(source)) for file in source.rglob("*")
                       if file.is_file())
        objects = cache.entry(f"module-{name}-objects", [str(headers), *variables, *names],
                              lambda _: None, keep=4, announce=False)
        with cache.locked(objects / "lock", waiting_for=f"module-{name}"):
            _update_module(source, names, objects, out, ["-C", headers, *variables])
    folder = cache.entry(f"module-{name}", [source, str(headers), *variables, Path(__file__)],
                         build, keep=16)
    return next(folder.glob("*.ko"))


def _update_module(source: Path, names: list[str], objects: Path, out: Path,
                   arguments: list[Word]) -> None:
    """Compiles only what changed since the last build in objects, if that one came to its end."""
    work, whole = objects / "work", objects / "whole"
    own = [word for file in source.glob(MAKE_ARGUMENTS) for word in file.read_text().split()]
    if own or not whole.exists():  # own arguments ask for messages on every file
        shutil.rmtree(work, ignore_errors=True)
    whole.unlink(missing_ok=True)
    for name in names:
        run("install", "-CD", "-m644", source / name, work / name)
    (out / "messages").write_text(run("make", "-s", JOBS, *arguments, f"M={work}", *own, "modules",
                                      with_errors=True))
    whole.touch()
    shutil.copy(next(work.rglob("*.ko")), out)
