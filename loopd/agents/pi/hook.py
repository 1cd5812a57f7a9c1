"""The events that pi's extension sends."""

from loopd.agents.bridge import protocol
from loopd.agents.hooks.dialect import Json, folder_in, text_at
from loopd.agents.pi.results import result_of
from loopd.agents.results import ToolResult

EVENTS, SHELL = protocol.EVENTS, protocol.SHELL
context, denial = protocol.context, protocol.denial
INSTRUCTIONS = (("AGENTS.override.md",), ("AGENTS.md",), ("CLAUDE.md",))
HOOKS_FILE = "extensions/loopd.js"


def own_folder() -> str:
    return folder_in("PI_CODING_AGENT_DIR", "~/.pi/agent")


def result_in(event: Json) -> ToolResult | None:
    response = event.get("tool_response")
    if not isinstance(response, dict):
        return None
    is_shell, is_error = event.get("tool_name") == SHELL, bool(response.get("is_error"))
    return result_of(text_at(response, "output"), is_shell=is_shell, is_error=is_error)
