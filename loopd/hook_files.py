"""The files in a home that hooks use, as plain strings."""

import fcntl
import os
import time


class Places:
    def __init__(self, home: str | os.PathLike[str] | None) -> None:
        written = home or os.environ.get("LOOP_HOME") or "~/.loop"
        self.home = os.path.expanduser(written)
        if not os.path.isabs(self.home):
            self.home = os.path.join(os.getcwd(), self.home)
        self.projects = f"{self.home}/projects.json"
        self.names = f"{self.home}/lessons/hooks/names.json"
        self.anywhere = f"{self.home}/lessons/hooks/anywhere.json"
        self.scopes = f"{self.home}/lessons/hooks/scopes"
        self.repeats = f"{self.home}/state/quotes/repeats.json"
        self.sessions = f"{self.home}/state/hook-sessions"
        # For a hook that runs in the agent's sandbox, where only the inbox can be written.
        self.sandboxed_sessions = f"{self.home}/inbox/.hook-sessions"
        # The second is for a sandbox too.
        self.events = f"{self.home}/state/hook-events", f"{self.home}/inbox/.hook-events"
        # What hooks saw of the sessions of an agent whose logs have no results.
        self.journals = f"{self.home}/state/hook-journals"
        self.checkouts = f"{self.home}/state/checkouts"
        self.import_queue = f"{self.home}/state/import-queue"
        self.import_lock = f"{self.home}/import.lock"
        self.faults = f"{self.home}/state/hook-faults.log"

    def scope(self, file_name: str) -> str:
        return f"{self.scopes}/{file_name}.json"

    def journal(self, session: str) -> str:
        """Its name is the session's id, quoted as in a URL."""
        data = session.encode(errors="replace")[:80]
        name = "".join(
            chr(x) if bytes([x]).isalnum() or x == ord("-") else f"%{x:02X}" for x in data
        )
        return f"{self.journals}/{name}.jsonl"


def open_or_create(path: str, flags: int) -> int:
    try:
        return os.open(path, flags | os.O_CREAT, 0o600)
    except FileNotFoundError:
        # The entry point's umask keeps the folders private.
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return os.open(path, flags | os.O_CREAT, 0o600)


def last_checkout(places: Places, project: str) -> str:
    """Where loopd was last used for the project of this file name."""
    return os.fsdecode(tail_of(f"{places.checkouts}/{project}", 4096))


def note_checkout(places: Places, project: str, top: str) -> None:
    """Plain drops name no folder, so this is how their repository becomes known."""
    if project and os.path.exists(places.scope(project)) and last_checkout(places, project) != top:
        try:
            file = open_or_create(f"{places.checkouts}/{project}", os.O_WRONLY | os.O_TRUNC)
        except OSError:
            return  # As in an agent's sandbox.
        with open(file, "wb") as opened:
            opened.write(os.fsencode(top))


def tail_of(path: str, size: int) -> bytes:
    # Opening a named pipe would wait for its writer.
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            end = file.seek(0, os.SEEK_END)
            return file.read(end - file.seek(max(end - size, 0)))
    except OSError:
        return b""


def try_lock(descriptor: int, patience: float = 0) -> bool:
    """Whether the file's lock was got, within `patience` seconds."""
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.002)
