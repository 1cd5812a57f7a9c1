"""Gemini CLI's hook events."""

from loopd.agents.gemini.results import result_of
from loopd.agents.hooks.dialect import (
    AFTER_CALL,
    BEFORE_CALL,
    END,
    PROMPT,
    START,
    Json,
    as_text,
    folder_in,
    text_at,
)
from loopd.agents.results import ToolResult
from loopd.checksum import checksum
from loopd.hook_files import tail_of

EVENTS = {
    "SessionStart": START,
    "BeforeAgent": PROMPT,
    "BeforeTool": BEFORE_CALL,
    "AfterTool": AFTER_CALL,
    "AfterAgent": END,
    "SessionEnd": END,
}
HOOKS_FILE = "settings.json"
INSTRUCTIONS = (("GEMINI.md",),)
MAX_BYTES = 12_000
SILENCE = "{}"
SHELL = "run_shell_command"
# The history that a compaction keeps comes after its summary, and may be long.
SNAPSHOT, CHAT_TAIL = b"<state_snapshot>", 2 * 2**20
# Older versions set all the messages at once. Newer ones add the summary as the user's words.
USERS_TEXT = b'"type":"user","content":[{"text":'


def own_folder() -> str:
    return folder_in("GEMINI_CLI_HOME", "~") + "/.gemini"


def result_in(event: Json) -> ToolResult | None:
    response = event.get("tool_response")
    if not isinstance(response, dict):
        return None
    return result_of(
        as_text(response.get("llmContent")),
        is_shell=event.get("tool_name") == SHELL,
        is_error=bool(response.get("error")),
    )


def denial(reason: str) -> Json:
    return {"decision": "deny", "reason": reason}


def last_compaction(event: Json) -> str:
    """A digest of the newest summary in the chat. PreCompress fires whether or not one is made."""
    tail = tail_of(text_at(event, "transcript_path"), CHAT_TAIL)
    at = tail.rfind(SNAPSHOT)
    opening = tail[tail.rfind(b"\n", 0, max(at, 0)) + 1 : max(at, 0)][:200]
    # Anywhere else, the tag is only something that was read.
    if not (opening.startswith(b'{"$set"') or USERS_TEXT in opening):
        return ""
    return checksum(
        tail[at : at + 4000].partition(b"</state_snapshot>")[0].decode(errors="replace")
    )
