"""Reads a Gemini CLI tool's result, from a chat or a hook. Hooks import this.

No field tells a denial, an exit code or a backgrounded command: only the text does.
"""

import re

from loopd.agents.hooks.dialect import number_in
from loopd.agents.results import ToolResult

_CANCELLED = ("Command was cancelled by user", "[Operation Cancelled]")
_DENIAL = (
    r"Tool execution (?:blocked|denied|for .{1,200} (?:denied by policy|requires user confirm))"
    r"|(?:Tool result blocked|Agent execution stopped by hook|Path not in workspace):"
    r"|Command (?:injection detected|substitution using|rejected because|'.*' is blocked)"
    r"|Command\(s\) not in the allow"
)
_OPENS, _CLOSES = "<untrusted_context>", "</untrusted_context>"
_TRAILERS = ("Exit Code", "Signal", "Background PIDs", "Process Group PGID")
IN_BACKGROUND = ("Command moved to background", "Command is running in background")
_NOTICES_ABOVE = ("Output too large. Showing", "<tool_output_masked>")
_NOTICES_BELOW = (
    "[System] Tool input parameters",
    "</tool_output_masked>",
    "Output too large. Full output",
    # It is the start of the output that was dropped.
    "[GEMINI_CLI_WARNING: Output truncated",
)


def result_of(text: str, *, is_shell: bool, is_error: bool) -> ToolResult | None:
    """None if the call was refused."""
    text = _unwrapped(text)
    # The shell tool declines a command substitution with no error. What ran begins otherwise.
    may_be_denied = is_error or (is_shell and not text.startswith("Output: "))
    if text.startswith(_CANCELLED) or (may_be_denied and re.match(_DENIAL, text)):
        return None
    return _command(text, ok=not is_error) if is_shell else ToolResult(text, ok=not is_error)


def _unwrapped(text: str) -> str:
    text = text.strip()
    if text.startswith(_NOTICES_ABOVE):
        text = text.partition("\n")[2].lstrip()
    text = _without_notices_below(text)
    return text.removeprefix(_OPENS).removesuffix(_CLOSES).strip("\n")


def _without_notices_below(text: str) -> str:
    for _ in _NOTICES_BELOW:
        above, _, last_line = text.rpartition("\n")
        if not last_line.startswith(_NOTICES_BELOW):
            break
        text = above.rstrip()
    return text


def _command(text: str, *, ok: bool) -> ToolResult:
    if text.startswith(IN_BACKGROUND):
        return ToolResult(text.partition("\n")[2], incomplete=True)
    if text.startswith("Command was automatically cancelled"):
        return ToolResult(text, ok=False)
    if text.startswith("Command: "):
        text = text.partition("\nDirectory: ")[2].partition("\n")[2] or text
    # Read from the end, because the program may print such lines too.
    trailer: dict[str, str] = {}
    while True:
        above, _, last_line = text.rpartition("\n")
        name, _, value = last_line.partition(": ")
        if name not in _TRAILERS or name in trailer:
            break
        text, trailer[name] = above, value
    # Anything else stands in for the result, such as a model's summary of it.
    is_whole = bool(trailer) or text.startswith("Output: ")
    text = _without_notices_below(text.removesuffix("\nError: (none)"))
    text = text.removeprefix("Output: ").removeprefix("(empty)")
    code = number_in(trailer.get("Exit Code", ""))
    if trailer.get("Signal", "0") not in ("0", "(none)"):
        ok, code = False, code or None
    return ToolResult(text, ok=ok, code=code, incomplete=ok and not is_whole)
