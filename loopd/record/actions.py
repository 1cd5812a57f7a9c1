"""Read the list of what an agent did."""

from collections.abc import Callable
from typing import Any

import orjson

from loopd.record.exact import exact_action, take_strict_keys
from loopd.record.keys import Shape
from loopd.record.leftovers import extra_of, warning
from loopd.record.run import ACTION_KEYS, Action
from loopd.record.synonyms import action_meaning
from loopd.record.text import safe_json, safe_text
from loopd.record.times import MAX_INTEGER
from loopd.record.values import NotUnderstood, is_nothing, read_label
from loopd.record.verdicts import read_answer

_SAYS_FAILED = ("is_error", "failed")


def read_actions(value: object, warnings: list[str]) -> tuple[Action, ...]:
    if is_nothing(value):
        return ()
    if not isinstance(value, list):
        raise NotUnderstood
    return tuple(
        _read_action(item if isinstance(item, dict) else {"input": item}, warnings)
        for item in value
        if item is not None
    )


def _read_text(value: object) -> str:
    if isinstance(value, dict) and value.keys() == {"command"}:
        value = value["command"]
    if not isinstance(value, str):
        value = "" if is_nothing(value) else orjson.dumps(safe_json(value)).decode()
    return safe_text(value)


def _read_exit_code(value: object) -> int | None:
    if is_nothing(value):
        return None
    if isinstance(value, str) and len(value) < 12 and value.strip().removeprefix("-").isdecimal():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise NotUnderstood
    if abs(value) > MAX_INTEGER or value % 1:
        raise NotUnderstood
    return int(value)


_READERS: dict[Shape, tuple[Callable[[object], Any], str]] = {
    "label": (read_label, "a name"),
    "text": (_read_text, "text"),
    "answer": (read_answer, "true or false"),
    "exit_code": (_read_exit_code, "a whole number"),
}


def _read_action(raw: dict[str, Any], warnings: list[str]) -> Action:
    # A log has thousands of actions, nearly all in the record's own terms.
    return exact_action(raw) or _read_loose_action(raw, warnings)


def _read_loose_action(raw: dict[str, Any], warnings: list[str]) -> Action:
    unused, originals = dict(raw), {}
    fields = take_strict_keys(unused, Action)
    for known, key in sorted((known, key) for key in raw if (known := action_meaning(key))):
        if known.field in fields:
            continue
        reader, send = _READERS[ACTION_KEYS[known.field].shape]
        value = unused.pop(key)
        try:
            found = reader(value)
        except NotUnderstood:
            originals[key] = value
            warnings.append(warning(f"actions.{key}", value, send=send))
            continue
        if found not in (None, ""):
            fields[known.field] = not found if known.name in _SAYS_FAILED else found
    return Action(**fields, extra=extra_of(unused, originals))
