"""One quick pass over a text, which finds the few places that may hold a secret."""

import re
from functools import cache
from typing import NamedTuple

from loopd.record.secret_names import NAME_HINTS
from loopd.record.secret_rules import RULES, Rule

_RARE_FIRST = "!#@>|zqjx(_=wvkyb:fghpcs-u"
# Arrows, ticks and boxes are common in output, and call for none of the slower foreign hints.
_FOREIGN_LETTER = re.compile(r"[^\x00-\xbf\u2000-\u2bff]")

Span = tuple[int, int]


class _Hint(NamedTuple):
    """`offset` is that of its rarest character. `place` is its rule's in RULES; a name has none."""

    text: str
    offset: int
    place: int | None


def hints_in(lowered: str) -> tuple[list[Rule], list[Span]]:
    """The rules that are worth trying, in their order, and where telling words may be."""
    finder, by_rarest = _finder(is_english=lowered.isascii() or not _FOREIGN_LETTER.search(lowered))
    if not (first := finder.search(lowered)):
        return [], []
    places: set[int] = set()
    names = []
    for found in finder.finditer(lowered, first.start()):
        at = found.start()
        for hint, offset, place in by_rarest.get(lowered[at : at + 2]) or by_rarest[found[0]]:
            if lowered.startswith(hint, start := at - offset):
                if place is None:
                    names.append((start, start + len(hint)))
                else:
                    places.add(place)
    return [RULES[place] for place in sorted(places)], names


@cache
def _finder(*, is_english: bool) -> tuple[re.Pattern[str], dict[str, list[_Hint]]]:
    """Finds each hint by its rarest character, and lists the hints by that and the next one.

    `re` skips quickly to a character that can begin a match, and is slow from there on.
    """
    rows: list[tuple[str, int | None]] = [
        (h, None) for h in NAME_HINTS if h.isascii() or not is_english
    ]
    rows += [(hint, place) for place, rule in enumerate(RULES) for hint in rule.hints]
    by_rarest: dict[str, list[_Hint]] = {}
    checks: dict[str, list[tuple[str, str]]] = {}
    for written, place in rows:
        text = written.rstrip() if place is None else written
        rarest = _rarest_in(text)
        offset = text.index(rarest)
        by_rarest.setdefault(text[offset : offset + 2], []).append(_Hint(text, offset, place))
        word_end = "(?![a-z])" if text != written else ""
        whole = f"(?<={re.escape(text)})" if offset else ""
        checks.setdefault(rarest, []).append((text[offset + 1 :], whole + word_end))
    for pair, hints in by_rarest.items():
        if len(pair) == 2:
            hints += by_rarest.get(pair[0], [])
    common_first = sorted(checks, key=_RARE_FIRST.find, reverse=True)
    pattern = "|".join(f"{re.escape(c)}(?={_any_of(checks[c])})" for c in common_first)
    return re.compile(pattern), by_rarest


def _rarest_in(text: str) -> str:
    if not text.isascii():
        return max(text)
    # Not the last if another will do: what follows is the quickest way to rule a place out.
    return next((c for part in (text[:-1], text) for c in _RARE_FIRST if c in part), text[0])


def _any_of(checks: list[tuple[str, str]]) -> str:
    """A pattern for any text and the pattern after it, which tries each first character once."""
    by_first: dict[str, list[str]] = {}
    for text, after in dict.fromkeys(checks):
        by_first.setdefault(text[:1], []).append(re.escape(text[1:]) + after)
    # Those with no text left begin with a look behind, which is slow, so they go last.
    firsts = sorted(by_first, reverse=True)
    return "|".join(f"{re.escape(c)}(?:{'|'.join(by_first[c])})" for c in firsts)
