# SPDX-License-Identifier: GPL-2.0-only
"""What to run in a guest, and what a target supplies to run it."""
import abc
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from .host import UsageError
from .initramfs import size_in_megabytes


@dataclass(frozen=True)
class Job:
    """The options of scripts/vm, which its --help explains."""
    command: Sequence[str] = ()
    add: Sequence[Path] = ()
    get: Sequence[str] = ()
    cpu: str | None = None
    smp: int = 1
    icount: int | str | None = None  # a shift or "off"; None: the target's shift on one CPU
    kernel: str | None = None
    append: Sequence[str] = ()
    module_args: Sequence[str] = ()
    no_load: bool = False
    acpi: bool = False
    machine: Sequence[str] = ()
    dtb: Path | None = None
    qemu_args: Sequence[str] = ()
    packages: Sequence[str] = ()
    console: Path | None = None
    timeout: float = 300

    def added_names(self) -> list[str]:
        """What the files of `add` are called in the guest."""
        return [Path(os.path.abspath(path)).name for path in self.add]

    def driver_parameters(self) -> list[str]:
        return " ".join(self.module_args).split()


@dataclass
class Machine:
    """One guest, built and ready to boot."""
    qemu: list[str]  # program, board, CPU and memory; the board has virtio-mmio
    kernel: Path
    kernel_args: list[str]  # at least console=; QEMU's first serial port is the console
    files: dict[str, Path]  # by path in the guest: /bin/busybox, perf and pmuctl at least
    prepare: list[str] = field(default_factory=list)  # shell lines that load virtio's drivers
    module: Path | None = None  # our driver, unless it is built in
    libraries: Path | None = None  # a root folder with what dynamic programs need
    icount_shift: int = 0


def _check_names(option: str, names: list[str]) -> None:
    for name in names:
        if name in ("", ".."):
            raise UsageError(f"{option} needs a path that ends in a name")
        if names.count(name) > 1:
            raise UsageError(f"{option}: two files would both be called {name}; rename one")


class Target(abc.ABC):
    """Making one costs nothing: its methods install, fetch and build on demand."""
    name: str
    summary: str
    driver = "ours"  # or "mainline"
    kernels: Sequence[str] = ()  # what --kernel takes
    most_megabytes: int  # of added files
    has_device_tree: bool
    elf_machines: Sequence[int]  # whose programs it runs
    compiler_name: str  # as users type it

    def check(self, job: Job) -> None:
        """Refuses a job that cannot work, before anything is built. A target adds its own rules."""
        if job.kernel and job.kernel not in self.kernels:
            raise UsageError(f"{self.name} has no --kernel {job.kernel}; its choices: "
                             f"{', '.join(self.kernels) or 'none'}")
        if job.module_args and (job.no_load or self.driver != "ours"):
            raise UsageError("--module-args would have no effect, as our driver is not loaded; "
                             "with --no-load, give them to insmod")
        for path in job.add:
            if not (path.is_file() or path.is_dir()):
                raise UsageError(f"{path}: no such file or folder")
        if job.dtb and not job.dtb.is_file():
            raise UsageError(f"{job.dtb}: no such file")
        # The console is read back, to look for the kernel's warnings.
        if job.console and job.console.exists() and not job.console.is_file():
            raise UsageError(f"--console needs a regular file, which {job.console} is not")
        if size_in_megabytes(job.add) > self.most_megabytes:
            raise UsageError(f"--add takes {self.most_megabytes} MB at most on {self.name}, as the "
                             "guest keeps all in RAM")
        _check_names("--add", job.added_names())
        _check_names("--get", [PurePosixPath(name).name for name in job.get])

    @abc.abstractmethod
    def cc(self) -> list[str]:
        """The command that compiles and links C for the guest."""

    @abc.abstractmethod
    def machine(self, job: Job) -> Machine:
        """Builds the guest for a job that check() has passed."""

    @abc.abstractmethod
    def build_module(self, source: Path, kernel: str | None = None) -> Path:
        """Builds a folder with a Kbuild file for the guest's kernel; returns the module."""
