"""Whether two points contradict each other, or might."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from loopd.learn.notes import vocabulary
from loopd.learn.notes.changes import says_things_changed, supersedes
from loopd.learn.notes.clauses import (
    CLAUSE_END,
    WORKS,
    blamed_in,
    clauses_of,
    is_against,
    opens_with_a_denial,
    sides_of,
    without_reason,
)
from loopd.learn.notes.relation import Relation
from loopd.learn.notes.sentences import pieces
from loopd.learn.notes.terms import (
    GENERAL,
    names_in,
    terms_in,
    terms_of,
    weight_of,
)

RELATION = re.compile(r"\b(before|after|over|than|from|to|into)\b", re.IGNORECASE)
TURNING = terms_of(vocabulary.TURNING)
RIVALS = [terms_of(frozenset(row.split())) for row in vocabulary.RIVALS]
VERSIONED = re.compile(r"port|version|nod|python|java|jdk|ruby|php|go|rust|dotnet|xcod|postgr")


@lru_cache(maxsize=4096)
def contradict(one: str, other: str) -> bool:
    for this, that in ((one, other), (other, one)):
        if _rejects_something(this) and (supersedes(this, that) or _denies(this, that)):
            return True
    one, other = without_reason(one), without_reason(other)
    if opens_with_a_denial(one) != opens_with_a_denial(other):
        return False
    ours, theirs = names_in(one), names_in(other)
    if len(ours ^ theirs) == 2 and len(ours) == len(theirs):
        mine, its = min(ours - theirs), min(theirs - ours)
        return _are_rivals(mine, its, terms_in(one)) or _are_rivals(its, mine, terms_in(other))
    return ours == theirs and _are_reversed(one, other)


def contradictions(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of each pair that contradict, the earlier first."""
    places: dict[str, list[int]] = defaultdict(list)
    for later, (text, opposed) in enumerate(_OPPOSED.among(texts)):
        yield from ((n, later) for n in sorted(n for x in opposed for n in places.get(x, ())))
        places[text].append(later)


@lru_cache(maxsize=4096)
def _rejects_something(text: str) -> bool:
    return says_things_changed(text) or any(clause.is_negative for clause in clauses_of(text))


def _least_shared(text: str) -> int:
    """Two points that reject nothing contradict only if they differ in one name at most."""
    return 1 if _rejects_something(text) else len(names_in(without_reason(text))) - 1


_OPPOSED = Relation(contradict, _least_shared)


def may_be_opposed(one: str, other: str, *, facts: bool = True) -> bool:
    ours, theirs = set(terms_in(one)), set(terms_in(other))
    if (ours ^ theirs) & TURNING and len(ours ^ theirs) <= 2:
        return True
    if _are_reversed(one, other) or contradict(one, other):
        return True
    if _bans(one, other) or _bans(other, one):
        return True
    for this, that in ((one, other), (other, one)):
        is_news = says_things_changed(this) and not says_things_changed(that)
        if is_news and names_in(this) - names_in(that):
            return True
        if blamed_in(this) & names_in(that) and not is_against(that):
            return True
    # What they have in common, one of them only denies and the other only affirms.
    (yes, no), (other_yes, other_no) = sides_of(one), sides_of(other)
    crossed = ((no - yes) & (other_yes - other_no)) | ((other_no - other_yes) & (yes - no))
    return facts and 2 * weight_of(crossed) >= weight_of(ours & theirs)


def _bans(one: str, other: str) -> bool:
    banned = (x.terms for x in clauses_of(one) if x.is_negative and x.is_advice)
    yes, no = sides_of(other)
    return any((terms - GENERAL - sides_of(one)[0]) & (yes - no) for terms in banned)


def _denies(one: str, other: str) -> bool:
    said, (affirmed, _) = set(terms_in(one)), sides_of(one)
    for denial in (clause for clause in clauses_of(one) if clause.is_negative):
        names = denial.terms - GENERAL
        # "`-n auto` breaks the tests, so don't use it."
        is_blamed = set() < blamed_in(one) <= names & names_in(other)
        if (
            is_blamed
            and denial.is_advice
            and not is_against(other)
            and "use" in other.lower().split()
        ):
            return True
        # "Not `npm test` but `npm test -- --run`" denies neither word.
        if not names - {WORKS} or names <= affirmed:
            continue
        yes, no = sides_of(other)
        if denial.is_retraction and names <= yes and not names <= no:
            return True
        for claim in clauses_of(other):
            if claim.is_negative or not (claim.is_advice == denial.is_advice or denial.is_contrast):
                continue
            its = claim.terms - GENERAL
            is_within = names <= its and 2 * len(denial.terms & claim.terms) > len(denial.terms)
            is_within &= bool(denial.occasion) or names.isdisjoint(claim.occasion)
            # Two statements of fact conflict only if they are about the very same thing.
            is_within &= claim.is_advice or names == its or (denial.is_contrast and its <= said)
            # A service is the same one with a word more or less: "the npm (registry) mirror".
            is_within |= {WORKS} < its < names
            its = frozenset(name for name in its if not name.isdigit())
            if is_within and 2 * len(its & (said | {WORKS})) > len(its) and not names <= no:
                return True
    return False


def _are_rivals(ours: str, theirs: str, terms: tuple[str, ...]) -> bool:
    """Two tools for one job, two values of one variable, or two versions or ports of one thing."""
    if "=" in ours:
        return ours.partition("=")[0] == theirs.partition("=")[0]
    if ours[0].isdigit() and theirs[0].isdigit():
        before = terms[: terms.index(ours)][-1:]
        return bool(before) and bool(VERSIONED.fullmatch(before[0]))
    return any({ours, theirs} <= row for row in RIVALS)


def _are_reversed(one: str, other: str) -> bool:
    """As "A before B" and "B before A", or "to X" and "from X"."""
    for word, left, right in _relations(one):
        for other_word, other_left, other_right in _relations(other):
            is_crossed = bool(left & other_right and right & other_left)
            is_straight = bool(left & other_left or right & other_right)
            if word == other_word and is_crossed and not is_straight:
                return True
            is_opposite = {word, other_word} in ({"before", "after"}, {"from", "to"})
            if is_opposite and left == other_left and right == other_right:
                return True
    return False


@lru_cache(maxsize=4096)
def _relations(text: str) -> list[tuple[str, frozenset[str], frozenset[str]]]:
    """Each word that sets two things in order, with what is named on either side of it."""
    parts = [RELATION.split(clause, maxsplit=1) for clause, _ in pieces(text, CLAUSE_END)]
    return [(x[1].lower(), names_in(x[0]), names_in(x[2])) for x in parts if x[1:]]
