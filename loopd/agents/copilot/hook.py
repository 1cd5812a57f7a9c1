"""Copilot CLI's hook events. Under Claude Code's names for them, they have its keys too."""

import os

from loopd.agents.copilot.results import command_result, is_declined, saved_at
from loopd.agents.hooks.dialect import CLAUDE_EVENTS, Json, folder_in, text_at
from loopd.agents.hooks.session import Session
from loopd.agents.results import ToolResult
from loopd.checksum import checksum
from loopd.hook_files import tail_of

EVENTS = CLAUDE_EVENTS
SHELL = "Bash"
INSTRUCTIONS = ((".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),)
HOOKS_FILE = "hooks/loopd.json"
COMPACTED, RESUMED = b'\n{"type":"session.compaction_complete"', b'\n{"type":"session.resume"'
LOG_TAIL, OUTPUT_TAIL = 2**20, 2**16


def own_folder() -> str:
    return folder_in("COPILOT_HOME", "~/.copilot")


def event_of(event: Json) -> Json:
    subagent = text_at(event, "agent_id")
    if "hook_event_name" not in event and "agentName" in event:
        # This one comes in Copilot's own form, and with the parent's id.
        return event | {"hook_event_name": "SubagentStart", "session_id": subagent}
    if subagent and event.get("hook_event_name") in ("UserPromptSubmit", "Stop"):
        # Nobody typed that prompt, and the person's turn goes on.
        return {}
    if isinstance(patch := event.get("tool_input"), str):
        event = event | {"tool_input": {"input": patch}}
    session = os.path.basename(text_at(event, "session_id"))
    usual = f"{own_folder()}/session-state/{session}/events.jsonl"
    return event | {"transcript_path": text_at(event, "transcript_path") or usual}


def result_in(event: Json) -> ToolResult | None:
    if event["hook_event_name"] == "PostToolUseFailure":
        error = text_at(event, "error")
        return None if is_declined(error) else ToolResult(error, ok=False)
    text = text_at(event.get("tool_result"), "text_result_for_llm")
    # A long command's end comes with a later look at its shell.
    if event.get("tool_name") in (SHELL, "read_bash"):
        result = command_result(text)
        if end := tail_of(saved_at(text), OUTPUT_TAIL):
            result = command_result(end.decode(errors="replace"), result.code)
        return result
    return ToolResult(text, ok=True)


def logs_of(session: Session) -> list[str]:
    """After a quick first turn the log is yet to be made. Import waits for it."""
    log, has_worked = session.event["transcript_path"], session.event["hook_event_name"] == "Stop"
    is_due = has_worked and os.path.isdir(os.path.dirname(log))
    return [log] if is_due or os.path.isfile(log) else []


def context(event_name: str, text: str) -> Json:
    return {"additionalContext": text}


def denial(reason: str) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def last_compaction(event: Json) -> str:
    """A digest of the newest in the log. PreCompact comes too early: the work goes on meanwhile."""
    tail = tail_of(text_at(event, "transcript_path"), LOG_TAIL)
    at = tail.rfind(COMPACTED)
    # A resumed session has just been briefed.
    if at <= tail.rfind(RESUMED):
        return ""
    line, is_whole, _ = tail[at + 1 :].partition(b"\n")
    is_ours = is_whole and b'"success":true' in line and b'"agentId":' not in line
    return checksum(line.decode(errors="replace")) if is_ours else ""
