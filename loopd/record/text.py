"""Make untrusted text and JSON fit to keep: no terminal escapes, no secrets."""

import re
from functools import lru_cache
from typing import Any

from loopd.record.redact import PLACEHOLDER, is_secret_flag, needed_look, redact, redact_whole
from loopd.record.secret_values import Look

_ESCAPE = (
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]"
    r"|[\]PX^_][^\x07\x1b\n]{0,4096}+(?:\x07|\x1b\\)"
    r"|[ -/]{0,4}[0-~])"
    r"|\x9b[0-?]{0,64}[@-~]"
)
# With the byte order mark, and the marks that reverse how text is shown.
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]"
_ASCII_CONTROL = bytes([*range(0x09), *range(0x0B, 0x20), 0x7F])
_CARRIAGE_RETURN = r"\r++\n?"
# Text up to this long, such as a tag or a path, recurs often enough to be cached.
SHORT = 64
# Import reads each longer text twice: to make its record, and to store it. Most need no change.
MAX_FOUND_SAFE = 16_384
_found_safe: set[int] = set()


def clean_text(text: str) -> str:
    """Drop terminal escapes and control characters. Newlines and tabs stay."""
    if text.isascii():
        # Several times as fast as the pattern, and nearly all text is ASCII.
        if len(text.encode().translate(None, _ASCII_CONTROL)) == len(text):
            return text
    elif not re.search(_CONTROL, text):
        return text
    return re.sub(_CONTROL, "", re.sub(_CARRIAGE_RETURN, "\n", re.sub(_ESCAPE, "", text)))


def safe_text(text: str) -> str:
    """Clean, then redact: a colour code in the middle of a secret must not hide it."""
    if len(text) <= SHORT:
        return _safe_short_text(text)
    if hash(text) in _found_safe:
        return text
    if (safe := redact(clean_text(text))) == text:
        if len(_found_safe) >= MAX_FOUND_SAFE:
            _found_safe.clear()
        _found_safe.add(hash(text))
    return safe


@lru_cache(maxsize=4096)
def _safe_short_text(text: str) -> str:
    return redact(clean_text(text))


def safe_line(text: str, limit: int) -> str:
    """Safe text on one line. It is cut last, because half a secret is not recognised."""
    line = safe_text(text)
    if len(line) <= limit and line.isprintable() and " " not in line:
        return line
    return safe_text(" ".join(line.split(maxsplit=limit)))[:limit].rstrip()


def safe_json(value: Any, *, needs: Look | None = None) -> Any:
    """A copy with every string made safe, and whatever a key or flag calls secret hidden.

    `needs` is how secret a string must look to be hidden, under the key that holds `value`.
    """
    if isinstance(value, str):
        return redact_whole(clean_text(value), needs) if needs else safe_text(value)
    if isinstance(value, dict):
        return _safe_object(value, is_secret=needs == Look.NAME)
    if isinstance(value, list | tuple):
        flagged = (isinstance(before, str) and is_secret_flag(before) for before in (None, *value))
        return [
            safe_json(item, needs=Look.NAME if is_flagged else needs)
            for is_flagged, item in zip(flagged, value, strict=False)
        ]
    # Small numbers under such keys are counts.
    return PLACEHOLDER if needs == Look.NAME and type(value) is int and value > 999 else value


def _safe_object(value: dict[str, Any], *, is_secret: bool) -> dict[str, Any]:
    safe = {}
    for key in sorted(value):
        safe_key = safe_text(key)
        needs = Look.NAME if is_secret else needed_look(safe_key)
        if not needs and key in ("value", "Value", "ParameterValue"):
            needs = _needs_of_pair(value)
        safe[safe_key] = safe_json(value[key], needs=needs)
    return safe


def _needs_of_pair(pair: dict[str, Any]) -> Look | None:
    """For the value in `{"name": "DB_PASSWORD", "value": ...}` and its like."""
    names = (pair.get(key) for key in ("name", "Name", "key", "Key", "ParameterKey"))
    return next((needed_look(name) for name in names if isinstance(name, str)), None)
