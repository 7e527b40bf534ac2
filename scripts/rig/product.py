# SPDX-License-Identifier: GPL-2.0-only
"""Builds the checkout's own driver and pmuctl for a guest, through the Makefile."""
import shutil
from pathlib import Path

from . import cache
from .host import JOBS, ROOT, install, run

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
        work = Path(shutil.copytree(source, out / "work"))
        own = [word for file in work.glob(MAKE_ARGUMENTS) for word in file.read_text().split()]
        (out / "messages").write_text(run("make", "-s", JOBS, "-C", headers, f"M={work}",
                                          *variables, *own, "modules", with_errors=True))
        shutil.move(next(work.rglob("*.ko")), out)
        shutil.rmtree(work)
    folder = cache.entry(f"module-{name}", [source, str(headers), *variables], build, keep=16)
    return next(folder.glob("*.ko"))
