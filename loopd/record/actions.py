"""Read the list of what an agent did."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any

import msgspec
import orjson
from msgspec.structs import astuple

from loopd.record.leftovers import extra_of, warning
from loopd.record.run import Action
from loopd.record.synonyms import action_meaning
from loopd.record.text import SHORT, safe_json, safe_text
from loopd.record.times import MAX_INTEGER
from loopd.record.values import NotUnderstood, is_nothing, read_label
from loopd.record.verdicts import read_answer

_SAYS_FAILED = ("is_error", "failed")
_tool_name = lru_cache(maxsize=256)(read_label)


class ExactAction(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    tool: Annotated[str, msgspec.Meta(max_length=SHORT)] = ""
    input: str = ""
    ok: bool | None = None
    exit_code: Annotated[int, msgspec.Meta(ge=-MAX_INTEGER, le=MAX_INTEGER)] | None = None
    output: str = ""
    target: str = ""
    incomplete: bool | None = None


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


_READERS: dict[str, tuple[Callable[[object], Any], str]] = {
    "tool": (read_label, "a name"),
    "input": (_read_text, "text"),
    "ok": (read_answer, "true or false"),
    "exit_code": (_read_exit_code, "a whole number"),
    "output": (_read_text, "text"),
    "target": (_read_text, "a path"),
    "incomplete": (read_answer, "true or false"),
}


def exact_action(exact: ExactAction) -> Action:
    tool, given, ok, exit_code, output, target, incomplete = astuple(exact)
    output, target = output and safe_text(output), target and safe_text(target)
    tool, given = _tool_name(tool), safe_text(given)
    return Action(tool, given, ok, exit_code, output, target, incomplete=incomplete)


def _read_action(raw: dict[str, Any], warnings: list[str]) -> Action:
    # A log has thousands of actions, nearly all in the record's own terms.
    try:
        return exact_action(msgspec.convert(raw, ExactAction))
    except msgspec.ValidationError:
        return _read_loose_action(raw, warnings)


def _read_loose_action(raw: dict[str, Any], warnings: list[str]) -> Action:
    fields: dict[str, Any] = {}
    unused, originals = dict(raw), {}
    for known, key in sorted((known, key) for key in raw if (known := action_meaning(key))):
        if known.field in fields:
            continue
        reader, send = _READERS[known.field]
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
