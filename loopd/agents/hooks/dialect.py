"""What differs between the clients' hooks, and what their events come down to."""

import os

from loopd.agents.results import ToolResult

# Importing `typing` would slow every hook down.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from loopd.agents.hooks.session import Session

    Json = dict[str, Any]
else:
    Json = dict

START, PROMPT, BEFORE_CALL, AFTER_CALL, END = "start", "prompt", "before call", "after call", "end"

CLAUDE_EVENTS = {
    "SessionStart": START,
    "SubagentStart": START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": BEFORE_CALL,
    "PostToolUse": AFTER_CALL,
    "PostToolUseFailure": AFTER_CALL,
    "Stop": END,
    "SessionEnd": END,
}


class ToolCall:
    """`command` is set for a shell, and `arguments` for any other tool. `ok` may be unknown."""

    __slots__ = ("arguments", "command", "exit_code", "incomplete", "ok", "output", "tool")

    def __init__(self, event: Json, result: ToolResult, shell: str) -> None:
        self.tool, given = text_at(event, "tool_name"), event.get("tool_input")
        self.command = text_at(given, "command") if self.tool == shell else ""
        self.arguments = given if isinstance(given, dict) and not self.command else None
        if self.command:
            result = result.of_a_command()
        self.output, self.ok, self.exit_code = result.output, result.ok, result.code
        self.incomplete = result.incomplete


class Dialect:
    """A client's `hook` module, laid over these defaults. Its functions take no `self`."""

    # Every client states these six. The first gives the occasion for each event's name.
    EVENTS: dict[str, str]
    # The name of its tool that runs commands.
    SHELL: str
    # It reads the first group of these files of which there is any.
    INSTRUCTIONS: tuple[tuple[str, ...], ...]
    # The folder of the user's settings, and the file in it that has loopd's hooks.
    own_folder: "Callable[[], str]"
    HOOKS_FILE: str
    # How a call ended. None if it was refused, or the user cut it short.
    result_in: "Callable[[Json], ToolResult | None]"

    # Its name in runs, if it reads its own memory files.
    REMEMBERS_AS = ""
    # The longest reply that it takes whole, and the reply that says nothing.
    MAX_BYTES, SILENCE = 10_000, ""

    def __init__(self, client: str) -> None:
        vars(self).update(vars(__import__(f"loopd.agents.{client}.hook", fromlist=["hook"])))

    def event_of(self, event: Json) -> Json:
        """With Claude Code's keys. An empty one is passed over."""
        return event

    def call_of(self, event: Json) -> ToolCall | None:
        result = self.result_in(event)
        return ToolCall(event, result, self.SHELL) if result else None

    def context(self, event_name: str, text: str) -> Json:
        """The reply that tells the agent something."""
        return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}

    def denial(self, reason: str) -> Json:
        """The reply that stops a call."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | decision}

    def last_compaction(self, event: Json) -> str:
        """A digest of the newest, for a client that announces none."""
        return ""

    def write_down(self, session: "Session", said: str) -> None:
        """It is given each event, for a client whose log lacks results."""

    def logs_of(self, session: "Session") -> list[str]:
        """Those to import at the end of a turn. A session in a database is FILE/SESSION."""
        log = text_at(session.event, "transcript_path")
        return [log] if os.path.isfile(log) or os.path.isfile(os.path.dirname(log)) else []


def folder_in(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def text_at(table: object, key: str) -> str:
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, str) else ""


def as_text(response: object) -> str:
    return response if isinstance(response, str) else repr(response) if response else ""


def number_in(text: str) -> int | None:
    digits = text.strip().removeprefix("-")
    return int(text) if digits.isascii() and digits.isdigit() and len(digits) < 11 else None
