# SPDX-License-Identifier: GPL-2.0-only
"""The godson2e target: a Fuloong 2E in Debian's QEMU, patched to model the counters."""
import shutil
from collections.abc import Sequence
from pathlib import Path

from . import cache, debian, mips3, mips3_programs, product
from .host import JOBS, ROOT, UsageError, install, run
from .kernel import CONFIGS, Kernel
from .target import Job, Machine, Target

CPU = "Loongson-2E"
KERNEL_PATCHES = sorted(ROOT.glob("scripts/patches/linux/*.patch"))

# The 2F's patch, and one that wires the emulated board as a 2F's is.
_SHARED_LINE_PATCHES = [*ROOT.glob("scripts/patches/linux/*-lemote2f-*.patch"),
                        *ROOT.glob("scripts/patches/emulated/*.patch")]
_QEMU_PATCHES = sorted(ROOT.glob("scripts/patches/qemu/*.patch"))
_QEMU_DEVICES = """FULOONG VT82C686 SEMIHOSTING PCI ISA_BUS SMBUS_EEPROM PARALLEL PCKBD ACPI
    MIPS_ITU VIRTIO_SERIAL""".split()
_QEMU_OPTIONS = """--target-list=mips64el-softmmu --without-default-features
    --without-default-devices --with-devices-mips64el=rig --with-git-submodules=ignore
    --enable-fdt=system --enable-tcg --enable-plugins --disable-debug-info --disable-werror
    --disable-install-blobs""".split()

_KERNEL_ARGS = ["console=ttyS0", "virtio_mmio.device=512@0x1ff80000:5"]
_MODULE, _BUILT_IN = ["CONFIG_PMUCTL_PMU=m"], ["CONFIG_PMUCTL_PMU=y"]


def _kernel(driver_options: Sequence[str], patches: Sequence[Path] = tuple(KERNEL_PATCHES),
            lockdep: bool = False) -> Kernel:
    fragments = ["godson2e", "lockdep", "lockdep-mips"] if lockdep else ["godson2e"]
    return Kernel("godson2e-lockdep" if lockdep else "godson2e", "mips", mips3.CROSS_COMPILE,
                  "vmlinux", [CONFIGS / f"{fragment}.config" for fragment in fragments],
                  patches, driver_options)


KERNELS = {
    "module": _kernel(_MODULE),
    "builtin": _kernel(_BUILT_IN),
    "unpatched": _kernel(_MODULE, patches=[]),
    "shared": _kernel(_MODULE, patches=_SHARED_LINE_PATCHES),
    "lockdep": _kernel([*_BUILT_IN, "CONFIG_PMUCTL_PMU_KUNIT_TEST=y"], lockdep=True),
}


def qemu() -> Path:
    def build(out: Path) -> None:
        install("kernel", "godson2e")
        tree = out / "tree"
        run("cp", "-al", debian.source("qemu"), tree)
        for patch in _QEMU_PATCHES:
            run("patch", "-p1", "--batch", "--forward", "-i", patch, cwd=tree)
        (tree / "configs/devices/mips64el-softmmu/rig.mak").write_text(
            "".join(f"CONFIG_{device}=y\n" for device in _QEMU_DEVICES))
        run("./configure", *_QEMU_OPTIONS, cwd=tree)
        run("ninja", JOBS, "-C", tree / "build", "qemu-system-mips64el")
        shutil.move(tree / "build/qemu-system-mips64el", out)
        shutil.rmtree(tree)
    inputs: list[cache.Input] = [debian.host_codename(), *_QEMU_PATCHES, *_QEMU_DEVICES,
                                 *_QEMU_OPTIONS]
    return cache.entry("qemu-godson2e", inputs, build) / "qemu-system-mips64el"


def _address(kernel: Path, symbol: str) -> str:
    lines = (kernel.parent / "System.map").read_text().splitlines()
    return next(f"0x{line.split()[0]}" for line in lines if line.endswith(f" {symbol}"))


class Godson2E(Target):
    name = "godson2e"
    summary = "a Fuloong 2E with 6.12 and our patch, our driver as a module"
    kernels = list(KERNELS)
    most_megabytes = 70  # of 256: they fill a tmpfs, which gets half of what the archive leaves
    has_device_tree = False
    elf_machines = (8,)  # EM_MIPS
    compiler_name = "scripts/godson2e-cc"

    def cc(self) -> list[str]:
        return [str(mips3.compiler())]

    def build_module(self, source: Path, kernel: str | None = None) -> Path:
        install("godson2e")
        return KERNELS[kernel or "module"].build_module(source)

    def machine(self, job: Job) -> Machine:
        variant = KERNELS[job.kernel or "module"]
        install("godson2e")
        kernel = variant.build()
        cpu = f"{job.cpu or CPU},idle-pc={_address(kernel, 'arch_cpu_idle')}"
        if job.kernel == "shared":
            cpu += ",pmu-shared=on"
        return Machine(
            qemu=[str(qemu()), "-machine", "fuloong2e", "-cpu", cpu, "-vga", "none"],
            kernel=kernel, kernel_args=list(_KERNEL_ARGS),
            files={"/bin/busybox": mips3_programs.busybox(), "/usr/bin/perf": mips3_programs.perf(),
                   "/usr/bin/pmuctl": mips3_programs.pmuctl()},
            module=kernel.parent / product.MODULE if variant.modular else None,
            icount_shift=1)  # one instruction a cycle, at 500 MHz

    def check(self, job: Job) -> None:
        super().check(job)
        modular = KERNELS[job.kernel or "module"].modular
        for wrong, message in [
                (job.smp != 1, "--smp: a Fuloong 2E has one CPU"),
                (job.acpi or job.dtb, "a Fuloong 2E has neither ACPI nor a device tree"),
                (job.packages, "--package: Debian's MIPS programs do not run on MIPS III; build "
                               "the program with scripts/godson2e-cc and use --add"),
                (job.cpu and job.cpu.split(",")[0] != CPU,
                 f"--cpu: godson2e takes only {CPU}[,PROPERTY=VALUE]...; see docs/godson2e.md"),
                (job.icount == 0, "--icount 0 would run two instructions a cycle; use 1 or more"),
                (job.no_load and not modular, "--no-load needs the driver as a module")]:
            if wrong:
                raise UsageError(message)


TARGETS = [Godson2E()]
