"""Copies a file within milliseconds of its close, before the next writer can overwrite it."""

import threading
import time
from collections import Counter, deque
from pathlib import Path
from queue import Empty, SimpleQueue

from loopd.inbox.snapshot import IN_MEMORY_BYTES, Snapshot, copied, open_without_writers

HELD_BYTES = 64 << 20
# This many of the files that came last go before any backlog.
PROMPT_FILES = 30
# The kernel announces a close an instant before it lets go of the file.
RETRIES, RETRY_SECONDS = 20, 0.003


class Catcher:
    """Snapshots wait here in the order of their reading, whichever thread read them."""

    def __init__(self, inbox: Path, spool: Path) -> None:
        self.lock = threading.Lock()
        self.scan_wanted = False
        self._inbox = inbox
        self._spool = spool
        self._held: deque[Snapshot] = deque()
        self._held_names: Counter[str] = Counter()
        self._held_bytes = 0
        self._announced: SimpleQueue[str | None] = SimpleQueue()
        self._news: SimpleQueue[None] = SimpleQueue()

    def announce(self, name: str | None) -> None:
        """Have `follow` catch a file. None ends it."""
        self._announced.put(name)

    def ask_for_scan(self) -> None:
        self.scan_wanted = True
        self.wake()

    def wake(self) -> None:
        """End a `wait`. A SimpleQueue, unlike an Event, is safe in a signal handler."""
        if self._news.empty():
            self._news.put(None)

    def wait(self, seconds: float) -> None:
        try:
            self._news.get(timeout=seconds)
        except Empty:
            return

    def follow(self) -> None:
        """Catch the announced files. This thread does nothing slow: scans get what it leaves."""
        tries: dict[str, int] = {}
        retry_at = 0.0
        while True:
            try:
                name = self._announced.get(timeout=RETRY_SECONDS if tries else None)
                if name is None:
                    return
                tries.pop(name, None)
                if not self._catch_small(name):
                    tries[name] = RETRIES
            except Empty:
                pass
            if time.monotonic() >= retry_at:
                tries = {
                    n: left - 1 for n, left in tries.items() if left and not self._catch_small(n)
                }
                retry_at = time.monotonic() + RETRY_SECONDS

    def catch(self, name: str, *, max_bytes: int) -> bool:
        """Hold a snapshot of the file, unless it is larger than `max_bytes`."""
        # The lock keeps a file from being moved on between its opening and its holding. Only the
        # thread that moves files on copies large ones, so those can do without.
        with self.lock, open_without_writers(self._inbox, name) as opened:
            if opened.stamp.size <= min(max_bytes, IN_MEMORY_BYTES):
                self._hold(copied(opened, self._spool))
                return True
        if opened.stamp.size > max_bytes:
            return False
        with open_without_writers(self._inbox, name) as opened:
            snapshot = copied(opened, self._spool)
            with self.lock:
                self._hold(snapshot)
        return True

    def holds(self, name: str) -> bool:
        return name in self._held_names

    def is_full(self) -> bool:
        return self._held_bytes >= HELD_BYTES

    def oldest(self, most: int) -> list[Snapshot]:
        with self.lock:
            return [self._held[index] for index in range(min(most, len(self._held)))]

    def next_up(self, most: int) -> list[Snapshot]:
        """The oldest, and the newest few so that a burst does not hold those back. In order."""
        with self.lock:
            held = list(self._held)
        names, inodes, newest = set(), set(), []
        for place, snapshot in enumerate(reversed(held[most:])):
            # No snapshot may overtake an earlier one of the same file, or under the same name.
            if place < PROMPT_FILES or snapshot.name in names or snapshot.stamp.inode in inodes:
                names.add(snapshot.name)
                inodes.add(snapshot.stamp.inode)
                newest.append(snapshot)
        return held[:most] + newest[::-1]

    def release(self, snapshots: list[Snapshot]) -> None:
        released = set(map(id, snapshots))
        with self.lock:
            self._held = deque(each for each in self._held if id(each) not in released)
            for snapshot in snapshots:
                self._held_bytes -= snapshot.stamp.size
                self._held_names[snapshot.name] -= 1
                if not self._held_names[snapshot.name]:
                    del self._held_names[snapshot.name]

    def _hold(self, snapshot: Snapshot) -> None:
        self._held.append(snapshot)
        self._held_names[snapshot.name] += 1
        self._held_bytes += snapshot.stamp.size

    def _catch_small(self, name: str) -> bool:
        """False if a writer still has the file."""
        try:
            if self.is_full() or not self.catch(name, max_bytes=IN_MEMORY_BYTES):
                self.scan_wanted = True
        except BlockingIOError:
            return False
        except FileNotFoundError:
            return True
        except OSError:
            self.scan_wanted = True
        self.wake()
        return True
