"""Which runs are like a question, and which known errors it quotes."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from loopd.learn.errors.known import FROM
from loopd.learn.errors.signature import signature
from loopd.learn.extract.facts import DAY, Facts
from loopd.learn.search.subject import Subject, stem, stems_of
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
# The share of a question that a run must hold to be called similar.
MIN_SHARE, MIN_SHARE_OF_AN_ERROR = 0.5, 0.85
# A logged prompt is a turn of a conversation, which says less of its work than a record's task.
MIN_SHARE_OF_A_PROMPT = 0.75
# What more sessions than this have asked for is an everyday request.
MAX_SESSIONS = 3


class Hit(NamedTuple):
    """A run that holds these `terms` of the question, with its BM25 `score`."""

    run: Facts
    score: float = 0.0
    terms: frozenset[str] = frozenset()
    has_all_terms: bool = False


def tags_named(text: str, tags: Iterable[str]) -> set[str]:
    words = set(words_of(text[:2000])) - EMPTY_WORDS
    starts = {word[:end] for word in words for end in range(STEM_LENGTH, min(len(word), 20))}
    return {t for t in tags if t in starts or ((its := words_of(t)) and words.issuperset(its))}


def similar_runs(text: str, hits: Sequence[Hit], tags: set[str]) -> list[Hit]:
    """Nearest first. `tags` are those that were given, or that the text names."""
    terms = len(terms_of(text))
    least_terms = 1 if terms <= 3 else 2 if terms <= 20 else 3
    files = _files_named(text)
    best = max((hit.score for hit in hits), default=0) or 1
    newest = max((hit.run.at for hit in hits), default=0)
    scored: dict[str, tuple[float, Hit]] = {}
    for hit in hits:
        run, score, shared_terms, has_all_terms = hit
        overlap = len(tags & run.scopes) / max(len(tags), 1)
        touched = _touched(run, files)
        if len(shared_terms) >= least_terms or overlap or touched:
            total = score / best + FILE_WEIGHT * touched + TAG_WEIGHT * overlap
            total += ALL_TERMS_WEIGHT * has_all_terms
            total += TEACHING_WEIGHT * (run.failed and bool(run.errors or run.notes))
            total += RECENCY_WEIGHT * 0.5 ** ((newest - run.at) / DAY / HALF_LIFE_DAYS)
            scored.setdefault(run.key, (total, hit))
    ranked = sorted(scored.values(), key=lambda pair: (-pair[0], -pair[1].run.at, pair[1].run.key))
    return [hit for total, hit in ranked if total >= MIN_SCORE * min(ranked[0][0], 1)]


def is_similar(subject: Subject, hit: Hit, task: str) -> bool:
    """Some run is always the nearest. This one holds enough of the question to be like it."""
    run = hit.run
    tags = tuple(tag for tag in run.brief_tags if len(tag) >= STEM_LENGTH)
    if run.from_log:
        texts = (task, *(error.text for error in run.errors), *run.notes, *run.files)
        stems = max(map(subject.in_one_passage, texts), key=subject.weight)
    elif not subject.is_an_error and _touched(run, _files_named(subject.text)):
        return True
    else:
        stems = {*map(stem, hit.terms), *(x for x in subject.weights if x.startswith(tags))}
    least = MIN_SHARE_OF_A_PROMPT if run.from_log else MIN_SHARE
    least = MIN_SHARE_OF_AN_ERROR if subject.is_an_error else least
    return subject.share(stems) >= least and not (run.from_log and stems.isdisjoint(subject.topics))


def worth_naming(subject: Subject, similar: Sequence[Facts], *, is_answered: bool) -> list[Facts]:
    """A logged run is named for want of a better answer, to show where like work was done."""
    is_rare = len({run.session_key for run in similar}) <= MAX_SESSIONS
    is_telling = is_rare and subject.is_specific(subject.topics) and not subject.is_an_error
    return [
        run for run in similar if not run.from_log or (is_telling and run.files and not is_answered)
    ]


def errors_quoted(text: str, runs: Iterable[Facts]) -> list[str]:
    """The signatures that the text holds whole, or is itself a part of. Longest first."""
    lines = text.splitlines()[-200:]
    by_line = [set(words_of(f"{line} {signature(line)}")) for line in lines]
    # A message may be wrapped, but words from all over a long text are no quotation.
    passages = [set[str]().union(*by_line[n : n + 3]) for n in range(len(lines))]
    said = set[str]().union(*by_line)
    phrase = _phrase(text) if len(stems_of(text)) > 1 else None
    found = {}
    for error in {error.signature: error for run in runs for error in run.errors}.values():
        message, _, command = PLACEHOLDER.sub(" ", error.signature).partition(FROM)
        needed = set(words_of(message))
        is_whole = len(needed) > 1 and any(needed <= passage for passage in passages)
        is_whole = is_whole and said.issuperset(words_of(command))
        if is_whole or (phrase and phrase in _phrase(error.text)):
            found[error.signature] = (is_whole, len(needed))
    return sorted(found, key=lambda name: (found[name], name), reverse=True)


def _phrase(text: str) -> str:
    return f" {' '.join(words_of(text))} "


@lru_cache(maxsize=1)
def _files_named(text: str) -> frozenset[str]:
    return frozenset(f"/{name.lstrip('./')}" for name in FILE_NAME.findall(text[:2000]))


def _touched(run: Facts, names: frozenset[str]) -> bool:
    paths = (f"/{path}" for path in run.files)
    return any(path.endswith(name) or name.endswith(path) for path in paths for name in names)
