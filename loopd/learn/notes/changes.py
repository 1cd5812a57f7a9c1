"""Points that say that one thing has taken another's place."""

import re
from functools import lru_cache
from typing import NamedTuple

from loopd.learn.notes.sentences import masked
from loopd.learn.notes.terms import names_in, words_in

MOVED = r"(?:moved|switched|migrated|renamed|changed|upgraded|ported)"
VERBS = names_in(MOVED.replace("|", " "))
NAMED = r"(?:(?![,;:.] ).){1,80}"
# Each finds what has gone, and what has come in its place.
REPLACEMENTS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<thing>[^,;]{{0,40}}\b{MOVED}\b[^,;]{{0,40}}?) from "
        rf"(?P<old>{NAMED}?) to (?P<new>{NAMED})",
        rf"\b{MOVED} to (?P<new>{NAMED}?) from (?P<old>{NAMED})",
        rf"^(?P<old>{NAMED}?) (?:(?:was|were|been) (?:replaced|superseded) (?:by|with)|"
        rf"(?:was|were|been) renamed(?: to)?|is now called) (?P<new>{NAMED})",
        rf"\breplaced (?!by |with )(?P<old>{NAMED}?) (?:by|with) (?P<new>{NAMED})",
        rf"^(?P<new>{NAMED}?) (?:replaces|supersedes|has replaced) (?P<old>{NAMED})",
    )
]
# This gives a thing's new place or value, and leaves the old one unsaid.
NEW_VALUE = re.compile(
    rf"^(?P<thing>{NAMED}?) (?:(?:is|are) now|now (?:lives?|is|are|go(?:es)?|uses?|runs?|listens?)|"
    rf"{MOVED} to|(?:is|are|lives?) (?=\S+(?: \S+)? now\b))(?P<new>{NAMED})",
    re.IGNORECASE,
)
# Each of those has one of these words, which are much quicker to look for.
ANY_CHANGE = re.compile(f"{MOVED}|replace|supersede|now", re.IGNORECASE)


class Change(NamedTuple):
    old: frozenset[str]
    new: frozenset[str]
    thing: frozenset[str] = frozenset()


def says_things_changed(point: str) -> bool:
    return _change(point) is not None


def supersedes(point: str, other: str) -> bool:
    """Whether `other` still speaks of what `point` says has been replaced."""
    change, names = _change(point), names_in(other)
    if not change or change.new <= names - change.thing:
        return False
    if change.old:
        is_about_it = change.old <= names and (not change.thing or bool(change.thing & names))
        return is_about_it and not re.search(r"(?i)\b(?:not|never)\b|n't", other)
    # Only a path, a number or the like is surely a value, and not something else about the thing.
    ours, theirs = _values(point), _values(other)
    is_rival = len(theirs - ours) == 1 and _sorts(theirs - ours) == _sorts(ours - theirs)
    rest = names - change.thing - change.new
    return bool(change.thing and change.thing <= names and is_rival and len(rest) <= 1)


@lru_cache(maxsize=4096)
def _change(point: str) -> Change | None:
    if not ANY_CHANGE.search(point):
        return None
    prose = masked(point)
    for form in (*REPLACEMENTS, NEW_VALUE):
        if found := form.search(prose):
            parts = {name: names_in(point[slice(*found.span(name))]) for name in found.groupdict()}
            old, new = parts.get("old", frozenset()), parts["new"]
            if new := new - old:
                return Change(old, new, parts.get("thing", frozenset()) - VERBS)
    return None


def _values(text: str) -> set[str]:
    return {word for word in words_in(text) if re.search(r"[\d/._]", word)}


def _sorts(values: set[str]) -> set[bool]:
    return {value[0].isdigit() for value in values}
