"""Read text and lists in the shapes that agents give them.

A reader returns something empty when the value says nothing, and raises `NotUnderstood`
when it says something that can't be read.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from loopd.record.names import project_name, tag_name
from loopd.record.synonyms import meaning, squashed
from loopd.record.text import safe_json, safe_line, safe_text

MAX_LABEL_LENGTH = 200
MAX_PATH_LENGTH = 1000

NOTHING = frozenset(
    {"", "-", "—", "n/a", "na", "none", "null", "nil", "undefined", "nothing", "not applicable"}
)
NO_ERROR = r"(?:no|false|0|ok|(?:none|no errors?)(?: (?:encountered|occurred|found|observed))?)\.?"
_SEPARATOR = r"[,;\n]"
TAG_SEPARATOR = r"[,;\n]|(?:^|\s)#+(?=[^\W\d])"
_WHOLE_FILE_NAME = r"(?:\.\w{1,12}|file|LICENSE|README|/)$"

_TASK_KEYS = ("task", "title", "name", "summary", "goal", "description", "prompt", "text")
_LABEL_KEYS = ("name", "fullname", "id", "tool", "tag", "slug", "repo", "url", "path", "root")
_ERROR_KINDS = ("type", "name", "class", "exception", "code", "kind")
_ERROR_TEXTS = (
    *("message", "msg", "errormessage", "error", "text", "summary", "description", "reason"),
    *("detail", "details", "stderr", "output", "traceback", "stack"),
)
_NOTE_TEXTS = ("note", "text", "message", "content")
_PATH_KEYS = ("path", "file", "filepath", "filename", "name")
_UNTOUCHED = frozenset({"read", "viewed", "inspected", "reviewed", "unchanged", "examined"})


class NotUnderstood(ValueError):
    """The value says something, but what it says would be a guess."""


def is_nothing(value: object) -> bool:
    """Whether the value is a way to leave a key empty."""
    if isinstance(value, str):
        text = value.strip()
        return len(text) < 20 and text.lower().rstrip(".") in NOTHING
    return value is None or (isinstance(value, list | dict) and not value)


def squashed_keys(value: dict[str, Any]) -> dict[str, Any]:
    """The keys of an object that say something, squashed."""
    return {squashed(key): value[key] for key in sorted(value) if not is_nothing(value[key])}


def read_task(value: object) -> str:
    if isinstance(value, dict):
        return read_task(_first(squashed_keys(value), _TASK_KEYS))
    if isinstance(value, list):
        return safe_text("\n".join(filter(None, map(read_task, value))))
    return "" if value is None else _text(value)


def read_label(value: object, limit: int = MAX_LABEL_LENGTH) -> str:
    """An id or a name, on one bounded line."""
    if isinstance(value, str):
        label = safe_line(value, limit)
        return "" if is_nothing(label) else label
    if isinstance(value, dict):
        return read_label(_first(squashed_keys(value), _LABEL_KEYS), limit)
    if isinstance(value, list) and len(value) == 1:
        return read_label(value[0], limit)
    return "" if is_nothing(value) else _text(value)


def read_labels(value: object) -> tuple[str, ...]:
    """Names, from a list, a string with commas, or an object that counts them."""
    if isinstance(value, dict):
        value = sorted(name for name, used in value.items() if used)
    return _distinct([read_label(item) for item in _items(value, _SEPARATOR)])


def read_tags(value: object) -> tuple[str, ...]:
    """Tag names in order, each once; whatever can't be a tag is skipped."""
    if isinstance(value, dict):
        value = [key if value[key] is True else value[key] for key in sorted(value)]
    tags = []
    for item in _items(value, TAG_SEPARATOR):
        try:
            tag = tag_name(safe_text(tag_name(read_label(item))))
        except NotUnderstood:
            continue
        if not is_nothing(tag):
            tags.append(tag)
    return _distinct(tags)


def read_project(value: object) -> str:
    name = safe_text(project_name(read_label(value, MAX_PATH_LENGTH)))
    return "" if is_nothing(name) else name


def read_metadata(value: object) -> Any:
    safe = safe_json(value)
    return None if safe in ("", {}, []) else safe


def read_error(value: object) -> str:
    if isinstance(value, list):
        return safe_text("\n".join(_distinct([read_error(item) for item in value])))
    if isinstance(value, dict):
        return _error_in(squashed_keys(value))
    if not value:
        return ""
    text = _text(value)
    return "" if is_nothing(text) or re.fullmatch(NO_ERROR, text, re.IGNORECASE) else text


