# SPDX-License-Identifier: GPL-2.0-only
"""Debian's own arm64 kernels, with headers that build modules on a host of any architecture."""
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian
from .host import run

_CHANNEL_MODULES = ("virtio", "virtio_ring", "virtio_mmio", "virtio_console")


@dataclass(frozen=True)
class StockKernel:
    version: str
    flavour: str  # ends the names of its meta-packages

    def image(self) -> Path:
        return next(self._root().glob("boot/vmlinuz-*"))

    def headers(self) -> Path:
        """What the kernel's documentation calls KDIR."""
        return next(self._root().glob("usr/src/linux-headers-*-arm64"))

    def channel_modules(self) -> list[Path]:
        """In the order of loading; the rest is built in."""
        return [path for name in _CHANNEL_MODULES for path in self._root().glob(f"{name}.ko")]

    def _root(self) -> Path:
        return cache.entry(f"stock-{self.version}", [debian.codename(), Path(__file__)],
                           self._fetch)

    def _fetch(self, root: Path) -> None:
        archive = debian.Archive("arm64")
        image = next(name for name in archive.depends(f"linux-image-{self.flavour}")
                     if name.startswith("linux-image-"))
        archive.unpack([image], root, only=["./boot/*", "*/virtio*.ko*"])
        for name in _CHANNEL_MODULES:
            for path in list(root.rglob(f"{name}.ko*")):
                moved = path.rename(root / path.name)
                if moved.suffix == ".xz":
                    run("xz", "-d", moved)
        for folder in ("lib", "usr"):
            shutil.rmtree(root / folder, ignore_errors=True)
        _unpack_headers(image.replace("image", "headers"), root)


def _unpack_headers(package: str, root: Path) -> None:
    """Unpacks an arm64 linux-headers package so that it works where it lies."""
    archive = debian.Archive("arm64")
    needed = archive.depends(package)
    archive.unpack([package, *[name for name in needed if name.endswith("-common")]], root)
    debian.Archive(debian.host_arch()).unpack(
        [name for name in needed if name.startswith("linux-kbuild")], root)
    headers = root / "usr/src" / package
    makefile = headers / "Makefile"
    makefile.write_text(makefile.read_text().replace(" /usr/src", f" {root}/usr/src"))
    (headers / "vmlinux").unlink(missing_ok=True)  # else BTF generation wants pahole


LINUX_6_12 = StockKernel("6.12", "6.12-arm64")
LINUX_6_1 = StockKernel("6.1", "arm64")
