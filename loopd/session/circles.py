"""Notices an agent that is going in circles. Hooks import this: keep it light."""

import json
import re

from loopd.checksum import checksum
from loopd.session.effects import BLIND_EDIT, CLIPPED, EDIT, LOOK, WAIT, effect_of

SAME_FAILURES = 3
MAX_ACTION_LENGTH, MAX_MESSAGE_LENGTH, MAX_COMPARED_LENGTH = 300, 300, 4000
# Durations, clock times, addresses and long ids differ between two of the same failure.
VARYING = r"\b(?:\d[\d.]* ?(?:m?s|sec(?:ond)?s?)|0x[0-9a-f]+|[0-9a-f-]{12,})\b|\d\d:\d\d:[\d.]+"


class RecordedAction:
    """One action. `call` and `result` are digests of what was too long to keep."""

    __slots__ = ("action", "call", "effect", "message", "ok", "result")

    def __init__(
        self, *, action: str, ok: bool, message: str, effect: str, call: str, result: str
    ) -> None:
        self.action, self.ok, self.message = action, ok, message
        self.effect, self.call, self.result = effect, call, result

    def repeats(self, other: "RecordedAction") -> bool:
        same = (self.call, self.ok, self.result) == (other.call, other.ok, other.result)
        return same and self.effect != CLIPPED

    @property
    def may_have_changed_something(self) -> bool:
        # `cat > a.py && python a.py` has written its file, even when it fails.
        return self.effect in (EDIT, CLIPPED) or (self.ok and self.effect != LOOK)


def recorded_action(action: str, ok: bool, message: str, data: object, task: str) -> RecordedAction:
    given = "" if data is None or data == {} else _as_text(data)
    steady = re.sub(VARYING, "…", message.strip()[-MAX_COMPARED_LENGTH:])
    keys = frozenset(map(str, data)) if isinstance(data, dict) else frozenset()
    action = action.strip()
    # A tool's name alone does not tell the reader which call is meant.
    name = action if " " in action else f"{action} {task or given[:MAX_ACTION_LENGTH]}".strip()
    return RecordedAction(
        action=name[:MAX_ACTION_LENGTH],
        ok=ok,
        message=steady[-MAX_MESSAGE_LENGTH:],
        effect=effect_of(action, data_keys=keys),
        call=checksum(f"{action}\0{given}"),
        result=checksum(steady),
    )


def circles_in(steps: list[RecordedAction]) -> list[str]:
    """The circles that the newest steps are in. Each keeps its words for as long as it lasts."""
    failures, pair = _repeated_failures(steps), _alternation(steps)
    if not (failures or pair):
        return []
    # Importing it compiles patterns, which most calls have no use for.
    from loopd.text import code

    warnings = []
    for step in failures:
        last_line = step.message.rpartition("\n")[2]
        warnings.append(
            f"{code(step.action, 100)} keeps failing the same way, with nothing changed between "
            + (f"tries: {code(last_line, 120)}." if last_line else "tries.")
        )
    if pair:
        one, other = sorted(code(step.action, 100) for step in pair)
        warnings.append(f"{one} and {other} keep taking turns, with the same results each time.")
    return list(dict.fromkeys(warnings))


def _repeated_failures(steps: list[RecordedAction]) -> list[RecordedAction]:
    since_change: dict[str, list[RecordedAction]] = {}
    for step in steps:
        before = since_change.pop(step.call, [])
        if step.may_have_changed_something:
            since_change.clear()
        if not step.ok:
            since_change[step.call] = [*(s for s in before if s.repeats(step)), step]
    return [same[-1] for same in since_change.values() if len(same) >= SAME_FAILURES]


def _alternation(steps: list[RecordedAction]) -> list[RecordedAction]:
    if len(steps) < 4:
        return []
    a, b, a_again, b_again = steps[-4:]
    is_circle = a.call != b.call and a.repeats(a_again) and b.repeats(b_again)
    return [a, b] if is_circle and not (_may_be_progress(a) or _may_be_progress(b)) else []


def _may_be_progress(step: RecordedAction) -> bool:
    # Two looks at one file whose answers are not known may have been at different pages.
    unknown_answer = step.effect == LOOK and not step.message
    return step.ok and (step.effect in (BLIND_EDIT, WAIT) or unknown_answer)


def _as_text(data: object) -> str:
    try:
        return json.dumps(data, sort_keys=True, default=repr, ensure_ascii=False)
    except (TypeError, ValueError):
        return repr(data)
