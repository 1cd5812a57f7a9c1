"""Which of a record's keys, or of the objects in it, may give each field its value."""

from typing import Any

import msgspec

from loopd.record.synonyms import meaning, squashed

# Objects under these keys are searched for what the record itself leaves unsaid.
SECTIONS = (
    "task outcome result status summary details run agent context environment git timing checks"
    " verification validation changes handoff"
)
_SECTIONS = frozenset(SECTIONS.split())
_SECTIONS_WITH_OUTCOME = frozenset({"task", "summary", "run"})
# In a section these are the section's own: a ticket's id, a result's summary.
_NEVER_IN_A_SECTION = frozenset({"id", "task", "metadata", "actions"})


class Source(msgspec.Struct, order=True):
    """A key that may give a field its value. Sources sort best first."""

    section: str
    rank: int
    key: str
    name: str
    value: Any


def unwrapped(raw: dict[str, Any]) -> dict[str, Any]:
    """The record inside, if this one is only an envelope such as `{"run": {...}}`."""
    inner = [] if "task" in raw else [key for key, value in raw.items() if _is_record(value)]
    if len(inner) != 1:
        return raw
    if any(s.name == "task" or isinstance(s.value, str) for s in sources_in(raw).get("task", ())):
        return raw
    outer = dict(raw)
    record: dict[str, Any] = outer.pop(inner[0])
    return unwrapped(outer | record)


def sources_in(raw: dict[str, Any]) -> dict[str, list[Source]]:
    sources: dict[str, list[Source]] = {}
    for key, value in raw.items():
        if known := meaning(key):
            source = Source("", known.rank, key, known.name, value)
            sources.setdefault(known.field, []).append(source)
        if isinstance(value, dict) and (section := squashed(key)) in _SECTIONS:
            for inner_key, inner_value in value.items():
                inner = meaning(inner_key)
                if inner and _counts_in_section(inner.field, section):
                    source = Source(key, inner.rank, inner_key, inner.name, inner_value)
                    sources.setdefault(inner.field, []).append(source)
    for rivals in sources.values():
        if len(rivals) > 1:
            rivals.sort()
    return sources


def _counts_in_section(field: str, section: str) -> bool:
    if field == "outcome":
        return section in _SECTIONS_WITH_OUTCOME
    return field not in _NEVER_IN_A_SECTION


def _is_record(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    if len(value) == 1:
        return _is_record(*value.values())
    return any(known and known.field == "task" for known in map(meaning, value))
