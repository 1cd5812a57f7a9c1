"""Claude Code's hook events."""

from __future__ import annotations

from loopd.agents.claude.results import command_result, reads_as_refusal
from loopd.agents.hooks.dialect import ToolCall, as_text, call_with, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STARTS, ENDS = ("SessionStart", "SubagentStart"), ("Stop", "SessionEnd")
EVENTS: tuple[str, ...] = (*STARTS, "PostToolUse", "PostToolUseFailure", *ENDS)
MAX_BYTES = 10_000
SILENCE = ""
# Its name in runs. It reads its own memory files, so what came from them is not read back.
REMEMBERS_AS = "claude-code"


def call_of(event: dict[str, Any]) -> ToolCall | None:
    is_error = event["hook_event_name"] == "PostToolUseFailure"
    response = event.get("tool_response")
    detail = response if isinstance(response, dict) and "stdout" in response else {}
    streams = text_at(detail, "stdout"), text_at(detail, "stderr")
    output = "\n".join(filter(None, streams)) if detail else as_text(response)
    if is_error:
        output = text_at(event, "error")
    is_interrupted = event.get("is_interrupt") or detail.get("interrupted")
    if is_interrupted or (is_error and reads_as_refusal(output)):
        return None
    if not (is_error or detail):
        return ToolCall(event, shell="Bash", output=output, ok=True)
    log = text_at(event, "transcript_path")
    result = command_result(output, is_error=is_error, detail=detail, log=log)
    return call_with(event, result, shell="Bash")
