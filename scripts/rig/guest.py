# SPDX-License-Identifier: GPL-2.0-only
"""Boots a guest, runs one command in it and collects what comes back."""
import contextlib
import os
import re
import shlex
import struct
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from . import cache, product
from .host import RigError, Word, run
from .initramfs import Initramfs, size_in_megabytes
from .target import Job, Machine, Target, UsageError

WORK = "/work"
MODULE_PATH = f"/lib/modules/{product.MODULE}"

_MOST_MEGABYTES = 2000
_FRAME = struct.Struct("<cI")
_KERNEL_TROUBLE = re.compile(r"WARNING:|\bBUG:|kernel BUG|Oops|Kernel panic|INFO: (task|rcu|trying)"
                             r"|rcu: INFO|Call [Tt]race:|nobody cared|new suspected memory leaks")

_SET_UP_FAILED = "the guest could not be set up"

_INIT = """#!/bin/busybox sh
set -e
trap 'echo "{failed}"; /bin/busybox reboot -f' EXIT
/bin/busybox --install -s /bin
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts /dev/shm
chmod 1777 /tmp /dev/shm {work}
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
for pair in devpts:/dev/pts tracefs:/sys/kernel/tracing debugfs:/sys/kernel/debug \\
            cgroup2:/sys/fs/cgroup; do
    mount -t ${{pair%:*}} none ${{pair#*:}} 2>/dev/null || true
done
{steps}
cd {work}
exec /sbin/relay {relay} </dev/null
"""


class GuestError(RigError):
    """The guest hung, crashed or warned. The message ends with its console."""


@dataclass
class Outcome:
    status: int
    console: str
    missing: list[str]  # what --get could not fetch, and why


def compile_c(target: Target, sources: Sequence[Path], *flags: str) -> Path:
    """A cached static program for the guest, named as the first source. List headers too."""
    cc = target.cc()
    name = sources[0].stem

    def build(out: Path) -> None:
        run(*cc, "-static", "-O2", "-o", out / name,
            *[path for path in sources if path.suffix != ".h"], *flags)
    return cache.entry("program", [*cc, name, *flags, *sources], build, keep=64) / name


def check(target: Target, job: Job) -> None:
    """Refuses a job that cannot work, before anything is built for it."""
    if job.kernel and job.kernel not in target.kernels:
        raise UsageError(f"{target.name} has no --kernel {job.kernel}; its choices: "
                         f"{', '.join(target.kernels) or 'none'}")
    for path in [*job.add, *filter(None, [job.dtb])]:
        if not (path.is_file() or path.is_dir()):
            raise UsageError(f"{path}: no such file or folder")
    if size_in_megabytes(job.add) > _MOST_MEGABYTES:
        raise UsageError(f"--add takes {_MOST_MEGABYTES} MB at most, as the guest keeps all in RAM")
    for option, names in (("--add", [_name(path) for path in job.add]),
                          ("--get", [PurePosixPath(name).name for name in job.get])):
        for name in names:
            if name in ("", ".."):
                raise UsageError(f"{option} needs a path that ends in a name")
            if names.count(name) > 1:
                raise UsageError(f"{option}: two files would both be called {name}; rename one")


def boot(target: Target, job: Job, stdout: BinaryIO, stderr: BinaryIO,
         folder: Path = Path()) -> Outcome:
    """Passes the command's output on as it comes, and puts the files of job.get in folder."""
    check(target, job)
    machine = target.machine(job)
    with tempfile.TemporaryDirectory(prefix="pmuctl-vm-") as name:
        scratch = Path(name)
        console, channel = job.console or scratch / "console", scratch / "channel"
        for path in (console, channel):
            path.write_bytes(b"")
        _initramfs(target, job, machine).write(scratch / "initramfs")
        with channel.open("rb") as frames:
            receiver = _Receiver(frames, stdout, stderr, job.get, folder)
            problem = _supervise([*qemu_command(job, machine), "-initrd", scratch / "initramfs",
                                  "-chardev", _file_chardev("channel", channel),
                                  "-chardev", _file_chardev("console", console),
                                  "-serial", "chardev:console"], receiver, job.timeout)
        text = console.read_text(errors="replace")
    if trouble := _KERNEL_TROUBLE.search(text):
        problem = f"the guest's kernel reported trouble ({trouble[0].rstrip(':')})"
    elif _SET_UP_FAILED in text:
        problem = _SET_UP_FAILED
    if problem or receiver.status is None:
        raise GuestError(f"{problem or 'the guest stopped before the command had ended'}. "
                         f"Its console:\n{text.rstrip() or '(empty)'}")
    return Outcome(receiver.status, text, receiver.missing)


def device_tree(target: Target, job: Job, path: Path) -> None:
    """Writes the device tree that QEMU makes for this job's machine."""
    check(target, job)
    run(*qemu_command(job, target.machine(job)), "-chardev", "null,id=channel",
        "-machine", f"dumpdtb={_escaped(path)}")


