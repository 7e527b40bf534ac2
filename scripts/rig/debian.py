# SPDX-License-Identifier: GPL-2.0-only
"""Debian's packages of any architecture and their sources, through a private apt state.

The mirrors are the machine's own. Nothing here needs root or changes what the machine has.
"""
import os
import platform
import re
import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import cache
from .host import RigError, Word, install, run

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_INDEX_LIFE_SECONDS = 6 * 3600
BACKPORTS = "stable-backports"

# The machine's hooks act on the machine's own state.
_CONFIG = """
#clear APT::Update::Pre-Invoke; #clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success; #clear APT::Architectures; #clear APT::Default-Release;
APT::Architecture "{arch}"; APT::Architectures {{ "{arch}"; }}; APT::Install-Recommends "false";
APT::Sandbox::User "root"; Acquire::Languages "none"; Acquire::Retries "3"; Debug::NoLocking "true";
Dir::State "{state}"; Dir::State::status "/dev/null"; Dir::Cache "{state}";
Dir::Cache::pkgcache "pkgcache.bin"; Dir::Etc::sourcelist "{state}/sources.list";
Dir::Etc::sourceparts "/dev/null"; Dir::Etc::preferences "/dev/null";
Dir::Etc::preferencesparts "{state}/lists/partial";
"""


def codename() -> str:
    """The release that the guests are made of, whatever the host runs."""
    return "bookworm"


def host_codename() -> str:
    return platform.freedesktop_os_release().get("VERSION_CODENAME", "")


def host_arch() -> str:
    return run("dpkg", "--print-architecture").strip()


def _debian_suites(*options: str) -> set[tuple[str, str]]:
    lines = run("apt-get", *options, "indextargets", "--format", "$(REPO_URI) $(CODENAME)",
                "Origin: Debian", "Component: main").splitlines()
    return {(uri.rstrip("/"), suite) for uri, suite in map(str.split, lines)}


def _machine_suites() -> list[tuple[str, str]]:
    """The (mirror, suite) pairs of the guests' release, on the mirrors that the machine uses."""
    suites = _debian_suites()
    if not suites:  # the machine has not fetched its indexes
        with tempfile.TemporaryDirectory() as lists:
            options = ("-o", f"Dir::State::lists={lists}", "-o", "Dir::Cache=/dev/null")
            run("apt-get", *options, "update")
            suites = _debian_suites(*options)
    suites = {(uri, codename() + kind) for uri, suite in suites
              for kind in ("", "-updates", "-security") if suite == host_codename() + kind}
    if not suites:
        raise RigError("none of this machine's apt sources is Debian's own; add one")
    if not any(suite.endswith("-security") for _, suite in suites):
        # debootstrap leaves out the suite that carries Linux 6.12. Mirrors keep it next door.
        suites.add((f"{min(suites)[0]}-security", f"{codename()}-security"))
    return sorted(suites)


def main_mirror() -> str:
    return min(uri for uri, suite in _machine_suites() if not suite.endswith("-security"))


