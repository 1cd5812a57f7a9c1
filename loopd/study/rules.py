"""What to study next, how far confidence may move, and when to stop. Pure functions."""

import re
from collections import Counter
from collections.abc import Sequence

from loopd.study.plan import PRIORITIES, Topic, key

MAX_IN_FOCUS = 3
COMPLETE_ABOVE, MAX_ROUNDS, MIN_GAIN, MAX_NEW_TOPICS = 80, 5, 5, 3
RISE, MAX_RISE, FALL, MAX_FALL = 10, 25, 15, 30
REASONS = {
    "PLAN_COMPLETE": f"every topic of the highest priority is over {COMPLETE_ABOVE}%",
    "MAX_RUNS": f"{MAX_ROUNDS} rounds have gone by since you last gave input",
    "BLOCKED": "every topic of the highest priority needs a source from you",
    "DIMINISHING_RETURNS": f"two rounds running gained under {MIN_GAIN} points",
    "DOMAIN_RESTRUCTURE": f"the last round added more than {MAX_NEW_TOPICS} topics",
    "TOKEN_BUDGET": "the token budget is spent",
    "ONCE": "one round was asked for",
    "NO_AGENT": "no agent is configured, so nothing was studied",
    "NO_TOPICS": "the runs show no failure, and no recurring error without a cure",
    "FAILED": "the round is unfinished, and its work so far is kept",
    "INTERRUPTED": "the round is unfinished, and its work so far is kept",
}


def focus_of(topics: Sequence[Topic], feedback: str, studied: Counter[str]) -> list[Topic]:
    """Ties go to those `studied` in the fewest rounds, so hard topics do not hold every place."""

    def urgency(topic: Topic) -> tuple[bool, int, bool, int]:
        return is_done(topic), PRIORITIES.index(topic.priority), bool(topic.needs), topic.confidence

    ordered = sorted(topics, key=lambda topic: (urgency(topic), studied[key(topic.name)]))
    asked = [topic for topic in ordered if _is_named(topic, feedback.casefold())]
    first, lead = ordered[0], (asked or ordered)[0]
    related = [t for t in ordered if not is_done(t) and _are_related(t, lead)]
    peers = [t for t in ordered if urgency(t)[:3] == urgency(first)[:3]]
    return list(dict.fromkeys((*asked, first, *related, *peers)))[:MAX_IN_FOCUS]


def confidence_after(before: int, fresh: int, contradictions: int, claimed: int | None) -> int:
    """`fresh` counts the checked findings that cite something new. A claim only holds it back."""
    if contradictions:
        return max(before - min(FALL * contradictions, MAX_FALL), 0)
    earned = min(before + min(RISE * fresh, MAX_RISE), 100)
    return earned if claimed is None else max(before, min(earned, claimed))


def stop_of(
    topics: Sequence[Topic], gains: Sequence[int], added: int, is_spent: bool
) -> str | None:
    """`gains` are the points of each round since the user last gave input, oldest first."""
    left = unfinished(topics)
    conditions = {
        "PLAN_COMPLETE": not left,
        "MAX_RUNS": len(gains) >= MAX_ROUNDS,
        "BLOCKED": all(topic.needs for topic in left),
        "DIMINISHING_RETURNS": len(gains) >= 2 and max(gains[-2:]) < MIN_GAIN,
        "DOMAIN_RESTRUCTURE": added > MAX_NEW_TOPICS,
        "TOKEN_BUDGET": is_spent,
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
