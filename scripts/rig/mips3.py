# SPDX-License-Identifier: GPL-2.0-only
"""A C compiler for MIPS III.

Debian's MIPS libc and libgcc use MIPS64r2 instructions, which a Loongson 2E lacks. So we pair
Debian's compiler with musl and a libgcc that are rebuilt from source, and link statically.
"""
import os
import shlex
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import cache, debian
from .host import CPUS, JOBS, Word, install, run

CROSS_COMPILE = "mips64el-linux-gnuabi64-"
ABI_FLAGS = {"n64": ["-mabi=64"], "o32": ["-mabi=32", "-mfp32"]}

_KERNEL_HEADERS = Path("/usr/mips64el-linux-gnuabi64/include")
_FLAGS = ["-march=mips3", "-Wa,-mno-fix-loongson3-llsc", "-fno-pie", "-static", "-Wl,--build-id"]
_MUSL_TARGETS = {"n64": "mips64el-linux-musl", "o32": "mipsel-linux-musl"}

# -g1 gives .debug_frame, the only way to unwind through a library on MIPS.
_LIBRARY_FLAGS = ["-O2", "-g1"]

_LIBGCC_FILES = ["libgcc/soft-fp", "libgcc/libgcc2.[ch]", "libgcc/gbl-ctors.h",
                 "libgcc/config/mips", "include/longlong.h", "gcc/tsystem.h"]
# libgcc includes these, and needs nothing from them.
_EMPTY_HEADERS = ["tconfig.h", "coretypes.h", "tm.h", "libgcc_tm.h", "filenames.h"]
# Sections of libgcc2.c. "si" is a word and "di" two, so with n64 they make the di and ti helpers.
_LIBGCC2 = """muldi3 negdi2 lshrdi3 ashldi3 ashrdi3 cmpdi2 ucmpdi2 divdi3 moddi3 divmoddi4 udivdi3
    umoddi3 udivmoddi4 absvsi2 absvdi2 addvsi3 addvdi3 subvsi3 subvdi3 mulvsi3 mulvdi3 negvsi2
    negvdi2 ffssi2 ffsdi2 clz clzsi2 clzdi2 ctzsi2 ctzdi2 clrsbsi2 clrsbdi2 popcount_tab popcountsi2
    popcountdi2 paritysi2 paritydi2 bswapsi2 bswapdi2 powisf2 powidf2 powitf2 mulsc3 muldc3 multc3
    divsc3 divdc3 divtc3 fixsfdi fixdfdi fixunssfsi fixunsdfsi fixunssfdi fixunsdfdi floatdisf
    floatdidf floatundisf floatundidf""".split()
# n64's long double is 128 bits wide, and done in software.
_SOFT_FLOAT = """addtf3 subtf3 multf3 divtf3 negtf2 eqtf2 getf2 letf2 unordtf2 extendsftf2
    extenddftf2 trunctfsf2 trunctfdf2 fixtfsi fixtfdi fixtfti fixunstfsi fixunstfdi fixunstfti
    floatsitf floatditf floattitf floatunsitf floatunditf floatuntitf""".split()


def compiler(abi: str = "n64") -> Path:
    """A program to use as CC, for the ABI n64 or o32."""
    install("kernel", "godson2e")
    return cache.entry(f"mips3-{abi}", [debian.codename(), Path(__file__)],
                       lambda root: _build(root, abi)) / "cc"


def write_compiler(path: Path, command: Sequence[Word]) -> None:
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)


def build_library(library: Path, command: Sequence[Word],
                  objects: Mapping[str, Sequence[Word]]) -> None:
    """Archives the named objects, each compiled by command with its own further arguments."""
    with tempfile.TemporaryDirectory() as scratch:
        def compile_object(name: str) -> str:
            run(*command, *_LIBRARY_FLAGS, *objects[name], "-c", "-o", f"{scratch}/{name}.o")
            return f"{scratch}/{name}.o"
        with ThreadPoolExecutor(CPUS) as pool:
            run(f"{CROSS_COMPILE}ar", "rcs", library, *pool.map(compile_object, objects))


def _build(root: Path, abi: str) -> None:
    gcc = [f"{CROSS_COMPILE}gcc", *_FLAGS, *ABI_FLAGS[abi]]
    with tempfile.TemporaryDirectory(dir=root) as scratch:
        run(debian.source("musl") / "configure", f"--prefix={root}", "--disable-shared",
            "--disable-wrapper", f"--target={_MUSL_TARGETS[abi]}", f"CC={shlex.join(gcc)}",
            f"CROSS_COMPILE={CROSS_COMPILE}", f"CFLAGS={shlex.join(_LIBRARY_FLAGS)}",
            cwd=Path(scratch))
        run("make", "-s", JOBS, "install", cwd=Path(scratch))
    for folder in ("asm", "asm-generic", "linux"):
        shutil.copytree(_KERNEL_HEADERS / folder, root / "include" / folder)

    own_headers = run(*gcc, "-print-file-name=include").strip()
    write_compiler(root / "cc", [*gcc, "-nostdinc", "-isystem", root / "include",
                                 "-isystem", own_headers, f"-B{root}/lib", f"-L{root}/lib"])
    _build_libgcc(root, abi)

    # These hide Debian's. C on musl needs nothing from them.
    run(f"{CROSS_COMPILE}ar", "rcs", root / "lib/libgcc_eh.a")
    for name in ("crtbeginT.o", "crtend.o"):
        run(root / "cc", "-x", "c", "-c", os.devnull, "-o", root / "lib" / name)


def _build_libgcc(root: Path, abi: str) -> None:
    source = cache.entry("libgcc-source", [debian.codename(), *_LIBGCC_FILES, *_EMPTY_HEADERS],
                         _fetch_libgcc)
    objects: dict[str, Sequence[Word]] = {
        name: [f"-DL_{name}", source / "libgcc/libgcc2.c"] for name in _LIBGCC2}
    if abi == "n64":
        objects |= {name: [source / f"libgcc/soft-fp/{name}.c"] for name in _SOFT_FLOAT}
    includes = [f"-I{source / folder}" for folder in (".", "gcc", "include", "libgcc/config/mips")]
    build_library(root / "lib/libgcc.a",
                  [root / "cc", "-fbuilding-libgcc", "-DMIN_UNITS_PER_WORD=__SIZEOF_LONG__",
                   "-DLIBGCC2_UNITS_PER_WORD=__SIZEOF_LONG__", *includes], objects)


def _fetch_libgcc(folder: Path) -> None:
    debian.Archive("arm64").unpack(["gcc-12-source"], folder, only=["./usr/src/*/gcc-*.tar.xz"])
    run("tar", "-x", "--no-same-owner", "--strip-components=1", "--wildcards", "-f",
        next(folder.glob("usr/src/*/gcc-*.tar.xz")), *(f"*/{name}" for name in _LIBGCC_FILES),
        cwd=folder)
    shutil.rmtree(folder / "usr")
    for name in _EMPTY_HEADERS:
        (folder / name).touch()
