"""Keep what a record says but loopd can't use, and word the warnings about it."""

from typing import Any

import orjson

from loopd.record.text import safe_json, safe_line, safe_text

NOT_UNDERSTOOD = "not_understood"
MAX_WARNINGS = 10


def extra_of(unused: dict[str, Any], originals: dict[str, Any]) -> dict[str, Any]:
    """The `extra` of a run or an action. Merged back into it, no key hides one of its own."""
    if not unused and not originals:
        return {}
    # Cleaned, an odd key could be spelled like one of the record's.
    extra = {key: value for key, value in unused.items() if safe_text(key) == key}
    originals = originals | {key: value for key, value in unused.items() if key not in extra}
    if originals:
        earlier = extra.get(NOT_UNDERSTOOD, {})
        earlier = earlier if isinstance(earlier, dict) else {NOT_UNDERSTOOD: earlier}
        extra[NOT_UNDERSTOOD] = earlier | originals
    safe: dict[str, Any] = safe_json(extra)
    return safe


def warning(key: str, value: object, *, send: str, effect: str = "was left out") -> str:
    shown = safe_line(orjson.dumps(safe_json(value), default=str).decode(), 60)
    return f"`{safe_line(key, 40)}`: {shown} is not understood and {effect}. Send {send}."
