"""What people said beyond the task, and what agents replied, stays in the home."""

from typing import Any

from msgspec.structs import replace

from loopd.record.run import RUN_KEYS, Run

PRIVATE_KEYS = tuple(name for name, key in RUN_KEYS.items() if key.private)
_UNSAID = {name: getattr(Run("", "unknown"), name) for name in PRIVATE_KEYS}


def without_conversation(run: Run) -> Run:
    """A slip in a value's form leaves it an unknown key, which must not make it public."""
    extra = {key: value for key, value in run.extra.items() if not _is_said(key.lower(), value)}
    return replace(run, extra=extra, **_UNSAID)


def _is_said(key: str, value: Any) -> bool:
    """Records have also used these names for things of their own, such as a count."""
    if key == "reply":
        return _holds_text(value)
    parts = value if isinstance(value, list) else [value]
    return key == "messages" and any(
        isinstance(part, dict) and not {"who", "kind"}.isdisjoint(part) for part in parts
    )


def _holds_text(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(value)
