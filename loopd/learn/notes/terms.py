"""The words by which points are compared with each other, and with errors."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache

from loopd.learn.notes import vocabulary
from loopd.learn.words import FILLERS, WORD
from loopd.record.homes import without_homes

# Chinese, Japanese and Thai have no spaces, so each pair of characters is a word.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|ating|at(?:e[sd]?)|ings?|ed|es|e|ers?|(?<!s)s)$")
PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d{3,}|[^\W\d_]+")
ARROW = re.compile(r" [-=]{1,2}> ")
IGNORED = FILLERS | vocabulary.EMPTY | vocabulary.NEGATIONS


def stem(word: str) -> str:
    word = re.sub(r"(?<=[a-z]{2})ie[sd]$", "y", re.sub(r"(?<=[a-z]t)re(?=s?$)", "er", word))
    word = ENDING.sub("", re.sub(r"(?<=er)(?:ed|ing)$", "", word))
    return re.sub(r"(?<=[a-z]{2})([bdgmnpt])\1$", r"\1", word)


SYNONYMS = {stem(word): stem(row.split()[0]) for row in vocabulary.SYNONYMS for word in row.split()}


@lru_cache(maxsize=16384)
def term(word: str) -> str:
    """`-d` and `-D` are different flags, but `git-ignored` and `gitignore` are one word."""
    if word[0] == "-":
        return word
    word = word.lower().removesuffix("'s")
    if not (letters := word.replace("-", "")).isalpha():
        return word
    return SYNONYMS.get(stem(letters), stem(letters))


def terms_of(words: frozenset[str]) -> frozenset[str]:
    return frozenset(map(term, words))


GENERAL = terms_of(vocabulary.GENERAL | vocabulary.SHUNNING | {"from", "to", "without"})
# What a general word counts for, beside one that names something.
GENERAL_WEIGHT = 0.3


def words_in(text: str) -> list[str]:
    if not text.isascii():
        text = UNSPACED.sub(lambda run: f" {' '.join(_pairs(run[0]))} ", text.replace("’", "'"))
    return WORD.findall(without_homes(ARROW.sub(" ", text.replace("$HOME", "~"))))


@lru_cache(maxsize=4096)
def terms_in(text: str) -> tuple[str, ...]:
    """In order. A path counts as its last part, since people give more or less of it."""
    words = (word for word in words_in(text) if word.lower() not in IGNORED)
    return tuple(term(word if "=" in word else word.rpartition("/")[2]) for word in words)


@lru_cache(maxsize=4096)
def names_in(text: str) -> frozenset[str]:
    """The terms that tell what it is about."""
    return frozenset(terms_in(text)) - GENERAL


@lru_cache(maxsize=4096)
def parts_in(text: str) -> frozenset[str]:
    """Its terms, and the parts of its paths and identifiers."""
    words = [word for word in words_in(text) if word.lower() not in IGNORED]
    pieces = {piece for word in words for piece in re.split(r"[/=:.]+", word) if piece}
    pieces.update(re.findall(r"(?:\blib|(?<!\S)-l)([a-z]{3,})\b(?<!rary)(?<!raries)", text))
    parts = (part for piece in pieces for part in PARTS.findall(piece) if len(part) > 1)
    return frozenset(
        term(each) for each in (*words, *pieces, *parts) if each.lower() not in IGNORED
    )


def weight_of(terms: Set[str]) -> float:
    return len(terms - GENERAL) + GENERAL_WEIGHT * len(terms & GENERAL)


def _pairs(run: str) -> Iterator[str]:
    return map(str.__add__, run, run[1:] or " ")