def qemu_command(job: Job, machine: Machine) -> list[Word]:
    built_in = [] if machine.module else job.module_args
    arguments = [*machine.kernel_args, "loglevel=5", "panic=-1", "oops=panic", *job.append,
                 *[f"{Path(product.MODULE).stem}.{word}" for word in " ".join(built_in).split()]]
    command: list[Word] = [*machine.qemu, "-display", "none", "-monitor", "none", "-nic", "none",
                           "-no-reboot", "-no-user-config", "-seed", "1", "-smp", str(job.smp),
                           "-kernel", machine.kernel, "-append", " ".join(arguments)]
    if (shift := _icount_shift(job, machine)) is not None:
        command += ["-icount", f"shift={shift},sleep=off", "-rtc", "clock=vm,base=2020-01-02"]
    for options in job.machine:
        command += ["-machine", options]
    if job.dtb:
        command += ["-dtb", job.dtb]
    return [*command, *job.qemu_args]


def _icount_shift(job: Job, machine: Machine) -> int | None:
    if job.icount is None:
        return machine.icount_shift if job.smp == 1 else None
    return None if job.icount == "off" else int(job.icount)


def _name(path: Path) -> str:
    return Path(os.path.abspath(path)).name


def _escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def _file_chardev(name: str, path: Path) -> str:
    # A file never makes QEMU wait, which would make the guest's timing depend on the host's.
    return f"file,id={name},path={_escaped(path)}"


def _initramfs(target: Target, job: Job, machine: Machine) -> Initramfs:
    files = {**machine.files, "/sbin/relay": compile_c(target, [Path(__file__).parent / "relay.c"]),
             **{f"{WORK}/{_name(path)}": path for path in job.add}}
    steps = list(machine.prepare)
    if machine.module:
        files[MODULE_PATH] = machine.module
        if not job.no_load:
            steps.append(shlex.join(["insmod", MODULE_PATH, *" ".join(job.module_args).split()]))
    if _icount_shift(job, machine) is not None:
        steps.append("sleep 3")  # lets the kernel finish its boot-time work; idling is free

    archive = Initramfs()
    for name in ("/dev", "/proc", "/sys", "/tmp", "/root", WORK):
        archive.add_folder(name)
    for name, path in files.items():
        archive.add(name, path)
    if machine.libraries:
        added = [file for path in job.add for file in path.rglob("*")]
        archive.add_libraries([*files.values(), *added], machine.libraries)
    archive.add_bytes("/etc/passwd", b"root:x:0:0::/root:/bin/sh\n"
                                     b"nobody:x:65534:65534::/:/bin/sh\n")
    archive.add_bytes("/etc/group", b"root:x:0:\nnogroup:x:65534:\n")
    relay = shlex.join([machine.channel, str(len(job.get)), *job.get, *_program(job)])
    archive.add_bytes("/init", os.fsencode(_INIT.format(work=WORK, steps="\n".join(steps),
                                                        failed=_SET_UP_FAILED, relay=relay)))
    return archive


def _program(job: Job) -> list[str]:
    """The command, in which an added file may go by its bare name."""
    program, *arguments = job.command
    return [f"./{program}" if program in map(_name, job.add) else program, *arguments]


class _Receiver:
    """Takes apart the frames of relay.c."""

    def __init__(self, frames: BinaryIO, stdout: BinaryIO, stderr: BinaryIO,
                 wanted: Sequence[str], folder: Path) -> None:
        self.status: int | None = None
        self.missing: list[str] = []
        self._frames, self._folder = frames, folder
        self._streams = {b"o": stdout, b"e": stderr}
        self._wanted = list(wanted)
        self._file = bytearray()

    def drain(self) -> None:
        while True:
            start = self._frames.tell()
            header = self._frames.read(_FRAME.size)
            if len(header) == _FRAME.size:
                kind, size = _FRAME.unpack(header)
                if len(data := self._frames.read(size)) == size:
                    self._take(kind, data)
                    continue
            self._frames.seek(start)
            return

    def _take(self, kind: bytes, data: bytes) -> None:
        if kind in self._streams:
            self._streams[kind].write(data)
            self._streams[kind].flush()
        elif kind == b"d":
            self._file += data
        elif kind == b"f":
            name = self._wanted.pop(0)
            if data:
                self.missing.append(f"cannot get {name} from the guest: {data.decode()}")
            else:
                (self._folder / PurePosixPath(name).name).write_bytes(self._file)
            self._file.clear()
        elif kind == b"x":
            self.status = data[0]


def _supervise(command: list[Word], receiver: _Receiver, timeout: float) -> str | None:
    """Runs QEMU to its end; returns what went wrong, if anything."""
    deadline = time.monotonic() + timeout
    with tempfile.TemporaryFile("w+", errors="replace") as messages:
        qemu = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *command],
                                stdin=subprocess.DEVNULL, stdout=messages, stderr=messages)
        try:
            while qemu.returncode is None and time.monotonic() < deadline:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    qemu.wait(0.05)
                receiver.drain()
            if qemu.returncode is None:
                return f"the guest hangs, or needs more than {timeout:g} s (see --timeout)"
        finally:
            qemu.kill()
            qemu.wait()
        messages.seek(0)
        if qemu.returncode:
            return f"QEMU failed with status {qemu.returncode}: {messages.read().strip()}"
    return None
