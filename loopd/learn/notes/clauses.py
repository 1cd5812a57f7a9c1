"""A point's clauses, and what each of them affirms or denies."""

import re
from functools import lru_cache
from typing import NamedTuple

from loopd.learn.notes import vocabulary
from loopd.learn.notes.changes import says_things_changed
from loopd.learn.notes.sentences import masked, pieces
from loopd.learn.notes.terms import GENERAL, names_in, term, terms_in
from loopd.learn.notes.worth import gives_advice

CLAUSE_END = re.compile(
    r"(?!: \d)[;:,.!?](?:\s+|$)|[。；，]|\s[-–—]+\s|"
    r"\s(?:because|since|so|but|as it|as they|or it|or they)\s|"
    r"\s(?=(?:instead of|rather than|and not|and never)\s)",
    re.IGNORECASE,
)
NEGATION = re.compile(
    rf"(?<![\w-])(?:{'|'.join(vocabulary.NEGATIONS)}|instead of|rather than)(?![\w-])|"
    + vocabulary.UNSPACED_NEGATIONS
)
SHUNNING = re.compile(rf"(?<![\w-])(?:{'|'.join(vocabulary.SHUNNING)})(?![\w-])")
IS = r"(?:is|are|was|were|been|'s|seems?|went|came)(?: (?:still|currently|now|not|no longer))*"
DOWN = re.compile(
    rf"\b{IS} (?:down|broken|offline|unavailable|unreachable|flaky|failing|red|disabled|"
    r"timing out|having (?:an outage|problems|issues))\b|\bfails?(?= on \S+$|$)"
)
UP = re.compile(
    rf"\b{IS} (?:back(?: up| online)?|up|online|fixed|restored|repaired|available|reachable|stable|"
    r"working|green|passing|resolved|healthy|enabled)\b"
    r"(?! (?:to|in|by|on|at|for)\b(?! \S+ (?:again|now)))|"
    r"\boutage is over\b|\b(?:works?|pass(?:es)?)(?= on \S+ (?:again|now))|"
    r"\b(?:works?|pass(?:es)?) (?:again|now)\b|\bnow works?\b|\b(?:has |have )?recovered\b"
)
# Such a clause is about what held before, so it overrules a point that only includes its subject.
NO_LONGER = re.compile(
    r"\bno longer\b|\bany ?(?:more|longer)\b|\bno need\b|\bnot (?:needed|necessary|required)\b|"
    r"\b(?:obsolete|unnecessary|deprecated)\b|\b(?:was|were|been) (?:removed|retired|dropped)\b|"
    r"\bnow optional\b|\boptional now\b|\bnicht mehr\b"
)
# It finds fault with its subject, which is a reason against it and no way of asking for it.
HARMS = re.compile(r"\b(?:breaks?|corrupts?|hangs?|crash(?:es)?|deadlocks?|causes?|wipes?)\b")
WHEN = re.compile(
    r"\b(?:(?:right|for) now|today|at the moment|this \w+ing|currently|as of \S+|no longer|"
    r"any ?(?:more|longer)|needed|optional|"
    r"necessary|(?:was|were|been) (?:removed|retired|dropped))\b"
)
SUPPOSING = re.compile(r"\W*(?:if|when|unless|until|otherwise|once)\b")
OCCASION = re.compile(r"\b(?:before|after)\b", re.IGNORECASE)
WORKS = "<works>"


class Clause(NamedTuple):
    terms: frozenset[str]
    is_negative: bool
    # It says what to do, and not how things are. "X is not up" agrees with "X must be up".
    is_advice: bool
    is_retraction: bool
    # What it names only to say when, as in "before you push".
    occasion: frozenset[str]
    # As the end of "in cents, not dollars", which may deny a fact as well as advice.
    is_contrast: bool


def tells_of_a_change(point: str) -> bool:
    """Such a point may be too slight for a line, and still put an end to another."""
    prose = point.lower()
    return bool(UP.search(prose) or NO_LONGER.search(prose)) or says_things_changed(point)


