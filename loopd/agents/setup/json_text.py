"""Edits JSON as text, so that the layout and comments around an edit stay as they are."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from loopd.agents.setup.wanted import Place

_STRING = r'"(?:[^"\\]|\\.)*"'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}]|[^\s\[\]{{}},:]+")


@dataclass
class _Span:
    """A value's place in the text. `lead` is where its key starts, if it has one."""

    lead: int
    start: int
    end: int
    children: dict[str | int, "_Span"] = field(default_factory=dict)


def load(text: str) -> Any:
    return json.loads(_without_comments(text).rstrip() or "{}", object_pairs_hook=_unique)


def dump(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def add(text: str, place: Place, key: str | None, value: Any) -> str:
    """Put `value` last in the object at `place`, or with no key, in the list there."""
    if not _without_comments(text).strip():
        text += "\n{}\n" if text.strip() else "{}\n"
    parent = _find(text, place)
    last = next(reversed(parent.children.values()), None)
    label = "" if key is None else f"{dump(key)}: "
    at = len(text[: parent.end - 1].rstrip())
    if last and "\n" not in text[parent.start : parent.end]:
        addition = f" {label}{json.dumps(value, ensure_ascii=False)}"
    else:
        indented = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
        step = indented[0] if indented else "  "
        margin = _margin(text, parent.start)
        lines = label + json.dumps(value, indent=step, ensure_ascii=False)
        inner = _margin(text, last.lead) if last else margin + step
        addition = f"\n{lines}".replace("\n", f"\n{inner}")
        if not last and "\n" not in text[at : parent.end]:
            addition += f"\n{margin}"
    if last:
        return f"{text[: last.end]},{text[last.end : at]}{addition}{text[at:]}"
    return text[:at] + addition + text[at:]


def remove(text: str, place: Place) -> str:
    parent = _find(text, place[:-1])
    span = parent.children[place[-1]]
    bare = _without_comments(text)
    start, end = len(text[: span.lead].rstrip()), span.end
    if "\n" in text[start : span.lead] and not re.match(r",?[ \t]*\r?\n", text[end:]):
        # What follows on this line must not end up in a comment on the line before.
        start = span.lead
    if bare[end:].lstrip().startswith(","):
        comma = bare.index(",", end)
        return text[:start] + text[end:comma] + text[comma + 1 :]
    if len(parent.children) > 1:
        comma = bare.rindex(",", 0, span.lead)
        return text[:comma] + text[comma + 1 : start] + text[end:]
    if (text[parent.start + 1 : start] + text[end : parent.end - 1]).strip():
        return text[:start] + text[end:]
    return text[: parent.start + 1] + text[parent.end - 1 :]


def has_comments(text: str, place: Place) -> bool:
    span = _find(text, place)
    return _without_comments(text)[span.lead : span.end] != text[span.lead : span.end]


def _without_comments(text: str) -> str:
    """The same positions and lines, with spaces for comments."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {dump(key)} occurs twice in one object")
        found[key] = value
    return found


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _find(text: str, place: Place) -> _Span:
    tokens = _TOKEN.finditer(_without_comments(text))

    def read(lead: re.Match[str], first: re.Match[str]) -> _Span:
        span = _Span(lead.start(), first.start(), first.end())
        if first[0] in ("{", "["):
            while (token := next(tokens))[0] not in ("}", "]"):
                if first[0] == "{":
                    span.children[json.loads(token[0])] = read(token, next(tokens))
                else:
                    span.children[len(span.children)] = read(token, token)
            span.end = token.end()
        return span

    first = next(tokens)
    span = read(first, first)
    for step in place:
        span = span.children[step]
    return span
