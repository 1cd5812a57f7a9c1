"""The hooks of loopd's that a client has now, beside what `setup` once added."""

import os
import shutil
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from loopd.agents.hooks.dialect import BEFORE_CALL, Dialect
from loopd.agents.setup import receipt
from loopd.agents.setup.changes import decode, read
from loopd.agents.setup.document import Document
from loopd.agents.setup.wanted import Place, setup_of
from loopd.errors import LoopdError
from loopd.home import Home


class InstalledHook(NamedTuple):
    event: str
    command: str
    file: Path
    place: Place = ()


class Obstacle(NamedTuple):
    """`text` gives the cause and the cure. `events` are those whose hooks it concerns."""

    kind: str
    text: str
    events: tuple[str, ...] = ()


class UnreadableSettings(Exception):
    pass


def settings_in(path: Path) -> Document:
    try:
        # Opening a named pipe would wait for its writer.
        return Document(path, decode(path.read_bytes()) if os.path.isfile(path) else "")
    except (OSError, ValueError, RecursionError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise UnreadableSettings(f"{path} cannot be read ({why})") from None


class Installed:
    def __init__(self, client: str, folder: Path | None = None) -> None:
        """`folder` is by default that of the user's own settings."""
        self._setup, dialect = setup_of(client), Dialect(client)
        self._events = dialect.EVENTS
        self.folder = folder or Path(dialect.own_folder())
        path = self.folder / receipt.NAME
        self.was_set_up = os.path.isfile(path)
        try:
            saved = receipt.parse(path, read(path))
        except (LoopdError, OSError):
            # `setup` itself says what is wrong with it.
            saved = receipt.SetupReceipt()
        self._written = [
            InstalledHook(event, command, self.folder / name)
            for name, file in saved.hook_files.items()
            for event, command in file.commands.items()
        ]
        entries = (entry for added in saved.files.values() for entry in added.entries)
        # By event, the command that `setup` added.
        self.added = {entry.keys[-1]: entry.command for entry in entries if entry.command}
        self.added |= {hook.event: hook.command for hook in self._written}

    @property
    def has_client(self) -> bool:
        return os.path.isdir(self.folder) or bool(shutil.which(self._setup.PROGRAM))

    @property
    def has_guard(self) -> bool:
        return BEFORE_CALL in map(self._events.get, self.added)

    @cached_property
    def hooks(self) -> list[InstalledHook]:
        """With those that the user wrote. Raises UnreadableSettings."""
        found = [hook for hook in self._written if os.path.isfile(hook.file)]
        for name, entries in self._setup.wanted(Home(), "loopd", guard=True).entries.items():
            if wanted := [entry for entry in entries if entry.command]:
                document = settings_in(self.folder / name)
                found += [
                    InstalledHook(entry.keys[-1], command, self.folder / name, place)
                    for entry in wanted
                    for place, command in document.loopd_hooks(entry)
                ]
        return found

    def is_hand_written(self, hook: InstalledHook) -> bool:
        """`setup` does not replace such a hook."""
        return bool(hook.place) and self.added.get(hook.event) != hook.command

    @property
    def removed(self) -> list[str]:
        present = {hook.event for hook in self.hooks}
        return [event for event in self.added if event not in present]

    @property
    def missing(self) -> list[str]:
        """The events that are new to `setup`. The guard is only for those who ask."""
        known = {*self.added, *(hook.event for hook in self.hooks)}
        wanted = (event for event, occasion in self._events.items() if occasion != BEFORE_CALL)
        return [event for event in wanted if event not in known]

    def obstacles(self) -> list[Obstacle]:
        """Those that only this client has. Raises UnreadableSettings."""
        return list(self._setup.obstacles(self.hooks)) if hasattr(self._setup, "obstacles") else []
