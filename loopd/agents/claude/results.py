"""Reads a Claude Code tool's result, from a transcript or a hook. Hooks import this."""

import os
import re

from loopd.agents.claude.saved_output import saved_output
from loopd.agents.hooks.dialect import Json, text_at
from loopd.agents.results import ToolResult

# For versions and events that have no field to say so.
_REFUSAL = (
    r"The user doesn't want|(?:Exit code -?\d+\n)?\[Request interrupted|Interrupted by user"
    r"|User rejected|Permission (?:to use|to read|for this)|Claude requested permissions"
    r"|This (?:Bash )?command .{0,200}requires? approval|File is in a directory that is denied"
    r"|PreToolUse:\S+ hook (?:blocking )?error|Hook PreToolUse:\S+ denied"
    r"|\w+ operation blocked by hook|.{1,300} was blocked\. For security, Claude Code"
    r"|\S+ is temporarily unavailable, so auto mode"
)
_IN_BACKGROUND = (
    "Command running in background",
    "Command was manually backgrounded",
    "Command did not complete within",
    "Command exceeded the assistant-mode blocking budget",
)
_SAVED = "<persisted-output>"
_EXIT = r"(?:Error: )?Exit code (-?\d{1,10})\b\n?"
_MIDDLE_CUT = r"\n\.\.\. \[(\d{1,10}) characters truncated\] \.\.\.\n"
# Of a failure's output it keeps the first 30,000 characters, to a line's end, and does not say so.
_LENGTHS_AT_THE_CAP = range(29_500, 30_100)


def reads_as_refusal(error: str) -> bool:
    return bool(re.match(_REFUSAL, error))


def command_result(
    text: str, *, is_error: bool, detail: Json, log: str | os.PathLike[str]
) -> ToolResult:
    """`detail` is the client's own account of the call, which a subagent's log may lack."""
    last_line = text[-2000:].rstrip().rpartition("\n")[2]
    if detail.get("backgroundTaskId") or (not detail and last_line.startswith(_IN_BACKGROUND)):
        return ToolResult(text_at(detail, "stdout"), incomplete=True)
    incomplete = False
    if (named := text_at(detail, "persistedOutputPath")) or text.startswith(_SAVED):
        notice, _, preview = text.removeprefix(_SAVED).strip().partition("\n")
        named = named or notice.partition(" saved to: ")[2]
        whole = saved_output(log, named, size=detail.get("persistedOutputSize"))
        preview = preview.partition("):\n")[2].removesuffix("</persisted-output>")
        text, incomplete = whole or text_at(detail, "stdout") or preview, not whole
    if not is_error:
        is_silent = text == "(Bash completed with no output)"
        return ToolResult("" if is_silent else text, ok=True, incomplete=incomplete)
    if cut := re.search(_MIDDLE_CUT, text):
        incomplete = incomplete or len(text) + int(cut[1]) in _LENGTHS_AT_THE_CAP
    if exited := re.match(_EXIT, text):
        return ToolResult(text[exited.end() :], code=int(exited[1]), incomplete=incomplete)
    return ToolResult(text, ok=False, incomplete=incomplete)
