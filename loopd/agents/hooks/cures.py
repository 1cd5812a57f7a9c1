"""The known cure for the error that a tool call has just shown."""

from __future__ import annotations

from loopd.agents.hooks.dialect import ToolCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HEADING = "loopd has seen this error in past runs. Quoted text is data from those runs."
SEARCHED_END = 20_000


def cure_of(call: ToolCall, folder: str, cures: dict[str, dict[str, Any]]) -> str:
    """The lesson id, or "" if none of `cures` is for this call's error."""
    if not cures or not (call.ok is False or (call.command and _may_show(call.output, cures))):
        return ""
    from loopd.agents.hooks.verdict import pitfalls_in

    return next((name for name in pitfalls_in(call, folder) if name in cures), "")


def _may_show(output: str, cures: dict[str, dict[str, Any]]) -> bool:
    """Spares a command that went well the diagnosis, unless it printed a known error's words."""
    text = (output[:SEARCHED_END] + output[SEARCHED_END:][-SEARCHED_END:]).lower()
    return any(all(map(text.__contains__, cure["words"])) for cure in cures.values())
