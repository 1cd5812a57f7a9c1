"""What to study next, how far confidence may move, and when to stop. Pure functions."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from loopd.study.plan import PRIORITIES, Topic, key

Stop = Literal[
    "PLAN_COMPLETE",
    "MAX_RUNS",
    "BLOCKED",
    "DIMINISHING_RETURNS",
    "DOMAIN_RESTRUCTURE",
    "TOKEN_BUDGET",
]
MOST_IN_FOCUS = 3
COMPLETE_ABOVE, MOST_ROUNDS, LEAST_GAIN, MOST_NEW_TOPICS = 80, 5, 5, 3
RISE, MOST_RISE, FALL, MOST_FALL = 10, 25, 15, 30


class Progress(NamedTuple):
    """`gains` are the points of each round since the user last gave input, oldest first."""

    gains: Sequence[int]
    topics_added: int = 0
    tokens: int = 0


def focus_of(topics: Sequence[Topic], feedback: str) -> list[Topic]:
    def urgency(topic: Topic) -> tuple[bool, int, bool, int]:
        return is_done(topic), PRIORITIES.index(topic.priority), bool(topic.needs), topic.confidence

    ordered, said = sorted(topics, key=urgency), feedback.casefold()
    asked = [topic for topic in ordered if _is_named(topic, said)]
    first, lead = ordered[0], (asked or ordered)[0]
    related = [t for t in ordered if not is_done(t) and _are_related(t, lead)]
    peers = [t for t in ordered if urgency(t)[:3] == urgency(first)[:3]]
    return list(dict.fromkeys((*asked, first, *related, *peers)))[:MOST_IN_FOCUS]


def confidence_after(before: int, fresh: int, contradictions: int, claimed: int | None) -> int:
    """`fresh` counts the checked findings that cite something new. A claim only holds it back."""
    if contradictions:
        return max(before - min(FALL * contradictions, MOST_FALL), 0)
    earned = min(before + min(RISE * fresh, MOST_RISE), 100)
    return earned if claimed is None else max(before, min(earned, claimed))


def stop_of(topics: Sequence[Topic], progress: Progress, token_budget: int) -> Stop | None:
    left, latest = unfinished(topics), progress.gains[-2:]
    conditions: dict[Stop, bool] = {
        "PLAN_COMPLETE": not left,
        "MAX_RUNS": len(progress.gains) >= MOST_ROUNDS,
        "BLOCKED": all(topic.needs for topic in left),
        "DIMINISHING_RETURNS": len(latest) == 2 and max(latest) < LEAST_GAIN,
        "DOMAIN_RESTRUCTURE": abs(progress.topics_added) > MOST_NEW_TOPICS,
        "TOKEN_BUDGET": 0 < token_budget <= progress.tokens,
    }
    return next((stop for stop, holds in conditions.items() if holds), None)


def unfinished(topics: Sequence[Topic]) -> list[Topic]:
    """Of the HIGH topics, or in a plan with none, of the highest priority that it has."""
    top = min((topic.priority for topic in topics), key=PRIORITIES.index, default=None)
    return [topic for topic in topics if topic.priority == top and not is_done(topic)]


def is_done(topic: Topic) -> bool:
    return topic.confidence > COMPLETE_ABOVE


def _is_named(topic: Topic, said: str) -> bool:
    names = (re.split(r"[-_ ]", name) for name in (key(topic.name), *topic.tags, *topic.pitfalls))
    patterns = (r"[-_\s]".join(map(re.escape, words)) for words in names)
    return any(re.search(rf"(?<!\w){pattern}(?!\w)", said) for pattern in patterns)


def _are_related(one: Topic, other: Topic) -> bool:
    return key(one.name) in map(key, other.related) or key(other.name) in map(key, one.related)
