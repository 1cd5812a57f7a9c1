"""Cursor's hook events, as its documentation gives them."""

import json
import os

from loopd.agents.cursor import journal
from loopd.agents.hooks.dialect import (
    AFTER_CALL,
    BEFORE_CALL,
    END,
    PROMPT,
    START,
    Json,
    as_text,
    text_at,
)
from loopd.agents.results import ToolResult

EVENTS = {
    "sessionStart": START,
    "beforeSubmitPrompt": PROMPT,
    "preToolUse": BEFORE_CALL,
    "postToolUse": AFTER_CALL,
    "postToolUseFailure": AFTER_CALL,
    "stop": END,
    "sessionEnd": END,
}
SHELL = "Shell"
HOOKS_FILE = "hooks.json"
INSTRUCTIONS = (("AGENTS.md", "CLAUDE.md", ".cursorrules"),)
# Before a call, any reply without a `permission` may count as a denial.
SILENCE = ""
write_down = journal.write_down
logs_of = journal.close_turn


def own_folder() -> str:
    return os.path.expanduser("~/.cursor")


def event_of(event: Json) -> Json:
    """Only a call has a `cwd`, which may be empty. The hook's own folder may be ~/.cursor."""
    given, roots = _object(event.get("tool_input")), event.get("workspace_roots")
    roots = [root for root in roots if isinstance(root, str)] if isinstance(roots, list) else []
    folder = text_at(given, "working_directory") or text_at(given, "cwd") or text_at(event, "cwd")
    workspace = roots[0] if roots else folder
    return event | {
        "session_id": text_at(event, "conversation_id") or text_at(event, "session_id"),
        "workspace": workspace,
        "cwd": os.path.join(workspace, folder) if folder else workspace,
        "tool_input": given,
    }


def result_in(event: Json) -> ToolResult | None:
    if event["hook_event_name"] == "postToolUseFailure":
        if event.get("is_interrupt") or event.get("failure_type") == "permission_denied":
            return None
        return ToolResult(text_at(event, "error_message"), ok=False)
    response = event.get("tool_output")
    if event.get("tool_name") != SHELL:
        return ToolResult(as_text(response), ok=True)
    result = _object(response)
    streams = (text_at(result, key) for key in ("output", "stdout", "stderr"))
    output = "\n".join(filter(None, streams)) if result else as_text(response)
    # A command that went into the background has none.
    code = result["exitCode"] if type(result.get("exitCode")) is int else None
    return ToolResult(output, code=code, incomplete=code is None)


def context(event_name: str, text: str) -> Json:
    required = {"continue": True} if EVENTS[event_name] == PROMPT else {}
    return required | {"additional_context": text}


def denial(reason: str) -> Json:
    return {"permission": "deny", "agent_message": reason, "user_message": reason}


def _object(value: object) -> Json:
    """It may come as JSON in a string."""
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