@dataclass(frozen=True)
class Archive:
    """One architecture's packages, or with "source" the source packages."""
    arch: str
    latest: bool = False  # Debian's current release with its backports, whatever the machine runs

    def apt(self, program: str, *arguments: Word, cwd: Path | None = None) -> str:
        if re.search(r"[^\w/.@+-]", str(cache.CACHE)):
            raise RigError(f"kernels cannot be built in {cache.CACHE}; set PMUCTL_CACHE to a "
                           "folder whose path has only letters, digits and / . _ - + @")
        state = cache.CACHE / "apt" / f"{BACKPORTS if self.latest else codename()}-{self.arch}"
        stamp = state / "updated"
        with cache.locked(state / "lock"):
            if not stamp.exists() or time.time() - stamp.stat().st_mtime > _INDEX_LIFE_SECONDS:
                self._update(state)
                stamp.touch()
            try:
                return run(program, "-c", state / "apt.conf", *arguments, cwd=cwd)
            except RigError:
                stamp.unlink()  # the mirror may have dropped the versions that the index names
                raise

    def _update(self, state: Path) -> None:
        kind, arch = ("deb-src", host_arch()) if self.arch == "source" else ("deb", self.arch)
        for folder in ("lists", "archives"):
            (state / folder / "partial").mkdir(parents=True, exist_ok=True)
        config = _CONFIG.format(arch=arch, state=state).replace("; ", ";\n")
        if self.latest:
            config += f'APT::Default-Release "{BACKPORTS}";\n'
            suites = [(main_mirror(), suite) for suite in ("stable", BACKPORTS)]
        else:
            suites = _machine_suites()
        (state / "apt.conf").write_text(config)
        (state / "sources.list").write_text("".join(
            f"{kind} [signed-by={_KEYRING}] {uri} {suite} main\n" for uri, suite in suites))
        run("apt-get", "-c", state / "apt.conf", "update", "--error-on=any",
            "--allow-releaseinfo-change")

    def depends(self, package: str) -> list[str]:
        """What a package, such as a kernel's meta-package, directly depends on."""
        lines = self.apt("apt-cache", "depends", "--important", package).splitlines()
        return [line.split()[-1].strip("<>") for line in lines if "Depends:" in line]

    def unpack(self, packages: Sequence[str], root: Path, dependencies: bool = False,
               only: Sequence[str] = (), without: Sequence[str] = ()) -> None:
        """Unpacks packages into root.

        `only` holds tar patterns such as ./boot, and `without` names dependencies to leave out.
        """
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            if dependencies:
                (Path(scratch) / "partial").mkdir()
                self.apt("apt-get", "-o", f"Dir::Cache::archives={scratch}", "install", "--yes",
                         "--download-only", "--", *packages)
            else:
                self.apt("apt-get", "download", "--", *packages, cwd=Path(scratch))
            for deb in sorted(Path(scratch).glob("*.deb")):
                if deb.name.partition("_")[0] in without:
                    continue
                run("sh", "-c", 'deb=$1; shift; dpkg-deb --fsys-tarfile "$deb" | tar -x "$@"', "-",
                    deb, "-C", root, "--no-same-owner", "--wildcards", *only)
        _make_links_relative(root)


def _make_links_relative(root: Path) -> None:
    for path in root.rglob("*"):
        if path.is_symlink() and (target := path.readlink()).is_absolute():
            path.unlink()
            path.symlink_to(os.path.relpath(root / target.relative_to("/"), path.parent))


def binaries(name: str, arch: str, packages: Sequence[str], dependencies: bool = False) -> Path:
    """A cached root folder with these packages unpacked in it."""
    return cache.entry(name, [codename(), arch, *sorted(packages), str(dependencies)],
                       lambda root: Archive(arch).unpack(packages, root, dependencies))


def source(package: str) -> Path:
    """A cached source package, with Debian's patches applied. Copy it before changing it."""
    def fetch(folder: Path) -> None:
        install("source")
        Archive("source").apt("apt-get", "source", "--download-only", "--only-source", package,
                              cwd=folder)
        downloads = list(folder.iterdir())
        run("dpkg-source", "--no-copy", "-x", next(folder.glob("*.dsc")), "source", cwd=folder)
        for file in downloads:
            file.unlink()
    return cache.entry(f"{package}-source", [codename()], fetch) / "source"


def _unpack_linux(archive: Archive, package: str, folder: Path) -> None:
    install("kernel")
    archive.unpack([package], folder, only=["./usr/src/*.tar.xz"])
    run("tar", "-x", "--no-same-owner", "-I", "xz -T0", "-f", folder / f"usr/src/{package}.tar.xz",
        cwd=folder)
    shutil.rmtree(folder / "usr")


def linux_source() -> Path:
    """Debian's Linux 6.12. Never build in it."""
    package = "linux-source-6.12"
    return cache.entry("linux-source", [codename(), "6.12"],
                       lambda folder: _unpack_linux(Archive("arm64"), package, folder)) / package


def latest_linux_source() -> Path:
    """The newest Linux in the backports. Never build in it."""
    def fetch(folder: Path) -> None:
        archive = Archive("arm64", latest=True)
        _unpack_linux(archive, archive.depends("linux-source")[0], folder)
    return next(cache.entry("latest-linux-source", [BACKPORTS], fetch).glob("linux-source-*"))
