"""What one client needs in its settings."""

import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from loopd.home import Home

Place = tuple[str | int, ...]


class Entry(msgspec.Struct, frozen=True):
    """One item, in the list that `keys` lead to."""

    keys: tuple[str, ...]
    item: Any

    @property
    def command(self) -> str | None:
        return self.item["hooks"][0]["command"] if self.keys[0] == "hooks" else None


@dataclass(frozen=True)
class Wanted:
    folder: Path
    entries: dict[str, list[Entry]]
    """By the name of their file in `folder`."""
    steps: tuple[str, ...]
    """What only the user can do."""


def folder_from(variable: str, default: Path) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or default)).absolute()


def loopd_command(program: Sequence[str], home: Home) -> str:
    return shlex.join([*program, "--home", str(home.root)])


def hooks(events: Iterable[str], command: str, *, timeout: int) -> list[Entry]:
    handler = {"type": "command", "command": command, "timeout": timeout}
    return [Entry(("hooks", event), {"hooks": [handler]}) for event in events]
