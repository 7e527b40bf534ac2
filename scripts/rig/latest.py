# SPDX-License-Identifier: GPL-2.0-only
"""The newest kernel and perf in the backports of Debian's current release, on any host.

Their programs need a newer C library than the host may have, so each is tied to that release's
loader and libraries in the cache. What is fetched stays until the cache's latest-* are removed.
"""
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian
from .host import install, run
from .initramfs import elf_machine, needed_libraries

GUEST_PREFIX = Path("/usr/local")

_PERF_LIBRARIES = "lib/perf"


def _archive(arch: str) -> debian.Archive:
    return debian.Archive(arch, latest=True)


def _tie(program: Path, libraries: Path) -> None:
    """Makes a dynamic program take its loader and all its libraries from one folder."""
    install("latest")
    if loader := re.search(r"interpreter: (.*)\]", run("readelf", "-lW", program)):
        # In the other order, or in one call, patchelf 0.18 ruins gcc's cc1.
        run("patchelf", "--force-rpath", "--set-rpath", libraries, program)
        run("patchelf", "--set-interpreter", libraries / Path(loader[1]).name, program)


def _perf_folder(archive: debian.Archive, prefix: Path | None) -> Path:
    """Has bin/perf and its libraries, to run where it lies or else under prefix."""
    def fetch(out: Path) -> None:
        for folder in ("bin", _PERF_LIBRARIES):
            (out / folder).mkdir(parents=True)
        with tempfile.TemporaryDirectory(dir=out) as scratch:
            archive.unpack(["linux-perf"], Path(scratch), dependencies=True)
            program = Path(shutil.copy(f"{scratch}/usr/bin/perf", out / "bin"))
            for library in needed_libraries([program], Path(scratch)):
                shutil.copy(library, out / _PERF_LIBRARIES)
        _tie(program, (prefix or out) / _PERF_LIBRARIES)
    name, suite = ("latest", debian.BACKPORTS) if archive.latest else ("stock", debian.codename())
    return cache.entry(f"{name}-perf-{archive.arch}", [suite, str(prefix)], fetch)


def perf() -> Path:
    """The newest perf, for the host. It is a plain program, with no wrapper to time."""
    return _perf_folder(_archive(debian.host_arch()), None) / "bin/perf"


def perf_6_1() -> Path:
    """Debian 12's, for a host that has a newer one."""
    return _perf_folder(debian.Archive(debian.host_arch()), None) / "bin/perf"


def guest_perf() -> Path:
    """A folder to put at GUEST_PREFIX in an arm64 guest."""
    return _perf_folder(_archive("arm64"), GUEST_PREFIX)


def kernel_releases() -> dict[str, str]:
    """By series, such as 7.2, its last release that has headers. The newest comes last."""
    def look_up(out: Path) -> None:
        names = _archive("arm64").apt("apt-cache", "pkgnames", "linux-headers-")
        (out / "names").write_text(names)
    names = cache.entry("latest-releases", [debian.BACKPORTS, "names"], look_up, announce=False)
    releases = re.findall(r"^linux-headers-(\d[^-\n]*-arm64)$", (names / "names").read_text(), re.M)
    releases.sort(key=lambda release: [int(number) for number in re.findall(r"\d+", release)])
    return {".".join(re.findall(r"\d+", release)[:2]): release for release in releases}


@dataclass(frozen=True)
class LatestKernel:
    """The last of Debian's arm64 kernels of a series, by default of the newest."""
    series: str | None = None

    def image(self) -> Path:
        return self._binaries() / "vmlinuz"

    def channel_modules(self) -> list[Path]:
        """The rest of virtio is built in."""
        return [self._binaries() / "virtio_mmio.ko"]

    def headers(self) -> Path:
        return self._tools() / f"usr/src/linux-headers-{self._release()}"

    def compiler(self) -> Path:
        """The kernel's own, since its configuration holds what that compiler can do."""
        return next(self._tools().glob("usr/bin/aarch64-linux-gnu-gcc-[0-9]*"))

    def _release(self) -> str:
        releases = kernel_releases()
        return releases[self.series or list(releases)[-1]]

    def _binaries(self) -> Path:
        release = self._release()

        def fetch(root: Path) -> None:
            # The signed image comes some days later.
            for package, name in ("binary-unsigned", "vmlinuz"), ("modules", "virtio_mmio.ko.xz"):
                _archive("arm64").unpack([f"linux-{package}-{release}"], root, only=[f"*/{name}*"])
                next(root.glob(f"usr/**/{name}*")).rename(root / name)
            run("xz", "-d", root / "virtio_mmio.ko.xz")
            shutil.rmtree(root / "usr")
        return cache.entry("latest-kernel", [release], fetch)

    def _tools(self) -> Path:
        package = f"linux-headers-{self._release()}"
        return cache.entry("latest-headers", [package], lambda root: _fetch_tools(package, root),
                           keep=8)


def _fetch_tools(package: str, root: Path) -> None:
    """Unpacks a linux-headers package, with its compiler and kbuild programs for the host."""
    archive = _archive("arm64")
    needed = archive.depends(package)
    gcc = next(match[0] for name in needed if (match := re.match(r"gcc-\d+", name)))
    host = _archive(debian.host_arch())
    host.unpack([f"{gcc}-aarch64-linux-gnu"], root, dependencies=True)
    host.unpack([name for name in needed if name.startswith("linux-kbuild")], root)
    libraries = next(root.glob("usr/lib/*/libc.so.6")).parent
    for folder in [root / "usr/bin", root / "usr/libexec", *root.glob("usr/lib/linux-kbuild*")]:
        for file in folder.rglob("*"):
            if elf_machine(file) and not file.is_symlink():
                _tie(file, libraries)

    archive.unpack([package, *[name for name in needed if name.endswith("-common")]], root)
    headers = root / "usr/src" / package
    makefile = headers / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src", f"{root}/usr/src"))
    (headers / "vmlinux").unlink(missing_ok=True)  # else BTF generation wants pahole
