"""Which of a run's points is about which of its errors."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from loopd.learn.notes import vocabulary
from loopd.learn.notes.sentences import masked
from loopd.learn.notes.terms import GENERAL, parts_in, term, terms_in, terms_of, words_in
from loopd.learn.notes.worth import (
    COMMAND,
    TELLS_A_FIX,
    is_story,
    names_trouble,
    offers_a_fix,
    was_in_vain,
)

# How sure it is that a point is about an error, in percent. Words in common give what is between.
STATED, LIKELY, GUESSED, BESIDE = 100, 40, 20, 10
MAX_POINTS_AN_ERROR = 3
# What a word counts for when it is only part of a path, a name or a command.
PART, ASIDE = 0.7, 0.25
MIN_MATCH = 0.35
SET_UP = re.compile(
    r"(?i)\b(?:run|ran|(?:re)?(?:start|install|build|generat|activat|export|set|sourc|enabl|creat)"
    r"(?:e|ed|ing)?|rebase|pin|upgrade|log ?in|first)\b"
)
STANDING_RULE = re.compile(
    r"(?i)^(?:never|do not|don't|avoid|prefer|keep)\b|\bfor (?:any|every|each)\b|"
    r"\bbefore (?:you |each |every )?(?:commit|push|opening)"
)
MISSING = re.compile(r"(?i)(?:not|n't) (?:find|found|installed|resolve)|no module|cannot load")
INSTALLS = re.compile(r"\b(?!not |never |to )[a-z]+ (?:install|ci|sync)\b(?! -*\w+[-.]\w)")
UNTELLING = GENERAL | terms_of(vocabulary.ERROR_WORDS)


class Pair(NamedTuple):
    error: int
    point: int
    sureness: int


def pairs_of(errors: Sequence[str], points: Sequence[str]) -> list[Pair]:
    if not (errors and points):
        return []
    pairs = _by_words(errors, points)
    pairs += _by_position(len(errors), points, pairs)
    pairs += _by_installing(errors, points, pairs)
    return [pair for pair in pairs if not was_in_vain(points[pair.point])]


def _by_installing(errors: Sequence[str], points: Sequence[str], known: list[Pair]) -> list[Pair]:
    """What is missing is seldom named by the command that installs a project's dependencies."""
    paired = {pair.error for pair in known}
    missing = [n for n, text in enumerate(errors) if n not in paired and MISSING.search(text)]
    installs = [n for n, text in enumerate(points) if INSTALLS.search(text)]
    return [Pair(missing[0], installs[0], GUESSED)] if len(missing) == len(installs) == 1 else []


def _by_words(errors: Sequence[str], points: Sequence[str]) -> list[Pair]:
    subjects, mentions = list(map(_subjects, errors)), list(map(_mentions, points))
    errors_with = Counter(word for each in subjects for word in each)
    points_with = Counter(word for each in mentions for word in each)

    def match(subject: dict[str, float], mentioned: dict[str, float]) -> float:
        """A word counts for less the more errors and points have it, as a project's name does."""
        shared = sum(
            subject[word] * mentioned[word] / (errors_with[word] * points_with[word]) ** 0.25
            for word in sorted(subject.keys() & mentioned.keys())
        )
        return float(shared / min(sum(subject.values()) or 1, 9) ** 0.25)

    table = [[match(subject, mentioned) for mentioned in mentions] for subject in subjects]
    pairs = []
    for error, row in enumerate(table):
        for point in sorted(range(len(points)), key=lambda n: -row[n])[:MAX_POINTS_AN_ERROR]:
            score, best_elsewhere = row[point], max(other[point] for other in table)
            least = MIN_MATCH * (1 if offers_a_fix(points[point]) else 1.6)
            if score >= max(least, 0.6 * max(row), 0.45 * best_elsewhere):
                share = score / max(row) * min(1, score)
                pairs.append(Pair(error, point, round(LIKELY + (STATED - 10 - LIKELY) * share)))
    return pairs


def _by_position(errors: int, points: Sequence[str], known: list[Pair]) -> list[Pair]:
    """Agents go through their errors in order, so what is left may match up in one way only."""
    taken = {pair.point for pair in known}
    free = [n for n, text in enumerate(points) if n not in taken and _could_be_a_fix(text)]
    firsts = {pair.error: pair.point for pair in reversed(known)}
    if errors == 1:
        is_mended = any(offers_a_fix(points[n]) for n in taken)
        if len(points) == 1 and not (known or free or _is_another_matter(points[0])):
            return [Pair(0, 0, BESIDE)]
        return [] if is_mended else [Pair(0, n, GUESSED) for n in free[:2]]
    # With a point for each error, one of them need not sound like a fix.
    if not known and errors == len(points) == len(free) + 1 > 2 and all(map(offers_a_fix, points)):
        free = [n for n, text in enumerate(points) if not STANDING_RULE.search(text)]
    found = []
    for error in (n for n in range(errors) if n not in firsts):
        before = max((n for n in firsts if n < error), default=-1)
        after = min((n for n in firsts if n > error), default=errors)
        between = [n for n in free if firsts.get(before, -1) < n < firsts.get(after, len(points))]
        if len(between) == after - before - 1:
            found.append(Pair(error, between[error - before - 1], GUESSED))
    return found


def _could_be_a_fix(point: str) -> bool:
    is_a_deed = COMMAND.search(point) or TELLS_A_FIX.search(point.lower()) or SET_UP.search(point)
    return bool(is_a_deed) and not (STANDING_RULE.search(point) or _is_another_matter(point))


def _is_another_matter(point: str) -> bool:
    """It says how the code is, or what the task was."""
    if re.match(r"(?i)(?:i )?(?:added|implemented|refactored|wrote|renamed)\b", point):
        return is_story(point)
    is_a_fact = re.match(r"(?:\S+ ){1,4}(?:is|are|lives?) ", point)
    return bool(is_a_fact) and not (offers_a_fix(point) or names_trouble(point))


def _subjects(error: str) -> dict[str, float]:
    """What an error names, each with how telling it is."""
    topics = (x for cue, x in vocabulary.TOPICS.items() if re.search(cue, error, re.IGNORECASE))
    whole = {*terms_in(error), *terms_in(" ".join(topics))}
    # Where the program lives, or which file it was at, is seldom the point.
    place = re.match(r"\S*/\S*", error)
    aside = parts_in(place[0]) - parts_in(error[place.end() :]) if place else frozenset()
    return {
        word: ASIDE if word in aside else 1 if word in whole else 0.9
        for word in (parts_in(error) | whole) - UNTELLING
        if len(word) > 1 and not re.fullmatch(r"[\d.:]{1,3}|py|js|ts|go|rb|rs|src|lib", word)
    }


def _mentions(point: str) -> dict[str, float]:
    """A word in the prose is what the point is about. One in a command may just be passing by."""
    prose = {term(word) for word in words_in(masked(point, brackets=False))}
    prose |= {term(word) for word in re.findall(r"[`'\"]([\w.@/-]+)[`'\"]", point)}
    prose |= {term(word.rpartition("/")[2].partition(".")[0] or word) for word in prose}
    return {word: 1 if word in prose else PART for word in parts_in(point) | prose}
