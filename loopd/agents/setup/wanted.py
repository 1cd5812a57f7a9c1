"""What one client needs in its settings."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

import msgspec

from loopd.agents.hooks.dialect import BEFORE_CALL, Dialect
from loopd.agents.setup.changes import SetupPlan
from loopd.home import Home

# For a repository's settings. Where there is no loopd, it takes the event and says nothing.
PORTABLE_LOOPD = """sh -c 'loopd "$@" 2>/dev/null || cat >/dev/null' loopd --project"""
Place = tuple[str | int, ...]
# Where a file of hooks states its format. Others' hooks in the file need that too.
VERSION = ("version",)


class SettingsEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    """One item in the list that `keys` lead to, or if not `in_list`, the value that they do."""

    keys: tuple[str, ...]
    item: Any
    in_list: bool = True

    @property
    def command(self) -> str | None:
        if self.keys[0] != "hooks":
            return None
        # Most clients keep hooks in groups.
        return str(self.item.get("hooks", [self.item])[0]["command"])


class HookFile(NamedTuple):
    """A file that is all loopd's, such as a plugin. It has each event's name as a JSON key."""

    text: str
    # By event, the command that it runs.
    commands: dict[str, str]


@dataclass(frozen=True)
class Wanted:
    folder: Path
    entries: dict[str, list[SettingsEntry]]
    """By the name of their file in `folder`."""
    steps: tuple[str, ...]
    """What only the user can do."""
    warnings: tuple[str, ...] = ()
    files: dict[str, HookFile] = field(default_factory=dict)
    """By their paths in `folder`."""
    mode: int = 0o600
    """Of a file that is made."""
    follow: Callable[[SetupPlan, Path, str], str] = lambda _plan, _path, text: text
    """Brings a file's text into line with the changes planned for the files before it."""


class ClientSetup(Protocol):
    """A client's `setup` module.

    It may also have `obstacles(hooks)`, which yields each reason why the client would skip them.
    """

    # Its command's name, and its folder in a repository.
    PROGRAM: str
    PROJECT_FOLDER: str

    def wanted(self, home: Home, loopd: str, *, guard: bool = False) -> Wanted: ...


def setup_of(client: str) -> ClientSetup:
    return cast(ClientSetup, import_module(f"loopd.agents.{client}.setup"))


def nested(place: Place, value: Any) -> Any:
    return {place[0]: nested(place[1:], value)} if place else value


def loopd_command(program: Sequence[str], home: Home) -> str:
    return shlex.join([*program, "--home", str(home.root)])


def for_a_project(wanted: Wanted, folder: Path) -> Wanted:
    """Only its hooks, since all else names the paths of one machine."""
    hooks = {
        name: [x for x in its if x.command or x.keys == VERSION]
        for name, its in wanted.entries.items()
    }
    entries = {name: its for name, its in hooks.items() if its}
    steps = (f"Commit what changed in {folder.name}/.", *wanted.steps)
    return Wanted(folder, entries, steps, files=wanted.files, mode=0o644)


def hook_commands(events: Mapping[str, str], command: str, *, guard: bool) -> dict[str, str]:
    """By event. The hook before a call is only for those who ask."""
    return {event: command for event, its in events.items() if guard or its != BEFORE_CALL}


def grouped_hooks(client: str, loopd: str, *, timeout: int, guard: bool) -> list[SettingsEntry]:
    """As Claude Code's settings have them, and those of the clients that follow it."""
    dialect, entries = Dialect(client), []
    for event, line in hook_commands(dialect.EVENTS, f"{loopd} hook {client}", guard=guard).items():
        only = {"matcher": dialect.SHELL} if dialect.EVENTS[event] == BEFORE_CALL else {}
        group = {"hooks": [{"type": "command", "command": line, "timeout": timeout}]}
        entries.append(SettingsEntry(("hooks", event), only | group))
    return entries
