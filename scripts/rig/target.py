# SPDX-License-Identifier: GPL-2.0-only
"""What to run in a guest, and what a target supplies to run it."""
import abc
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .host import RigError


class UsageError(RigError):
    """The request itself is wrong."""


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


@dataclass
class Machine:
    """One guest, built and ready to boot."""
    qemu: list[str]  # program, board, CPU, memory, and a device on the chardev named "channel"
    kernel: Path
    kernel_args: list[str]  # at least console=; QEMU's first serial port is the console
    channel: str  # the guest's device file for that chardev; a tty is made raw
    files: dict[str, Path]  # by path in the guest: /bin/busybox, perf and pmuctl at least
    prepare: list[str] = field(default_factory=list)  # shell lines that bring the channel up
    module: Path | None = None  # our driver, unless it is built in
    libraries: Path | None = None  # a root folder with what dynamic programs need
    icount_shift: int = 0


class Target(abc.ABC):
    """Making one costs nothing: its methods install, fetch and build on demand."""
    name: str
    summary: str
    driver = "ours"  # or "mainline"
    kernels: Sequence[str] = ()  # what --kernel takes

    @abc.abstractmethod
    def cc(self) -> list[str]:
        """The command that compiles and links C for the guest."""

    @abc.abstractmethod
    def machine(self, job: Job) -> Machine:
        """Raises UsageError, before it builds anything, for an option that it cannot honour."""

    @abc.abstractmethod
    def build_module(self, source: Path, kernel: str | None = None) -> Path:
        """Builds a folder with a Kbuild file for the guest's kernel; returns the module."""
