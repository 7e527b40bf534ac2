# SPDX-License-Identifier: GPL-2.0-only
"""Debian 12's cross compilers and QEMU on Debian 13, where install-packages leaves them out."""
import os
import re
from pathlib import Path

from . import cache, debian
from .host import install, package_list, run
from .initramfs import elf_machine

_PACKAGES = package_list("guest-tools")
_PROGRAMS = ["aarch64-linux-gnu-*", "arm-linux-gnueabihf-*", "mips64el-linux-gnuabi64-*",
             "qemu-system-*"]


def put_on_path() -> None:
    if debian.host_codename() == "trixie":
        root = cache.entry("guest-tools", [*_PACKAGES, Path(__file__)], _fetch)
        os.environ["PATH"] = f"{root / 'path'}:{os.environ['PATH']}"


def _fetch(root: Path) -> None:
    install("latest")
    # They take the host's C library, which the QEMU plugins that the host compiles need.
    debian.Archive(debian.host_arch()).unpack(_PACKAGES, root, dependencies=True, without=["libc6"])
    programs = [path for pattern in _PROGRAMS for path in root.glob(f"usr/bin/{pattern}")]
    (root / "path").mkdir()
    for program in programs:
        (root / "path" / program.name).symlink_to(program)

    libraries = [*root.glob("lib/*-linux-gnu"), *root.glob("usr/lib/*-linux-gnu")]
    passes = [*root.glob("usr/lib/gcc-cross/*/*/cc1"), *root.glob("usr/lib/gcc-cross/*/*/lto1")]
    for program in {path.resolve() for path in programs + passes}:
        if elf_machine(program):
            run("patchelf", "--force-rpath", "--set-rpath", ":".join(map(str, libraries)), program)

    # A C library's libc.so is a linker script, which names its parts by their installed paths.
    for script in root.glob("usr/*-linux-gnu*/lib/libc.so"):
        script.write_text(re.sub(r"(?<= )/usr/", f"{root}/usr/", script.read_text()))
