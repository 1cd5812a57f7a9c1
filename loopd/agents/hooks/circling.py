"""ActionInsights over a session, saved without the text of commands or outputs."""

from loopd.agents.hooks.dialect import Json, ToolCall
from loopd.agents.hooks.memory import Memory
from loopd.agents.hooks.session import Session
from loopd.checksum import checksum
from loopd.errors import LoopdError
from loopd.session.circles import SAME_FAILURES
from loopd.session.effects import CLIPPED, EDIT, effect_of
from loopd.session.insights import ActionInsights

HEADING = "loopd sees this session going in circles."
MAX_PROGRAM_LENGTH = 16


def respond(session: Session) -> str:
    circles = _new_circles(session.memory, session.call, session.folder) if session.call else []
    return "\n- ".join([HEADING, *circles]) if circles else ""


def _new_circles(memory: Memory, call: ToolCall, folder: str) -> list[str]:
    """Note the call, and give the circles that have not been said yet."""
    # With no known result, a call neither adds to a circle nor ends one, unless it edits a file.
    is_unknown = call.incomplete and call.ok is None
    if is_unknown and effect_of(call.command) not in (EDIT, CLIPPED):
        return []
    try:
        insights = _restored(memory.insights)
    except LoopdError:
        insights = ActionInsights()
    # ActionInsights would keep a `task_id` as it stands.
    arguments = {key.replace("task_id", "task"): v for key, v in (call.arguments or {}).items()}
    insights.record(call.command or call.tool, call.ok is not False, call.output, arguments)
    state = insights.export_state()
    steps, now = state["recent"], dict(state["recent"][-1])
    same = [s for s in steps if (s["call"], s["result"]) == (now["call"], now["result"])]
    if len(same) >= SAME_FAILURES and _failed_unseen(call, folder):
        for step in same:
            step["ok"] = False
    steps[-1] |= {"action": _label(call), "message": "…" if now["message"] else ""}
    memory.insights = state

    # Known by their digests, circles are the same whichever of their calls is the newest.
    named = [
        step | {"action": step["call"], "message": step["message"] and step["result"]}
        for step in steps
    ]
    keys = _restored(state | {"recent": named}).circles()
    if not (fresh := [key for key in keys if memory.is_news(checksum(key))]):
        return []
    return [_worded(key, steps, now, call) for key in fresh]


def _restored(state: Json) -> ActionInsights:
    insights = ActionInsights()
    insights.restore_state(state)
    return insights


def _failed_unseen(call: ToolCall, folder: str) -> bool:
    """A pipe or the client may hide a failure. It is worth finding out once the call repeats."""
    if not (
        call.command and call.output and (call.ok is None or (call.ok and "|" in call.command))
    ):
        return False
    from loopd.agents.hooks.verdict import result_of_call

    return not result_of_call(call, folder).passed


def _label(call: ToolCall) -> str:
    """The program's name, which unlike its arguments needs no redacting."""
    if not call.command:
        return call.tool[:60]
    words = call.command.split(maxsplit=4) or [""]
    if words[0] == "cd" and words[2:3] == ["&&"]:
        words = words[3:] or words
    is_name = len(words[0]) <= MAX_PROGRAM_LENGTH and words[0].rstrip("23").isalpha()
    return f"{words[0]} …" if is_name and words[0].islower() else "a command"


def _worded(key: str, steps: list[Json], now: Json, call: ToolCall) -> str:
    from loopd.record.text import safe_text
    from loopd.text import code

    last_line = safe_text(call.output[-4000:]).strip().rpartition("\n")[2]
    words = {step["call"]: code(step["action"]) for step in steps}
    words[now["call"]] = code(safe_text(call.command[:4000] or now["action"]), 100)
    words[now["result"]] = code(last_line, 120)
    return "".join(words.get(part, part) for part in key.split("`"))
