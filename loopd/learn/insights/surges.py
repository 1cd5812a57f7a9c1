"""Errors that are new, or that hit more runs than they used to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from loopd.learn.extract.facts import Facts
from loopd.learn.ids import lesson_id
from loopd.learn.insights.model import ERROR_CHARACTERS, Insight, tags_of
from loopd.learn.stats.shares import Share, chance_of_rise
from loopd.learn.stats.totals import DAY, HOUR
from loopd.record.identity import moment
from loopd.text import code, counted

SPANS = {"24 hours": DAY, "hour": HOUR}
# It is strict because the test is made again every hour.
SIGNIFICANCE = 0.01
MIN_IN_A_SURGE = 3


class RecentError(NamedTuple):
    id: str
    text: str
    runs: list[Facts]


class Rates(NamedTuple):
    """How often an error was hit in one of the SPANS, and before it."""

    span: str
    now: Share
    before: Share


def errors_of(run: Facts) -> dict[str, str]:
    """The text of each error that could teach something, by the id of its lesson."""
    return {lesson_id("pitfall", e.signature): e.text for e in run.errors if not e.routine}


def errors_among(runs: Iterable[Facts]) -> list[RecentError]:
    """The commonest first, each in the words of the first run given."""
    texts: dict[str, str] = {}
    hit = defaultdict(list)
    for run in runs:
        for name, text in errors_of(run).items():
            texts.setdefault(name, text)
            hit[name].append(run)
    errors = (RecentError(name, text, hit[name]) for name, text in texts.items())
    return sorted(errors, key=lambda error: (-len(error.runs), error.id))


def new_error(error: RecentError, first_seen: int, hits: int) -> Insight:
    text = (
        f"New: {code(error.text, ERROR_CHARACTERS)} has hit {counted(hits, 'run')} since it was "
        f"first seen, on {moment(first_seen):%Y-%m-%d at %H:%M} UTC."
    )
    confidence = Share(hits, hits).next_time
    return Insight("new", error.id, text, confidence, hits, tags_of(error.runs), (), error.id)


def surge(error: RecentError, rates: Sequence[Rates], errors_seen: int) -> Iterator[Insight]:
    """The clearest rise, if it is at least twofold and beyond chance among `errors_seen`."""
    rises = [
        (chance_of_rise(each.now, each.before) * errors_seen * len(SPANS), each)
        for each in rates
        if each.now.hits >= MIN_IN_A_SURGE and each.now.rate >= 2 * each.before.rate
    ]
    if rises and min(rises)[0] < SIGNIFICANCE:
        chance, (span, now, before) = min(rises)
        text = (
            f"Surging: {code(error.text, ERROR_CHARACTERS)} hit {now.hits:,} of {now.runs:,} runs "
            f"in the last {span}, against {before.hits:,} of {before.runs:,} before."
        )
        runs = now.runs + before.runs
        yield Insight("surge", error.id, text, 1 - chance, runs, tags_of(error.runs), (), error.id)
