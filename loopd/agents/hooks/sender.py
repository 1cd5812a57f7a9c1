"""Which client sent an event, and whether another hook of loopd's gets the same one."""

from __future__ import annotations

import re

from loopd.agents import agents_with
from loopd.agents.hooks.dialect import Dialect, Json, text_at
from loopd.agents.hooks.session import is_on_path
from loopd.git import top_of
from loopd.hook_files import tail_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class Guest(Protocol):
        """The `guest` module of a client that also runs the hooks in Claude Code's settings."""

        # Its own file of hooks in a repository.
        PROJECT_HOOKS: str
        # Whether it runs those in the user's settings, and not only a repository's.
        RUNS_USERS_HOOKS: bool
        # By its own name for an event, Claude Code's, where they differ.
        HOST_EVENTS: dict[str, str]

        def has_sent(self, event: Json) -> bool: ...


HOST = "claude"
MAX_SETTINGS_BYTES = 2**20


def sender_of(event: Json, named: str) -> str:
    """Some clients also run the hooks in the host's settings. Each has a `guest.py` that tells."""
    for client in agents_with("guest") if named == HOST else ():
        if _guest(client).has_sent(event):
            return client
    return named


def is_answered_elsewhere(event: Json, agent: str, named: str, *, is_project_hook: bool) -> bool:
    """The agent's own hooks go before the host's, and of each the user's before the project's."""
    name: str = event["hook_event_name"]
    if (is_project_hook or agent != named) and has_own_hook(agent, name):
        return True
    if agent == named:
        return False
    guest = _guest(agent)
    folder = text_at(event, "workspace") or text_at(event, "cwd")
    # A project's hook does nothing unless loopd is on PATH, though this one may have its path.
    if (is_project_hook or is_on_path()) and has_own_hook(
        agent, name, f"{top_of(folder)}/{guest.PROJECT_HOOKS}"
    ):
        return True
    runs_users_hook = is_project_hook and guest.RUNS_USERS_HOOKS
    return runs_users_hook and has_own_hook(HOST, guest.HOST_EVENTS.get(name, name))


def has_own_hook(client: str, event_name: str, path: str = "") -> bool:
    """Whether the file, by default that of the user's set-up, has a hook of loopd's on this event.

    The file is read as text, since it may be JSON with comments, or a plugin's code.
    """
    dialect = Dialect(client)
    path = path or f"{dialect.own_folder()}/{dialect.HOOKS_FILE}"
    text = tail_of(path, MAX_SETTINGS_BYTES).decode(errors="replace")
    if f"hook {client}" not in text:
        return False
    _, *parts = re.split(rf'"({"|".join(dialect.EVENTS)})"\s*:', text)
    hooks = (its for name, its in zip(parts[::2], parts[1::2], strict=True) if name == event_name)
    return any(re.search(rf"\bloopd?\b.*\bhook {client}\b", its) for its in hooks)


def _guest(client: str) -> Guest:
    return __import__(f"loopd.agents.{client}.guest", fromlist=["guest"])
