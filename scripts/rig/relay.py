# SPDX-License-Identifier: GPL-2.0-only
"""The host's end of relay.c, which sends a command's output, files and status out of the guest."""
import struct
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import BinaryIO

SOURCE = Path(__file__).with_suffix(".c")

_FRAME = struct.Struct("<cI")


class Receiver:
    """Takes the frames apart, as far as they have arrived."""

    def __init__(self, frames: BinaryIO, stdout: BinaryIO, stderr: BinaryIO,
                 wanted: Sequence[str], folder: Path) -> None:
        self.status: int | None = None
        self.missing: list[str] = []
        self._frames, self._folder = frames, folder
        self._streams = {b"o": stdout, b"e": stderr}
        self._wanted = list(wanted)
        self._file, self._executable = bytearray(), False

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
        elif kind == b"p":
            self._executable = True
        elif kind == b"f":
            name = self._wanted.pop(0)
            if data:
                self.missing.append(f"cannot get {name} from the guest: {data.decode()}")
            else:
                self._save(self._folder / PurePosixPath(name).name)
            self._file, self._executable = bytearray(), False
        elif kind == b"x":
            self.status = data[0]

    def _save(self, path: Path) -> None:
        try:
            path.write_bytes(self._file)
            if self._executable:
                path.chmod(path.stat().st_mode | 0o111)
        except OSError as error:  # the other files are still wanted
            self.missing.append(f"cannot write {path}: {error.strerror}")
