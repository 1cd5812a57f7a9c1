"""Claude Code's hook events."""

from loopd.agents.claude.results import command_result, reads_as_refusal
from loopd.agents.hooks.dialect import CLAUDE_EVENTS, Json, as_text, folder_in, text_at
from loopd.agents.results import ToolResult

EVENTS = CLAUDE_EVENTS
SHELL = "Bash"
HOOKS_FILE = "settings.json"
INSTRUCTIONS = (("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md",))
REMEMBERS_AS = "claude-code"


def own_folder() -> str:
    return folder_in("CLAUDE_CONFIG_DIR", "~/.claude")


def result_in(event: Json) -> ToolResult | None:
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
        return ToolResult(output, ok=True)
    log = text_at(event, "transcript_path")
    return command_result(output, is_error=is_error, detail=detail, log=log)
