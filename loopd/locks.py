"""File locks. The kernel releases them when their holder dies, however it dies."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from loopd.errors import UnavailableError
from loopd.files import private, read_if_present
from loopd.home import Home
from loopd.hook_files import try_lock


class BusyError(UnavailableError):
    """Another process holds the lock."""


@contextmanager
def locked(path: Path, *, patience: float | None = None) -> Iterator[int]:
    """Hold the lock, waiting up to `patience` seconds for it, or for as long as it takes."""
    descriptor = private(str(path), os.O_RDWR | os.O_CREAT)
    try:
        if patience is None:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        elif not try_lock(descriptor, patience):
            raise BusyError(f"Another loopd process holds {path}", cure="Wait for it to finish")
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def sole_daemon(home: Home) -> Iterator[Callable[[], bool]]:
    """Be the one process that takes from this home's inbox. Yields a test that it still is."""
    # `daemon_pid` holds the lock for an instant, which must not fail a start.
    with locked(home.daemon_lock, patience=0.3) as descriptor:
        os.pwrite(descriptor, f"{os.getpid():<10}\n".encode(), 0)
        yield partial(_is_at, descriptor, home.daemon_lock)
        os.ftruncate(descriptor, 0)


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except OSError as error:
        return not isinstance(error, FileNotFoundError)


def daemon_pid(home: Home) -> int | None:
    """The running daemon's process id."""
    try:
        with home.daemon_lock.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read() or 0) or None
    except FileNotFoundError:
        pass
    return None


def daemon_died(home: Home) -> bool:
    """Whether the last daemon ended without being asked to: only a clean exit erases its id."""
    return daemon_pid(home) is None and bool(read_if_present(home.daemon_lock))
