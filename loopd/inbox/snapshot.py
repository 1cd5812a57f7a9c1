"""A file's bytes, copied while no writer has it open."""

import fcntl
import io
import os
import signal
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import IO, NamedTuple

IN_MEMORY_BYTES = 1 << 20


class NotAFileError(OSError):
    """The name stands for a folder, a link, a pipe or a device."""


class Stamp(NamedTuple):
    inode: int
    size: int
    time_ns: int


def stamp_of(status: os.stat_result) -> Stamp:
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns)


class Snapshot(NamedTuple):
    name: str
    stamp: Stamp
    data: IO[bytes]
    leased: bool = True
    # When it was copied, monotonically.
    caught: float = 0.0

    def blocks(self, start: int, end: int) -> Iterator[bytes]:
        self.data.seek(start)
        for offset in range(start, end, IN_MEMORY_BYTES):
            yield self.data.read(min(IN_MEMORY_BYTES, end - offset))

    def is_blank_from(self, start: int) -> bool:
        return not any(block.strip(b" \t\r\n\0") for block in self.blocks(start, self.stamp.size))

    def digest(self, end: int) -> str:
        hashed = sha256()
        for block in self.blocks(0, end):
            hashed.update(block)
        return hashed.hexdigest()[:16]


@contextmanager
def open_without_writers(folder: Path, name: str) -> Iterator[Snapshot]:
    """Open a file and keep writers out of it. BlockingIOError means that one has it open."""
    path = os.path.join(folder, name)
    if not stat.S_ISREG(os.lstat(path).st_mode):
        raise NotAFileError
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        leased = _lease(file.fileno())
        yield Snapshot(name, stamp_of(os.fstat(file.fileno())), file, leased)


def copied(opened: Snapshot, spool: Path) -> Snapshot:
    size = opened.stamp.size
    large = size > IN_MEMORY_BYTES
    copy = spooled(opened.data, spool, most=size) if large else io.BytesIO(opened.data.read())
    if not opened.leased and stamp_of(os.fstat(opened.data.fileno())) != opened.stamp:
        raise BlockingIOError
    return opened._replace(data=copy, caught=time.monotonic())


def spooled(source: IO[bytes], folder: Path, *, most: int) -> IO[bytes]:
    copy = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 - it lives as long as its snapshot
    while block := source.read(min(IN_MEMORY_BYTES, most - copy.tell())):
        copy.write(block)
    return copy


def _lease(descriptor: int) -> bool:
    if sys.platform == "linux":
        try:
            # A waiting writer signals the holder, and the default, SIGIO, would kill it.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            return True
        except BlockingIOError:
            raise
        except OSError:
            pass
    return False
