"""What people said beyond the task, and what agents replied, stays in the home."""

from typing import Any

from msgspec.structs import replace

from loopd.record.run import RUN_KEYS, Run

PRIVATE_KEYS = tuple(name for name, key in RUN_KEYS.items() if key.private)
_UNSAID = {name: getattr(Run("", "unknown"), name) for name in PRIVATE_KEYS}


def without_conversation(run: Run) -> Run:
    if _are_misspelt_messages(run.extra.get("messages")):
        run = replace(run, extra={key: run.extra[key] for key in run.extra if key != "messages"})
    return replace(run, **_UNSAID)


def _are_misspelt_messages(value: Any) -> bool:
    """A slip in one message leaves them all an unknown key, which must not make them public."""
    return isinstance(value, list) and any(isinstance(m, dict) and "who" in m for m in value)
