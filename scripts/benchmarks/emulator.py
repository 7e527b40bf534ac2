# SPDX-License-Identifier: GPL-2.0-only
"""What modelling the Godson2E's counters costs QEMU, beside Debian's own QEMU.

Both boot the same kernel under -icount and run the same work: bzip2, which stays in user mode, or
dd of single bytes, which changes mode all the time. The figure is the host's CPU time for the whole
run. The last row has our QEMU count cycles and instructions, which Debian's cannot.
"""
import shlex
from collections.abc import Iterator
from pathlib import Path

from rig import godson2e, mips3_programs, product, workload
from rig.host import Word, install
from rig.initramfs import Initramfs
from rig.timing import Row, Skip, beside_best, time_commands

_BZIP2 = "for i in $(seq 12); do /bzip2 -kf /text; done"
_SYSTEM_CALLS = "dd if=/dev/zero of=/dev/null bs=1 count=100000"

# The work is checked, since a guest that fails at once would be very fast.
_INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t devtmpfs none /dev
mount -t proc none /proc
mount -t sysfs none /sys
{work} && echo finished
reboot -f
"""


def _boot(qemu: Word, work: str, initramfs: Path) -> list[Word]:
    kernel = godson2e.KERNELS["module"].build()
    archive = Initramfs()
    for folder in ("/dev", "/proc", "/sys"):
        archive.add_folder(folder)
    for name, path in {"/bin/busybox": mips3_programs.busybox(), "/perf": mips3_programs.perf(),
                       "/bzip2": workload.bzip2(godson2e.Godson2E()), "/text": workload.text(),
                       "/driver.ko": kernel.parent / product.MODULE}.items():
        archive.add(name, path)
    archive.add_bytes("/init", _INIT.format(work=work).encode())
    archive.write(initramfs)
    # Debian's QEMU aborts in this board's PCI scan.
    return ["sh", "-c", '"$@" | grep -c ^finished', "-",
            qemu, "-machine", "fuloong2e", "-vga", "none", "-nic", "none", "-display", "none",
            "-serial", "stdio", "-no-reboot", "-icount", "shift=1,sleep=off", "-kernel", kernel,
            "-initrd", initramfs,
            "-append", "console=ttyS0 quiet panic=-1 initcall_blacklist=pcibios_init"]


def run(folder: Path) -> Iterator[Row | Skip]:
    install("godson2e-peer")
    counted = f"insmod /driver.ko && /perf stat -e cycles,instructions sh -c {shlex.quote(_BZIP2)}"
    for name, ours, stock, target in [("counters off, bzip2", _BZIP2, _BZIP2, 0.5),
                                      ("counters off, dd", _SYSTEM_CALLS, _SYSTEM_CALLS, 0.5),
                                      ("counters on, bzip2", counted, _BZIP2, None)]:
        timings = time_commands({
            "ours": _boot(godson2e.qemu(), ours, folder / "ours.cpio"),
            "stock QEMU": _boot("qemu-system-mips64el", stock, folder / "stock.cpio")}, runs=3)
        yield beside_best(f"Godson2E emulator, {name}", timings, target, what="cpu")
