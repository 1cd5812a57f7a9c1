"""Make untrusted text and JSON fit to keep: no terminal escapes, no secrets."""

import re
from functools import lru_cache
from typing import Any

from loopd.record.redact import PLACEHOLDER, is_secret_flag, names_a_secret, redact, redact_whole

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
    return _safe_short_text(text) if len(text) <= SHORT else redact(clean_text(text))


@lru_cache(maxsize=4096)
def _safe_short_text(text: str) -> str:
    return redact(clean_text(text))


def safe_line(text: str, limit: int) -> str:
    """Safe text on one line. It is cut last, because half a secret is not recognised."""
    line = safe_text(text)
    if len(line) <= limit and line.isprintable() and " " not in line:
        return line
    return safe_text(" ".join(line.split(maxsplit=limit)))[:limit].rstrip()


def safe_json(value: Any, *, secret: bool = False) -> Any:
    """A copy with every string made safe, and whatever a key or flag calls secret hidden."""
    if isinstance(value, str):
        return redact_whole(clean_text(value)) if secret else safe_text(value)
    if isinstance(value, dict):
        return _safe_object(value, secret=secret)
    if isinstance(value, list | tuple):
        return [
            safe_json(item, secret=secret or (isinstance(before, str) and is_secret_flag(before)))
            for before, item in zip((None, *value), value, strict=False)
        ]
    # Small numbers under such keys are counts.
    return PLACEHOLDER if secret and type(value) is int and value > 999 else value


def _safe_object(value: dict[str, Any], *, secret: bool) -> dict[str, Any]:
    name = value.get("name")
    is_secret_variable = isinstance(name, str) and names_a_secret(name)
    safe = {}
    for key in sorted(value):
        safe_key = safe_text(key)
        is_secret = secret or names_a_secret(safe_key) or (is_secret_variable and key == "value")
        safe[safe_key] = safe_json(value[key], secret=is_secret)
    return safe
