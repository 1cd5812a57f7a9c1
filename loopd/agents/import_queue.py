"""The logs that wait to be imported: a file for each, and one process at a time to read them."""

import fcntl
import os
from collections.abc import Callable
from hashlib import sha256

from loopd.errors import LoopdError
from loopd.hook_files import Places, open_or_create, try_lock

STARTED = ".started"


def file_of(log: str) -> str:
    """The file that holds a log. A session in a database is FILE/SESSION."""
    return folder if os.path.isfile(folder := os.path.dirname(log)) else log


def enqueue(places: Places, log: str) -> None:
    path = os.fsencode(os.path.abspath(log))
    draft = f"{places.import_queue}/.{os.urandom(6).hex()}.tmp"
    with open(open_or_create(draft, os.O_WRONLY), "wb") as file:
        file.write(path)
    os.replace(draft, f"{places.import_queue}/{sha256(path).hexdigest()[:16]}")


def drain(places: Places, lock: int, import_logs: Callable[[list[str]], None]) -> None:
    """Import until no log waits. `lock` is a descriptor of the import lock."""
    while _entries(places) and try_lock(lock):
        _import_waiting(places, import_logs)
        # The queue is looked at only after this, as a hook that found the lock held counts on it.
        fcntl.flock(lock, fcntl.LOCK_UN)


def _import_waiting(places: Places, import_logs: Callable[[list[str]], None]) -> None:
    logs, started = set(), []
    # A log's older entry goes first, since the newer is about to take its name.
    for entry in sorted(_entries(places), reverse=True):
        with open(entry, "rb") as file:
            logs.add(os.fsdecode(file.read()))
        if entry.endswith(STARTED):
            # An import died with it in hand. It gets one more try, as it may have been the cause.
            os.unlink(entry)
        else:
            # Renamed before the log is read, so that growth from now on queues it anew.
            os.replace(entry, entry + STARTED)
            started.append(entry + STARTED)
    try:
        import_logs(sorted(filter(None, logs)))
    except (LoopdError, OSError):
        # A bad time is no log's fault: they wait for the next turn's end.
        for log in logs:
            enqueue(places, log)
        raise
    for entry in started:
        os.unlink(entry)


def _entries(places: Places) -> list[str]:
    folder = places.import_queue
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [f"{folder}/{name}" for name in names if not name.startswith(".")]
