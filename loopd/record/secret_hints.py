"""One quick pass over a text, which finds the few places that may hold a secret."""

import re
from functools import cache
from typing import NamedTuple

from loopd.record.secret_names import NAME_HINTS
from loopd.record.secret_rules import RULES, Rule

_RARE_FIRST = "!#@zqjx(_wvkyb:fgh-upcil"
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
        for hint, offset, place in by_rarest[found[0]]:
            if lowered.startswith(hint, start := found.start() - offset):
                if place is None:
                    names.append((start, start + len(hint)))
                else:
                    places.add(place)
    return [RULES[place] for place in sorted(places)], names


@cache
def _finder(*, is_english: bool) -> tuple[re.Pattern[str], dict[str, list[_Hint]]]:
    """Finds each hint by its rarest character.

    `re` skips quickly to a character that can begin a match, and is slow from there on.
    """
    rows: list[tuple[str, int | None]] = [
        (h, None) for h in NAME_HINTS if h.isascii() or not is_english
    ]
    rows += [(hint, place) for place, rule in enumerate(RULES) for hint in rule.hints]
    by_rarest: dict[str, list[_Hint]] = {}
    checks: dict[str, dict[str, None]] = {}
    for written, place in rows:
        text = written.rstrip() if place is None else written
        rarest = (
            max(text) if not text.isascii() else next(c for c in _RARE_FIRST + text if c in text)
        )
        offset = text.index(rarest)
        by_rarest.setdefault(rarest, []).append(_Hint(text, offset, place))
        word_end = "(?![a-z])" if text != written else ""
        check = f"{re.escape(text[offset + 1 :])}(?<={re.escape(text)}){word_end}"
        checks.setdefault(rarest, {})[check] = None
    common_first = sorted(checks, key=_RARE_FIRST.find, reverse=True)
    pattern = "|".join(f"{re.escape(c)}(?={'|'.join(checks[c])})" for c in common_first)
    return re.compile(pattern), by_rarest
