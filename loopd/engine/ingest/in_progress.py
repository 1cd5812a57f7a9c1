"""`ingest` keeps its drop locked, so that a daemon does not take it for one that it missed."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def being_ingested(drop: Path) -> Iterator[None]:
    with drop.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_being_ingested(drop: Path) -> bool:
    # Another fault is for the drop's reader to report.
    with suppress(OSError), drop.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
