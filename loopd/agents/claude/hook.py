"""Claude Code's hook events."""

from __future__ import annotations

from loopd.agents.hooks.dialect import ToolCall, as_text, number_in, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STARTS, ENDS = ("SessionStart", "SubagentStart"), ("Stop", "SessionEnd")
EVENTS: tuple[str, ...] = (*STARTS, "PostToolUse", "PostToolUseFailure", *ENDS)
MOST_BYTES = 10_000
SILENCE = ""
REFUSALS = ("The user doesn't want", "[Request interrupted by user")


def call_of(event: dict[str, Any]) -> ToolCall | None:
    if event["hook_event_name"] == "PostToolUseFailure":
        error = text_at(event, "error")
        first, _, rest = error.partition("\n")
        if event.get("is_interrupt") or first.startswith(REFUSALS) or rest.startswith(REFUSALS):
            return None
        code = number_in(first.removeprefix("Exit code ")) if first.startswith("Exit") else None
        output = error if code is None else rest
        return ToolCall(event, shell="Bash", output=output, ok=False, exit_code=code)
    response = event.get("tool_response")
    if not (isinstance(response, dict) and "stdout" in response):
        return ToolCall(event, shell="Bash", output=as_text(response), ok=True)
    if response.get("interrupted"):
        return None
    streams = text_at(response, "stdout"), text_at(response, "stderr")
    return ToolCall(event, shell="Bash", output="\n".join(filter(None, streams)), ok=True)
