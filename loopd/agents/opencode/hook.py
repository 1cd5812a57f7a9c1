"""The events that OpenCode's plugin sends."""

import os

from loopd.agents.bridge import protocol
from loopd.agents.hooks.dialect import END, Json, folder_in, text_at
from loopd.agents.opencode.results import result_of
from loopd.agents.results import ToolResult

EVENTS, SHELL = protocol.EVENTS, protocol.SHELL
context, denial = protocol.context, protocol.denial
INSTRUCTIONS = (("AGENTS.md",), ("CLAUDE.md",))
HOOKS_FILE = "plugins/loopd.js"


def own_folder() -> str:
    return folder_in("XDG_CONFIG_HOME", "~/.config") + "/opencode"


def is_database_name(name: str) -> bool:
    """A build that is no release has a database of its own, named for its channel."""
    return name == "opencode.db" or (name.startswith("opencode-") and name.endswith(".db"))


def databases() -> list[str]:
    """The first is the usual one, and need not be there."""
    folder = folder_in("XDG_DATA_HOME", "~/.local/share") + "/opencode"
    try:
        others = sorted(filter(is_database_name, os.listdir(folder)))
    except OSError:
        others = []
    names = dict.fromkeys([os.environ.get("OPENCODE_DB") or "opencode.db", *others])
    return [os.path.join(folder, name) for name in names]


def event_of(event: Json) -> Json:
    if EVENTS.get(text_at(event, "hook_event_name")) == END:
        in_use = max(databases(), key=_last_written)
        if session := text_at(event, "session_id"):
            return event | {"transcript_path": f"{in_use}/{session}"}
    if inner := text_at(event.get("tool_input"), "workdir"):
        folder = os.path.normpath(os.path.join(text_at(event, "cwd"), inner))
        return event | {"tool_input": event["tool_input"] | {"dir_path": folder}}
    return event


def result_in(event: Json) -> ToolResult | None:
    response = event.get("tool_response")
    if not isinstance(response, dict):
        return None
    tool, output = text_at(event, "tool_name"), text_at(response, "output")
    return result_of(tool, output, response.get("exit"))


def _last_written(database: str) -> float:
    return max(
        map(os.path.getmtime, filter(os.path.exists, (database, f"{database}-wal"))), default=0
    )
