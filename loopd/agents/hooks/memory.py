"""What hooks remember of one session: a small file, which parallel hooks take turns at."""

from __future__ import annotations

import errno
import json
import os
import time

from loopd.agents.hooks.dialect import Json
from loopd.checksum import checksum
from loopd.hook_files import Places, open_or_create, try_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

PATIENCE_SECONDS = 1
MAX_SAID, MAX_SESSIONS = 500, 500
KEPT_SECONDS = 7 * 86400
# They are saved as a list, so a new one goes at the end.
FIELDS = ("folder", "project", "compaction", "said", "insights", "briefed", "stuck", "since_edit")


class MemoryBusyError(Exception):
    """Another hook of this session has held its memory for too long."""


class Memory:
    """Its attributes are read by `open` and saved by `close`. None holds a command or an output."""

    def __init__(self, places: Places, session: str) -> None:
        self._places, self._name = places, checksum(session)
        self._file: BinaryIO | None = None
        # The working folder's checksum, and the file name of its project.
        self.folder = self.project = ""
        self.compaction = ""
        # The ids in the brief that it got, if it got one, and all that was said since.
        self.briefed: list[str] | None = None
        self.said: list[str] = []
        self.insights: Json = {}
        # By the id of an error with no known fix, the commands that have yet to get past it.
        self.stuck: dict[str, list[str]] = {}
        # What rules ask for and has run since the last edit, if there was one.
        self.since_edit: list[str] | None = None

    def open(self, *, may_create: bool = True) -> None:
        if (descriptor := self._descriptor(may_create)) is None:
            return
        file = open(descriptor, "r+b")  # noqa: SIM115 - until `close`
        if not try_lock(descriptor, PATIENCE_SECONDS):
            file.close()
            raise MemoryBusyError
        self._file = file
        try:
            saved = json.loads(file.read())
        except ValueError:
            return
        for name, value in zip(FIELDS, saved if isinstance(saved, list) else (), strict=False):
            blank = getattr(self, name)
            if isinstance(value, list if blank is None else type(blank)):
                setattr(self, name, value)

    def _descriptor(self, may_create: bool) -> int | None:
        """It tries, and does not ask `os.access`, which may know nothing of a sandbox."""
        path = f"{self._places.sessions}/{self._name}.json"
        try:
            if may_create or os.path.exists(path):
                return open_or_create(path, os.O_RDWR)
        except OSError as error:
            if not is_refusal(error):
                raise
        if may_create or os.path.exists(f"{self._places.sandboxed_sessions}/{self._name}.json"):
            return open_in_inbox(self._places, self._name, os.O_CREAT if may_create else 0)
        return None

    def close(self) -> None:
        self.said = self.said[-MAX_SAID:]
        if self._file:
            with self._file as file:
                file.seek(0)
                file.write(json.dumps([getattr(self, name) for name in FIELDS]).encode())
                file.truncate()

    def is_news(self, key: str) -> bool:
        """True the first time only."""
        if key in self.said:
            return False
        self.said.append(key)
        return True

    def count(self, prefix: str) -> int:
        return sum(key.startswith(prefix) for key in self.said)

    def start_afresh(self) -> None:
        """The agent's context is new, but its files are as they were."""
        self.briefed, self.said, self.insights, self.stuck = None, [], {}, {}


def is_known(places: Places, session: str) -> bool:
    """Whether a hook has run in the session with this id."""
    name = f"{checksum(f'{session} ')}.json"
    return any(os.path.exists(f"{x}/{name}") for x in (places.sessions, places.sandboxed_sessions))


def is_refusal(error: OSError) -> bool:
    """Permissions, macOS's sandbox, or a read-only mount."""
    return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)


def open_in_inbox(places: Places, name: str, flags: int) -> int:
    """It follows no link: an agent can write there, and this hook may be outside its sandbox."""
    if flags & os.O_CREAT:
        os.makedirs(places.sandboxed_sessions, 0o700, exist_ok=True)
    folder = os.open(places.sandboxed_sessions, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        return os.open(f"{name}.json", flags | os.O_RDWR | os.O_NOFOLLOW, 0o600, dir_fd=folder)
    finally:
        os.close(folder)


def remove_old_sessions(places: Places) -> None:
    from contextlib import suppress

    folders = {places.sessions: 0, places.journals: 0, places.sandboxed_sessions: os.O_NOFOLLOW}
    for path, flags in folders.items():
        # Another hook may be removing them too, and a sandbox allows it in one folder only.
        with suppress(OSError):
            folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | flags)
            try:
                _remove_old(folder)
            finally:
                os.close(folder)


def _remove_old(folder: int) -> None:
    files = sorted((-x.stat(follow_symlinks=False).st_mtime, x.name) for x in os.scandir(folder))
    for place, (negated_time, name) in enumerate(files):
        if place >= MAX_SESSIONS or time.time() + negated_time > KEPT_SECONDS:
            os.unlink(name, dir_fd=folder)
