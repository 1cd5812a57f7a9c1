"""Which key of the record an agent's own key stands for."""

import re
from functools import lru_cache
from typing import NamedTuple

from loopd.record.run import ACTION_KEYS, RUN_KEYS
from loopd.record.text import safe_text

SYNONYMS = {name: key.also for name, key in RUN_KEYS.items() if key.also}
ACTION_SYNONYMS = {name: key.also for name, key in ACTION_KEYS.items() if key.also}

# A key holds notes if it has one of these words, or speaks of a later reader.
NOTE_WORDS = (
    "note lesson learning learned learnt gotcha handoff handover tip advice hint caveat takeaway"
    " insight pitfall recommendation suggestion warning workaround followup remember know fyi"
    " guidance successor"
)
_NOTE_KEY = (
    rf"\b(?:{NOTE_WORDS.replace(' ', '|')})s?\b|\bhand (?:off|over)\b|\bfor (?:next|future)\b"
    r"|\b(?:next|future|later|other) ?(?:agent|step|session|person|dev)|^next (?:run|time)$"
)
_NOT_A_NOTE = (
    r"\b(?:release|lint|compiler|machine|seen|shown)\b"
    r"|\b(?:ids?|count|url|path|files?|rate|type|at|sha|commit|name|token|password|secret|key)$"
)
_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_]"
_MAX_KEY_LENGTH = 100


class Meaning(NamedTuple):
    """`name` is the key as SYNONYMS spells it. Of two keys for a field, the lower rank wins."""

    field: str
    rank: int
    name: str


def squashed(key: str) -> str:
    """The same text for `filesTouched`, `Files Touched` and `files-touched`."""
    return "".join(filter(str.isalnum, key.lower()))


def _index(synonyms: dict[str, str]) -> dict[str, Meaning]:
    return {
        squashed(name): Meaning(field, rank, name)
        for field, names in synonyms.items()
        for rank, name in enumerate((field, *names.split()), start=1)
    }


_RECORD_KEYS = _index(SYNONYMS)
_ACTION_NAMES = _index(ACTION_SYNONYMS)


def meaning(key: str) -> Meaning | None:
    """What a key of a record stands for, if anything."""
    return _record_meaning(key) if len(key) <= _MAX_KEY_LENGTH else None


def action_meaning(key: str) -> Meaning | None:
    """What a key of an action stands for, if anything."""
    if key in ACTION_SYNONYMS:
        return Meaning(key, 0, key)
    return _ACTION_NAMES.get(squashed(safe_text(key)))


@lru_cache(maxsize=2048)
def _record_meaning(key: str) -> Meaning | None:
    if key in SYNONYMS:
        return Meaning(key, 0, key)
    key = safe_text(key)
    if known := _RECORD_KEYS.get(squashed(key)):
        return known
    words = " ".join(re.findall(_WORD, key)).lower()
    if re.search(_NOTE_KEY, words) and not re.search(_NOT_A_NOTE, words):
        return Meaning("notes", len(_RECORD_KEYS), words.replace(" ", "_"))
    return None
