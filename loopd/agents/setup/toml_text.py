"""Edits TOML, keeping its layout and comments. The functions mirror those in `json_text`."""

import tomllib
from contextlib import suppress
from typing import Any

import tomlkit

from loopd.agents.setup.wanted import Place, nested


def load(text: str) -> Any:
    return tomllib.loads(text)


def dump(value: Any) -> str:
    return tomlkit.dumps(value).strip()


def add(text: str, place: Place, key: str | None, value: Any) -> str:
    if key is not None and isinstance(value, dict):
        # A new table at the very end cannot capture any key or comment of the user's.
        gap = "\n" if text.endswith("\n") else "\n\n"
        longer = f"{text}{gap if text else ''}{dump(nested((*place, key), value))}\n"
        # An inline table cannot be added to from outside.
        with suppress(ValueError):
            load(longer)
            return longer
    document = tomlkit.parse(text)
    if key is None:
        _find(document, place).append(value)
    else:
        _find(document, place)[key] = value
    return document.as_string()


def remove(text: str, place: Place) -> str:
    document = tomlkit.parse(text)
    del _find(document, place[:-1])[place[-1]]
    return document.as_string()


def has_comments(text: str, place: Place) -> bool:
    return remove(text, place).count("#") != text.count("#")


def _find(value: Any, place: Place) -> Any:
    for step in place:
        value = value[step]
    return value
