# SPDX-License-Identifier: GPL-2.0-only
"""A real program to profile: bzip2, from Debian's source, with symbols and frame pointers."""
from pathlib import Path

from . import debian
from .cross import compile_c
from .target import Target

_FILES = "bzip2 blocksort bzlib compress crctable decompress huffman randtable".split()


def bzip2(target: Target) -> Path:
    source = debian.source("bzip2")
    return compile_c(target, [source / f"{name}.c" for name in _FILES],
                     "-g", "-fno-omit-frame-pointer", "-D_FILE_OFFSET_BITS=64")


def text() -> Path:
    """200 kB for it to compress: its own manual."""
    return debian.source("bzip2") / "manual.html"
