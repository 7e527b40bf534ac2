# SPDX-License-Identifier: GPL-2.0-only
"""pmuctl with other compilers, C libraries and word sizes. -O0 keeps these builds cheap."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from rig import cross, debian, mips3_libraries, product, workload
from rig.host import JOBS, ROOT, install, package_list, run
from rig.initramfs import elf_machine, needed_libraries
from rig.targets import TARGETS

EM_ARM = 40
STRICT = ["CFLAGS=-O0", "WERROR=-Werror"]


@pytest.fixture(scope="module")
def armhf_root():
    install("builds")
    libraries = [name for name in package_list("build") if name.endswith("-dev")]
    return debian.binaries("armhf-root", "armhf", libraries, dependencies=True)


def cross_install(sysroot, destination, *more):
    """As a build system for boards calls it. Returns what make said."""
    prefix = "arm-linux-gnueabihf-"
    _, pkg_config = cross.make_variables(prefix, sysroot)
    return run("make", "-s", JOBS, "install", "BUILD=build/guest/armhf", f"CROSS_COMPILE={prefix}",
               f"CPPFLAGS=--sysroot={sysroot}", f"LDFLAGS=--sysroot={sysroot}", pkg_config, *STRICT,
               f"DESTDIR={destination}", "PREFIX=/usr", *more, cwd=ROOT, with_errors=True)


def test_a_cross_install_takes_its_man_pages_from_a_native_pmuctl(armhf_root, tmp_path):
    cross_install(armhf_root, tmp_path, "MANUAL_FROM=build/pmuctl")
    assert elf_machine(tmp_path / "usr/bin/pmuctl") == EM_ARM
    assert (tmp_path / "usr/share/man/man1/pmuctl-record.1").exists()


def test_a_32_bit_cross_install_counts_records_and_reports(armhf_root, vm, tmp_path):
    said = cross_install(armhf_root, tmp_path)
    assert "MANUAL_FROM" in said or (tmp_path / "usr/share/man/man1/pmuctl.1").exists()
    folder = tmp_path / "usr/bin"
    for library in needed_libraries([folder / "pmuctl"], armhf_root):
        shutil.copy(library, folder)
    result = vm("arm64", """
        pmuctl32() { bin/ld-linux-armhf.so.3 --library-path bin bin/pmuctl "$@"; }
        section stat; pmuctl32 stat -x, -e instructions:u ./bzip2 -kf manual.html
        section perf; perf stat -x, -e instructions:u ./bzip2 -kf manual.html
        pmuctl32 record -g ./bzip2 -kf manual.html
        section ours; pmuctl32 report --json --children
        section native; pmuctl report --json --children
    """, add=[folder, workload.bzip2(TARGETS["arm64"]), workload.text()])
    ours, perf = (int(result.section(name).stderr.split(",")[0]) for name in ("stat", "perf"))
    assert ours == pytest.approx(perf, rel=0.01)
    [event] = json.loads(result.section("ours").stdout)["events"]
    assert event["samples"] > 100 and "BZ2_blockSort" in [row["symbol"] for row in event["rows"]]
    assert [event] == json.loads(result.section("native").stdout)["events"]


def test_every_file_compiles_with_musl(tmp_path):
    """The Godson2E guests run the board build on musl. This adds the files that it leaves out."""
    for name in ("elfutils", "capstone", "traceevent", "libiberty", "libdeflate.h"):
        (tmp_path / name).symlink_to(Path("/usr/include") / name)
    flags = run("make", "-s", "print-cppflags", "PKG_CONFIG=true", cwd=ROOT).splitlines()
    assert run(mips3_libraries.compiler(), *flags, "-idirafter", tmp_path, "-Wall", "-fsyntax-only",
               *sorted(ROOT.glob("cli/*/*.c")), cwd=ROOT, with_errors=True) == ""


def test_the_board_build_and_the_full_one_work_with_clang():
    install("builds")
    # Only when it optimises does clang drop every call that FULL_BUILD guards.
    for name, more in ("clang", []), ("clang-small", ["SMALL=1", "CFLAGS=-O1"]):
        program = product.make(name, "pmuctl", "CC=clang", *STRICT, *more)
        counted = subprocess.run([program, "stat", "-x,", "-e", "page-faults", "true"], check=True,
                                 capture_output=True, text=True).stderr
        assert int(counted.split(",")[0]) > 10
