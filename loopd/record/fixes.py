"""Errors that a record pairs with their fixes, under whichever key."""

import re
from contextlib import suppress
from typing import Any

from loopd.record.run import Fix
from loopd.record.synonyms import meaning, squashed
from loopd.record.values import NotUnderstood, read_error, read_notes, squashed_keys

ERROR_KEYS = ("error", "errormessage", "message", "problem", "symptom", "issue")
FIX_KEYS = ("fix", "cure", "solution", "workaround", "resolution", "fixedby", "remedy")
# These hold an agent's own structures, in which the same names mean other things.
OTHER_FIELDS = ("metadata", "actions")
ARROW = re.compile(r" (?:[-=]{1,2}>|→) ")


def fixes_in(raw: dict[str, Any]) -> tuple[Fix, ...]:
    found = (
        fix
        for key, value in sorted(raw.items())
        if not ((known := meaning(key)) and known.field in OTHER_FIELDS)
        for fix in _read_fixes(_as_pairs(value) if key == "fixes" else value)
    )
    return tuple(dict.fromkeys(found))


def _as_pairs(value: object) -> list[object]:
    """Under its own key, a pair may be `{"the error": "its fix"}` or `"the error -> its fix"`."""
    pairs: list[object] = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str):
            halves = [ARROW.split(line, maxsplit=1) for line in item.splitlines()]
        elif isinstance(item, dict) and not _names_a_fix(item):
            halves = [[error, fix] for error, fix in item.items() if isinstance(fix, str)]
        else:
            halves = []
            pairs.append(item)
        # One word is likelier a ticket, a file or a version than an error.
        pairs += [{"error": x[0], "fix": x[1]} for x in halves if x[1:] and " " in x[0].strip()]
    return pairs


def _read_fixes(value: object) -> tuple[Fix, ...]:
    """An error that nothing mended may leave its fix empty."""
    found = []
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, dict) and _names_a_fix(item):
            parts = squashed_keys(item)
            error = next((parts[key] for key in ERROR_KEYS if key in parts), None)
            fix = next((parts[key] for key in FIX_KEYS if key in parts), None)
            with suppress(NotUnderstood):
                found.append(Fix(read_error(error), "\n".join(read_notes(fix))))
    return tuple(dict.fromkeys(fix for fix in found if fix.error))


def is_only_fixes(value: object) -> bool:
    """Whether reading it leaves nothing of it out."""
    return (
        isinstance(value, list)
        and len(_read_fixes(value)) == len(value) > 0
        and all(
            len(item) <= 2
            and _names_a_fix(item)
            and all(isinstance(x, str | None) for x in item.values())
            for item in value
        )
    )


def _names_a_fix(item: dict[str, Any]) -> bool:
    return any(squashed(key) in FIX_KEYS for key in item)
