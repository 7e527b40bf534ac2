# SPDX-License-Identifier: GPL-2.0-only
"""Small ELF files for each kind of program and of table, in the form that binary.c reads."""
import gzip
import lzma
import re
import struct
import tempfile
from pathlib import Path

from elf_files import run

PLACES, ROLES, EI_PAD = 32, 4, 9
X86, ARM, MIPS = range(3)
SOURCE = """
int import(char *, ...);
static inline int twice(char *text) { return import(text) + import(text); }
__attribute__((noinline)) static int sized(int n) {
    char room[n] __attribute__((aligned(64)));
    while (twice(room)) n++;
    return n;
}
int pick(int n, char *text) {
    char large[40000];
    switch (n) {
    case 0: return import(large) + 1;
    case 1: return sized(n) * 3;
    case 2: return import(text, n);
    case 3: for (;;) import(0);
    case 4: return pick(n - 4, large) - 1;
    }
    return 0;
}
double scale(double x) { return x * import(0) + x; }
"""
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
BUILDS = [
    (X86, "x86_64-linux-gnu", ""), (X86, "i386-linux-gnu", ""),
    (X86, "x86_64-linux-gnu", "-fcf-protection -Wl,--no-eh-frame-hdr -s"),
    (X86, "x86_64-linux-gnu", f"-g {NO_TABLES}"),
    (ARM, "aarch64-linux-gnu", "-mbranch-protection=standard"), (ARM, "aarch64_be-linux-gnu", "-s"),
    (ARM, "armv7a-linux-gnueabihf", "-marm -funwind-tables"),
    (ARM, "armv7a-linux-gnueabihf", "-mthumb -funwind-tables -s"),
    (ARM, "armv7a-linux-gnueabihf", "-mthumb"),
    (MIPS, "mips64el-linux-gnuabi64", NO_TABLES), (MIPS, "mips-linux-gnu", f"{NO_TABLES} -s")]


def build(folder, triple, flags):
    (folder / "a.c").write_text(SOURCE)
    run("clang", f"--target={triple}", "-O2", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld",
        "-Wl,--build-id,-z,max-page-size=4096", *flags.split(), "a.c", cwd=folder)
    return folder / "a.out"


def places(path):
    """File offsets of samples: some in each section of code, and the most in .text."""
    offsets = []
    for name, start, size in re.findall(r"(\S+) +PROGBITS +\w+ (\w+) (\w+) \w+ +AX",
                                        run("readelf", "-SW", path)):
        count = PLACES if name == ".text" else 3
        spread = [int(start, 16) + int(size, 16) * n // count // 4 * 4 for n in range(count)]
        offsets = offsets + spread if name == ".text" else spread + offsets
    return struct.pack(f"<{PLACES}H", *offsets[:PLACES])


def in_each_role(path, arch):
    data = path.read_bytes() + places(path)
    return [data[:EI_PAD] + bytes([role, arch]) + data[EI_PAD + 2:] for role in range(ROLES - 1)]


def packed(folder):
    """Compressed sections, a symbol table inside a stripped file, and compressed modules."""
    plain, changed = build(folder, "x86_64-linux-gnu", f"-g {NO_TABLES}"), folder / "changed"
    (folder / "mini.xz").write_bytes(lzma.compress(plain.read_bytes(), lzma.FORMAT_XZ,
                                                   lzma.CHECK_NONE, preset=0))
    for options in (*[[f"--compress-debug-sections={how}"] for how in ("zlib", "zlib-gnu", "zstd")],
                    ["--strip-all", f"--add-section=.gnu_debugdata={folder}/mini.xz"]):
        run("objcopy", *options, plain, changed)
        yield from in_each_role(changed, X86)
    run("clang", "--target=x86_64-linux-gnu", "-O2", "-g", "-c", "a.c", cwd=folder)
    module = (folder / "a.o").read_bytes()
    for data in (module[:EI_PAD] + bytes([ROLES - 1]) + module[EI_PAD + 1:],
                 gzip.compress(module, mtime=0), lzma.compress(module, preset=0)):
        yield data + struct.pack(f"<{PLACES}H", *range(0, 8 * PLACES, 8))


def binary():
    with tempfile.TemporaryDirectory() as name:
        for arch, triple, flags in BUILDS:
            yield from in_each_role(build(Path(name), triple, flags), arch)
        yield from packed(Path(name))
