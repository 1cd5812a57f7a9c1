"""What hooks remember of one session: a small file, which parallel hooks take turns at."""

from __future__ import annotations

import fcntl
import json
import os
import time
from zlib import adler32, crc32

from loopd.hook_files import Places, open_or_create

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PATIENCE_SECONDS = 1
MAX_SAID, MAX_SESSIONS = 500, 500
KEPT_SECONDS = 7 * 86400


class Busy(Exception):
    """Another hook of this session has held its memory for too long."""


def checksum(text: str) -> str:
    data = text.encode(errors="backslashreplace")
    return f"{crc32(data):08x}{adler32(data):08x}"


class Memory:
    """Its attributes hold inside `with`, which saves them."""

    def __init__(self, places: Places, session: str) -> None:
        self._path = f"{places.sessions}/{checksum(session)}.json"
        # The working folder's checksum, and the file name of its project.
        self.folder = self.project = ""
        self.compaction = ""
        self.said: list[str] = []
        self.insights: dict[str, Any] = {}

    def __enter__(self) -> Memory:
        self._file = open(open_or_create(self._path, os.O_RDWR), "r+b")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    self._file.close()
                    raise Busy from None
                time.sleep(0.005)
        try:
            saved = json.loads(self._file.read())
        except ValueError:
            return self
        if isinstance(saved, list) and list(map(type, saved)) == [str, str, str, list, dict]:
            self.folder, self.project, self.compaction, self.said, self.insights = saved
        return self

    def __exit__(self, *_: object) -> None:
        saved = self.folder, self.project, self.compaction, self.said[-MAX_SAID:], self.insights
        with self._file as file:
            file.seek(0)
            file.write(json.dumps(saved).encode())
            file.truncate()

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def is_news(self, key: str) -> bool:
        """True the first time only."""
        if key in self.said:
            return False
        self.said.append(key)
        return True

    def start_afresh(self) -> None:
        self.said, self.insights = [], {}


def remove_old_sessions(places: Places) -> None:
    from contextlib import suppress

    # Another hook may be removing them too.
    with suppress(FileNotFoundError):
        files = sorted((-file.stat().st_mtime, file.path) for file in os.scandir(places.sessions))
        for place, (negated_time, path) in enumerate(files):
            if place >= MAX_SESSIONS or time.time() + negated_time > KEPT_SECONDS:
                os.unlink(path)
