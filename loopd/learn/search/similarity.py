"""Which runs are like a question, and which known errors it quotes."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from loopd.learn.errors.signature import signature
from loopd.learn.extract.facts import DAY, Facts
from loopd.learn.search.terms import EMPTY_WORDS, terms_of, words_of

FILE_NAME = re.compile(r"[\w.@/-]{0,200}\w\.[A-Za-z]\w{0,5}\b")
PLACEHOLDER = re.compile(r"<\w+>")
# The best match of the text scores 1. The rest only orders runs that are about as near.
TAG_WEIGHT, FILE_WEIGHT, RECENCY_WEIGHT, TEACHING_WEIGHT = 0.25, 0.5, 0.06, 0.08
# BM25 alone ranks a short run with most of the words over a long one with all of them.
ALL_TERMS_WEIGHT = 0.5
HALF_LIFE_DAYS = 90
MIN_SCORE = 0.3
# A tag this long also matches the words that begin with it: `auth` and "authentication".
STEM_LENGTH = 4


class Hit(NamedTuple):
    """A run that holds `shared_terms` of the question's terms, with its BM25 `score`."""

    run: Facts
    score: float = 0.0
    shared_terms: int = 0
    has_all_terms: bool = False


def tags_named(text: str, tags: Iterable[str]) -> set[str]:
    words = set(words_of(text[:2000])) - EMPTY_WORDS
    starts = {word[:end] for word in words for end in range(STEM_LENGTH, min(len(word), 20))}
    return {tag for tag in tags if set() < set(words_of(tag)) <= words or tag in starts}


def similar_runs(text: str, hits: Sequence[Hit], tags: set[str]) -> list[Facts]:
    """Nearest first. `tags` are those that were given, or that the text names."""
    terms = len(terms_of(text))
    least_terms = 1 if terms <= 3 else 2 if terms <= 20 else 3
    files = {f"/{name.lstrip('./')}" for name in FILE_NAME.findall(text[:2000])}
    best = max((hit.score for hit in hits), default=0) or 1
    newest = max((hit.run.at for hit in hits), default=0)
    scored: dict[str, tuple[float, Facts]] = {}
    for run, score, shared_terms, has_all_terms in hits:
        overlap = len(tags & run.scopes) / max(len(tags), 1)
        touched = any(_same_file(f"/{path}", name) for path in run.files for name in files)
        if shared_terms >= least_terms or overlap or touched:
            total = score / best + FILE_WEIGHT * touched + TAG_WEIGHT * overlap
            total += ALL_TERMS_WEIGHT * has_all_terms
            total += TEACHING_WEIGHT * (run.failed and bool(run.errors or run.notes))
            total += RECENCY_WEIGHT * 0.5 ** ((newest - run.at) / DAY / HALF_LIFE_DAYS)
            scored.setdefault(run.key, (total, run))
    ranked = sorted(scored.values(), key=lambda pair: (-pair[0], -pair[1].at, pair[1].key))
    return [run for total, run in ranked if total >= MIN_SCORE * min(ranked[0][0], 1)]


def errors_quoted(text: str, runs: Iterable[Facts]) -> list[str]:
    """The signatures that the text holds whole, or is itself a part of. Longest first."""
    lines = text.splitlines()[-200:]
    said = {word for line in lines for word in words_of(f"{line} {signature(line)}")}
    phrase = _phrase(text) if len(terms_of(text)) > 1 else None
    found = {}
    for error in {error.signature: error for run in runs for error in run.errors}.values():
        needed = set(words_of(PLACEHOLDER.sub(" ", error.signature)))
        is_whole = len(needed) > 1 and needed <= said
        if is_whole or (phrase and phrase in _phrase(error.text)):
            found[error.signature] = (is_whole, len(needed))
    return sorted(found, key=lambda name: (found[name], name), reverse=True)


def _phrase(text: str) -> str:
    return f" {' '.join(words_of(text))} "


def _same_file(one: str, other: str) -> bool:
    return one.endswith(other) or other.endswith(one)
