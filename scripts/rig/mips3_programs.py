# SPDX-License-Identifier: GPL-2.0-only
"""The user space of the Godson2E guest: busybox, perf and pmuctl, all static and MIPS III."""
import re
import shutil
from pathlib import Path

from . import cache, debian, mips3, product
from .host import JOBS, run
from .mips3 import CROSS_COMPILE

_ZLIB = """adler32 compress crc32 deflate gzclose gzlib gzread gzwrite infback inffast inflate
    inftrees trees uncompr zutil""".split()

# elfutils' configure insists on parts of glibc that libelf does not use.
_LIBELF_CONFIG = """
#define _GNU_SOURCE
#define HAVE_ERR_H 1
#define HAVE_DECL_MEMPCPY 1
#define HAVE_DECL_MEMRCHR 1
#define HAVE_DECL_REALLOCARRAY 1
#define HAVE_MREMAP 1
#define HAVE_VISIBILITY 1
#include <eu-config.h>
"""

# Folders of applets that a guest with no network, disk or logins has no use for.
_BUSYBOX_UNUSED = ["archival", "console-tools", "e2fsprogs", "init", "klibc-utils", "loginutils",
                   "mailutils", "miscutils", "networking", "printutils", "runit", "sysklogd",
                   "util-linux"]
_BUSYBOX_KEPT = """CPIO FEATURE_CPIO_O TAR FEATURE_TAR_CREATE FEATURE_TAR_GNU_EXTENSIONS GZIP GUNZIP
    ZCAT HALT POWEROFF REBOOT DEVMEM TIME CHRT DMESG FEATURE_DMESG_PRETTY GETOPT HEXDUMP MOUNT
    FEATURE_MOUNT_FLAGS UMOUNT SETSID SETPRIV TASKSET SU SETUIDGID""".split()
# For su. musl looks for groups through a socket first, and gives up if the kernel has none.
_BUSYBOX_KEPT.append("USE_BB_PWD_GRP")

_PERF_OPTIONS = ["WERROR=0", "EXTRA_CFLAGS=-g0", "LDFLAGS=-static", *(f"NO_{name}=1" for name in """
    AUXTRACE BPF_SKEL CAPSTONE DWARF JEVENTS JVMTI LIBAUDIT LIBBABELTRACE LIBBPF LIBCAP LIBCRYPTO
    LIBDEBUGINFOD LIBDW_DWARF_UNWIND LIBLLVM LIBNUMA LIBPERL LIBPFM4 LIBPYTHON LIBTRACEEVENT
    LIBUNWIND LIBZSTD LZMA SDT SHELLCHECK SLANG""".split())]


def compiler_with_libelf() -> Path:
    """The n64 compiler, with libelf and zlib on its search paths."""
    cc = mips3.compiler()

    def build(root: Path) -> None:
        zlib, elfutils = debian.source("zlib"), debian.source("elfutils")
        for header in (zlib / "zlib.h", zlib / "zconf.h", elfutils / "libelf/libelf.h",
                       elfutils / "libelf/gelf.h"):
            shutil.copy(header, root)
        mips3.write_compiler(root / "cc", [cc, "-isystem", root, f"-L{root}"])
        mips3.build_library(root / "libz.a", [cc, "-DHAVE_UNISTD_H", "-ffunction-sections"],
                            {name: [zlib / f"{name}.c"] for name in _ZLIB})

        (root / "private").mkdir()
        (root / "private/config.h").write_text(_LIBELF_CONFIG)
        sources = [*elfutils.glob("libelf/*.c"), elfutils / "lib/next_prime.c"]
        mips3.build_library(root / "libelf.a",
                            [root / "cc", "-DHAVE_CONFIG_H", f"-I{root}/private",
                             f"-I{elfutils}/libelf", f"-I{elfutils}/lib"],
                            {source.stem: [source] for source in sorted(sources)})
    return cache.entry("mips3-libelf", [str(cc), Path(__file__)], build) / "cc"


def busybox() -> Path:
    cc = mips3.compiler()

    def build(out: Path) -> None:
        tree = out / "tree"
        shutil.copytree(debian.source("busybox"), tree, symlinks=True)
        make = ("make", "-s", JOBS, f"CROSS_COMPILE={CROSS_COMPILE}", f"CC={cc}", "-C", tree)
        run(*make, "defconfig")
        unused = {name for folder in _BUSYBOX_UNUSED for file in (tree / folder).rglob("Config.in")
                  for name in re.findall(r"^config (\w+)", file.read_text(), re.M)}
        unused -= set(_BUSYBOX_KEPT)
        config = tree / ".config"
        config.write_text(re.sub(
            r"^CONFIG_(\w+)=y", lambda m: f"# CONFIG_{m[1]} is not set" if m[1] in unused else m[0],
            config.read_text(), flags=re.M))
        run("sh", "-c", 'yes "" | "$@" oldconfig', "-", *make)
        run(*make, "busybox")
        shutil.move(tree / "busybox", out)
        shutil.rmtree(tree)
    return cache.entry("mips3-busybox", [str(cc), Path(__file__)], build) / "busybox"


def perf() -> Path:
    """The kernel's own tools/perf, unchanged."""
    cc = compiler_with_libelf()

    def build(out: Path) -> None:
        objects = out / "objects"
        objects.mkdir()
        run("make", "-s", JOBS, "-C", debian.linux_source() / "tools/perf", "-f", "Makefile.perf",
            f"O={objects}", "ARCH=mips", f"CROSS_COMPILE={CROSS_COMPILE}", f"CC={cc}",
            *_PERF_OPTIONS, objects / "perf", env={"PYTHONDONTWRITEBYTECODE": "1"})
        run(f"{CROSS_COMPILE}strip", "-o", out / "perf", objects / "perf")
        shutil.rmtree(objects)
    return cache.entry("mips3-perf", [str(cc), Path(__file__)], build) / "perf"


def pmuctl() -> Path:
    return product.make("mips3", "pmuctl", "SMALL=1", f"CC={compiler_with_libelf()}", "LDFLAGS=-s")