def is_against(point: str) -> bool:
    """Whether it denies or shuns anything."""
    return bool(sides_of(point)[1] or blamed_in(point))


@lru_cache(maxsize=4096)
def blamed_in(text: str) -> frozenset[str]:
    """What it names only as doing harm."""
    blamed: set[str] = set()
    rest: set[str] = set()
    for clause, _ in pieces(text, CLAUSE_END):
        harm = HARMS.search(prose := masked(clause).lower())
        is_a_reason = re.search(r"\b(?:without|otherwise|unless)\b", prose)
        at = harm.start() if harm and not is_a_reason else 0
        blamed |= names_in(clause[:at])
        rest |= names_in(clause[at:])
    return frozenset(blamed - rest)


@lru_cache(maxsize=4096)
def sides_of(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The terms that it affirms, and those that it denies."""
    clauses = clauses_of(text)
    yes, no = (
        {t for x in clauses if x.is_negative is side for t in x.terms} for side in (False, True)
    )
    return frozenset(yes), frozenset(no)


@lru_cache(maxsize=4096)
def without_reason(text: str) -> str:
    first, end = next(pieces(text, CLAUSE_END))
    rest = text[len(first) + len(end) :]
    is_a_reason = re.match(r"(?i)\W*(?:because|since|as|or|it|they)\b", end + rest)
    return first if names_in(first) and (is_a_reason or HARMS.search(rest)) else text


def opens_with_a_denial(text: str) -> bool:
    return any(clause.is_negative for clause in clauses_of(text)[:1])


@lru_cache(maxsize=4096)
def clauses_of(text: str) -> tuple[Clause, ...]:
    found: list[Clause] = []
    for clause, _ in pieces(text.replace("’", "'"), CLAUSE_END):
        prose = masked(clause).lower()
        if not prose.strip() or SUPPOSING.match(prose):
            continue
        negations = bool(NEGATION.search(prose)) + bool(shunned := SHUNNING.findall(prose))
        # "Never push without the hook" and "it fails without X" both ask for it.
        has_without = bool(re.search(r"\bwithout\b", prose))
        negations += bool(re.search(r"\b(?:turn|switch)\b.* off\b", prose))
        negations += has_without and not re.search(r"\b(?:fail|break|hang|crash)", prose)
        is_retraction, state = bool(NO_LONGER.search(prose)), DOWN.search(prose) or UP.search(prose)
        is_advice = not state and bool(
            gives_advice(clause)
            or shunned
            or has_without
            or re.match(r"\W*(?:and )?no|.* allowed\b", prose)
        )
        if (
            is_advice
            or is_retraction
            or not re.search(r"\b(?:is|are|was|were|has|have|does|did)(?:n't)?\b", prose)
        ):
            is_advice = not state
        words = clause
        if state:
            place = re.match(r" (?:on|in) \S+| locally", clause[state.end() :])
            words = clause[: state.start()] + (place[0] if place else "")
        terms = set(terms_in(WHEN.sub(" ", re.sub(vocabulary.UNSPACED_NEGATIONS, " ", words))))
        terms -= {*map(term, shunned), "without", "instead", "rath", "than", "off", "allow"}
        # "The client is generated, so never edit it."
        if found and negations and is_advice and re.search(r" (?:it|them)\b", prose):
            terms |= found[-1].terms - GENERAL
        if state:
            terms.add(WORKS)
            negations += state.re is DOWN
        is_negative = negations % 2 == 1 if negations else is_retraction
        is_retraction = is_retraction and not state
        occasion = names_in("".join(OCCASION.split(words, maxsplit=1)[1:]))
        is_contrast = bool(found and re.fullmatch(r"not \S+", prose))
        found.append(
            Clause(frozenset(terms), is_negative, is_advice, is_retraction, occasion, is_contrast)
        )
    return tuple(found)
