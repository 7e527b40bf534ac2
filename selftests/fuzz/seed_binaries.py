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
# What compilers seldom write, as bytes: each goes before some instructions of one function.
RARE_RULES = [
    "0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22",  # a stub's CFA
    "0x10, 6, 3, 0x76, 16, 0x06",  # saved at a computed place
    "0x16, 3, 17, 0x08, 1, 0x09, 2, 0x1e, 0x0a, 3, 0, 0x1c, 0x0d, 4, 0, 0, 0, 0x13, 0x23, 5",
    "0x16, 12, 9, 0x92, 7, 0, 0x10, 1, 0x22, 0x11, 0x7f, 0x22",  # computed, as is the one above
    "0x0a, 0x12, 7, 0x7e, 0x13, 0x7d, 0x2e, 8",  # remembered, and signed forms
    "0x05, 3, 2, 0x11, 12, 2, 0x14, 13, 1, 0x15, 14, 1, 0x09, 15, 3",
    "0x0b, 0x06, 3, 0x07, 12, 0x08, 13"]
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


def with_rare_rules():
    return "void rare(void) {" + "".join(
        f'asm(".cfi_escape {rule}; .fill 16, 1, 0x90");' for rule in RARE_RULES) + "}"


def build(folder, triple, flags, source=SOURCE):
    (folder / "a.c").write_text(source)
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
        yield from in_each_role(build(Path(name), "x86_64-linux-gnu", "-s", with_rare_rules()), X86)
