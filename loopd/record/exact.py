"""Reads what is given under the record's own keys and in their own types.

For a whole record it is a short cut: it gives the same run as the general reading in `loose`,
without weighing rival keys.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from loopd.record import values
from loopd.record.keys import Key, Shape, keys_of
from loopd.record.names import is_absolute, relative_path
from loopd.record.run import Action, Fix, Message, Outcome, Run
from loopd.record.text import SHORT, safe_json, safe_text
from loopd.record.times import MAX_INTEGER, read_time

# The type that a value must have, and what makes it fit to keep, if anything has to.
Reading = tuple[Any, Callable[[Any], Any] | None]

# Bounded, because their readings are cached.
_Name = Annotated[str, Meta(max_length=SHORT)]
_Names = Annotated[tuple[_Name, ...], Meta(max_length=16)]
_Path = Annotated[str, Meta(max_length=256)]
_tag = lru_cache(maxsize=1024)(values.read_tags)


class _PlainFix(msgspec.Struct, forbid_unknown_fields=True):
    error: str
    fix: str = ""


def exact_run(raw: dict[str, Any], *, utc_offset: int) -> Run | None:
    """The run, or None if the record needs the general reading."""
    try:
        fields = _RUN.fields(raw)
    except msgspec.ValidationError:
        return None
    stated = fields.get("timestamp")
    fields["timestamp"] = read_time(stated, utc_offset=utc_offset) if stated else None
    is_timed = fields["timestamp"] or not stated
    is_plain = fields["task"] and is_timed and all(fields.get("files_touched", ()))
    return Run(**fields) if is_plain else None


def exact_action(raw: dict[str, Any]) -> Action | None:
    try:
        return Action(**_ACTION.fields(raw))
    except msgspec.ValidationError:
        return None


def take_strict_keys(unused: dict[str, Any], kind: type[Run | Action]) -> dict[str, Any]:
    """Move out of `unused` the keys that are read `only` in one type, if they have it."""
    form, fields = _RUN if kind is Run else _ACTION, {}
    for name in form.strict & unused.keys():
        wanted, tidy = form.readings[name]
        with suppress(msgspec.ValidationError):
            value = msgspec.convert(unused[name], wanted)
            fields[name] = tidy(value) if tidy else value
            del unused[name]
    return fields


class _Form:
    """The plain form of a run, an action or a message, made from its keys."""

    def __init__(self, kind: type[msgspec.Struct]) -> None:
        keys = keys_of(kind)
        self.strict = {name for name, key in keys.items() if key.only}
        self.readings = {name: _reading(key) for name, key in keys.items()}
        self._tidiers = {name: tidy for name, (_, tidy) in self.readings.items()}
        required = len(kind.__struct_fields__) - len(kind.__struct_defaults__)
        members = [
            (name, wanted) if place < required else (name, wanted, None)
            for place, (name, (wanted, _)) in enumerate(self.readings.items())
        ]
        self._type = msgspec.defstruct(kind.__name__, members, forbid_unknown_fields=True, gc=False)

    def fields(self, raw: dict[str, Any]) -> dict[str, Any]:
        exact, tidiers = msgspec.convert(raw, self._type), self._tidiers
        return {
            name: tidy(getattr(exact, name)) if (tidy := tidiers[name]) else getattr(exact, name)
            for name in raw
        }


def _reading(key: Key) -> Reading:
    return (key.only, _safe_value) if key.shape == "plain" else _SHAPES[key.shape]


def _fixes(pairs: list[_PlainFix]) -> tuple[Fix, ...]:
    return tuple(
        dict.fromkeys(Fix(safe_text(x.error).strip(), safe_text(x.fix).strip()) for x in pairs)
    )


def _safe_value(value: Any) -> Any:
    if type(value) is str:
        return safe_text(value)
    return safe_json(value) if type(value) is dict else value


@lru_cache(maxsize=4096)
def _relative_file(path: str) -> str:
    """Empty for a path that is no file, or whose name depends on the project."""
    path = values.read_label(path, values.MAX_PATH_LENGTH)
    name = "" if is_absolute(path) else relative_path(path).strip()
    return "" if values.is_nothing(name) else name


def _message(raw: Any) -> Message:
    """Programs write null for what a message lacks, such as the words of a refusal."""
    given = {k: v for k, v in raw.items() if v is not None} if isinstance(raw, dict) else raw
    return Message(**_MESSAGE.fields(given))


_SHAPES: dict[Shape, Reading] = {
    "task": (str, values.read_task),
    "outcome": (Outcome, None),
    "id": (str, values.read_label),
    "time": (str, None),
    "duration": (Annotated[int, Meta(ge=0, le=MAX_INTEGER)] | None, None),
    "label": (_Name, lru_cache(maxsize=1024)(values.read_label)),
    "labels": (_Names, lru_cache(maxsize=1024)(values.read_labels)),
    "files": (tuple[_Path, ...], lambda paths: tuple(dict.fromkeys(map(_relative_file, paths)))),
    "check": (bool | None, None),
    "error": (str | None, values.read_error),
    "tags": (_Names, lambda tags: tuple(dict.fromkeys(t for tag in tags for t in _tag((tag,))))),
    "json": (Any, values.read_metadata),
    "project": (_Name, lru_cache(maxsize=1024)(values.read_project)),
    "notes": (str | list[str], values.read_notes),
    "fixes": (
        Annotated[list[_PlainFix], Meta(min_length=1)],
        _fixes,
    ),
    "text": (str, safe_text),
    "answer": (bool | None, None),
    "exit_code": (Annotated[int, Meta(ge=-MAX_INTEGER, le=MAX_INTEGER)] | None, None),
    "action": (Any, lambda raw: Action(**_ACTION.fields(raw))),
    "actions": (list, lambda raws: tuple([Action(**_ACTION.fields(raw)) for raw in raws])),
    "messages": (
        Annotated[list[Any], Meta(min_length=1)],
        lambda raws: tuple(map(_message, raws)),
    ),
}
_RUN: _Form = _Form(Run)
_ACTION: _Form = _Form(Action)
_MESSAGE: _Form = _Form(Message)