def read_notes(value: object) -> tuple[str, ...]:
    if value is None or value is False:
        return ()
    if isinstance(value, int | float):
        raise NotUnderstood
    return _distinct([note for note in _notes_in(value) if not is_nothing(note)])


def read_files(value: object) -> tuple[str, ...]:
    """Paths as they were written. Only a lone string is split: an item of a list is one path."""
    if isinstance(value, str):
        value = _unpacked(value)
    if isinstance(value, str):
        value = _paths_in(safe_text(value).strip())
    elif not isinstance(value, list | dict):
        if value:
            raise NotUnderstood
        return ()
    paths = [safe_line(path, MAX_PATH_LENGTH) for path in _files_in(value)]
    if value and not paths and isinstance(value, list):
        raise NotUnderstood
    return _distinct([path for path in paths if not is_nothing(path)])


def _text(value: object) -> str:
    if isinstance(value, str):
        return safe_text(value.strip()).strip()
    if type(value) in (int, float):
        return str(value)
    raise NotUnderstood


def _first(value: dict[str, Any], keys: tuple[str, ...]) -> Any:
    for key in keys:
        if key in value:
            return value[key]
    if value:
        raise NotUnderstood
    return None


def _distinct(texts: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))


def _unpacked(text: str) -> object:
    """Shell scripts quote a JSON list by mistake."""
    if text.startswith('["') or text == "[]":
        with suppress(orjson.JSONDecodeError):
            items = orjson.loads(text)
            if all(isinstance(item, str) for item in items):
                return items
    return text


def _items(value: object, separator: str) -> Iterator[object]:
    if isinstance(value, str):
        value = _unpacked(value)
    for item in value if isinstance(value, list | tuple) else (value,):
        if isinstance(item, str):
            yield from re.split(separator, safe_text(item))
        elif isinstance(item, list):
            yield from _items(item, separator)
        else:
            yield item


def _error_in(parts: dict[str, Any]) -> str:
    if parts.get("occurred") is False:
        return ""
    kind = read_error(next((parts[key] for key in _ERROR_KINDS if type(parts.get(key)) is str), ""))
    if kind and parts.keys().isdisjoint(_ERROR_TEXTS):
        return kind
    message = read_error(_first(parts, _ERROR_TEXTS))
    return safe_text(f"{kind}: {message}") if message and kind not in message else message


def _notes_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield _text(value)
    elif isinstance(value, list):
        for item in value:
            notes = list(_notes_in(item))
            # The parts of one item, such as a problem and its fix, make sense only together.
            yield from [_text("; ".join(notes))] if isinstance(item, dict) else notes
    elif isinstance(value, dict):
        parts = squashed_keys(value)
        if not parts.keys().isdisjoint(_NOTE_TEXTS):
            yield from _notes_in(_first(parts, _NOTE_TEXTS))
            return
        for key, item in safe_json(value).items():
            known = meaning(key)
            if known and known.field not in ("notes", "task", "error_message"):
                continue
            for note in _notes_in(item):
                if not is_nothing(note):
                    # Under a key such as `avoid`, the bare text would say the opposite.
                    yield note if known and known.field == "notes" else _text(f"{key}: {note}")


def _paths_in(text: str) -> list[str]:
    if "\n" in text:
        return text.split("\n")
    if re.search(_SEPARATOR, text):
        return re.split(_SEPARATOR, text)
    words = text.split()
    if all(re.search(_WHOLE_FILE_NAME, word[-16:]) for word in words):
        return words
    if text.isdigit() or (len(words) > 1 and not re.search(_WHOLE_FILE_NAME, text[-16:])):
        raise NotUnderstood
    return [text]


def _files_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _files_in(item)
    elif isinstance(value, dict):
        parts = squashed_keys(value)
        if not parts.keys().isdisjoint(_PATH_KEYS):
            if str(parts.get("action")).lower() not in _UNTOUCHED:
                yield from _files_in(_first(parts, _PATH_KEYS))
            return
        for key, item in sorted(value.items()):
            if "." in key or "/" in key:
                yield key
            elif isinstance(item, str) and not re.search(_WHOLE_FILE_NAME, item[-16:]):
                continue
            elif squashed(key) not in _UNTOUCHED:
                with suppress(NotUnderstood):
                    yield from read_files(item)
