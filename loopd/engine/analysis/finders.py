"""What each cadence finds. None of it needs the write lock."""

from collections.abc import Callable, Iterable, Iterator

from loopd.engine.analysis.across_keys import recent_runs_of
from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides
from loopd.engine.refresh.conclusions import read_scope
from loopd.engine.refresh.history import busiest, history_of, now
from loopd.home import GENERAL
from loopd.learn.insights.from_pitfalls import (
    grading_insights,
    pitfall_insights,
    retirement_insights,
)
from loopd.learn.insights.model import Insight
from loopd.learn.insights.surges import SPANS, Rates, errors_among, new_error, surge
from loopd.learn.insights.trends import trend_insights
from loopd.learn.lessons.comparisons import comparisons_of
from loopd.learn.lessons.pitfalls import pitfalls_in
from loopd.learn.stats.shares import Share
from loopd.learn.stats.totals import DAY, HOUR
from loopd.store.history import count_during, facts_during, first_seen
from loopd.store.index import LESSON, SCOPE, first_and_last, totals
from loopd.text import plain

MAX_TAGS = 200
MAX_RECENT_RUNS, MAX_RECENT_ERRORS = 10_000, 200
BASELINE = 28 * DAY
# Another machine's clock may be a little ahead.
SKEW = HOUR // 12


def _pitfalls(engine: Engine) -> Iterator[Insight]:
    scope = read_scope(engine, GENERAL, current_overrides(engine))
    return pitfall_insights(pitfalls_in(scope), scope.activity.setting)


def _new_and_surging(engine: Engine) -> Iterator[Insight]:
    db, moment = engine.db, now()
    last_day = range(moment - DAY, moment + SKEW)
    errors = errors_among(facts_during(db, last_day, MAX_RECENT_RUNS))
    repeated = [error for error in errors[:MAX_RECENT_ERRORS] if len(error.runs) > 1]
    if not repeated:
        return
    spans = {}
    for name, length in SPANS.items():
        span = range(moment - length, last_day.stop)
        # Counting back from the last earlier run leaves a baseline after a holiday.
        if earlier := first_and_last(db, SCOPE, GENERAL, until=span.start - 1):
            both = span, range(earlier[1] - BASELINE, span.start)
            spans[name] = [(times, count_during(db, SCOPE, GENERAL, times)) for times in both]

    since = first_seen(db, [error.id for error in repeated])
    for error in repeated:
        if since.get(error.id, last_day.stop) in last_day:
            yield new_error(error, since[error.id], count_during(db, LESSON, error.id, last_day))
        rates = [
            # Runs that came in between the two counts must not make more hits than runs.
            Rates(name, *(Share(min(count_during(db, LESSON, error.id, t), n), n) for t, n in both))
            for name, both in spans.items()
        ]
        yield from surge(error, rates, len(errors))


def _compared_and_graded(engine: Engine) -> Iterator[Insight]:
    scope = read_scope(engine, GENERAL)
    pitfalls = pitfalls_in(scope)
    yield from grading_insights(pitfalls, scope.activity.setting.sessions)
    yield from retirement_insights(pitfalls, scope.activity)
    yield from _comparisons(engine)


def _comparisons(engine: Engine) -> Iterable[Insight]:
    uncomparable = engine.rules().uncomparable
    found: dict[str, Insight] = {}
    for scope in (GENERAL, *busiest(totals(engine.db, SCOPE), MAX_TAGS)):
        window = recent_runs_of(engine, scope)
        where, tags = ("", ()) if scope == GENERAL else (f"In {plain(scope, 80)}: ", (scope,))
        for each in comparisons_of(window, uncomparable):
            # A project and a tag that cover the same runs make one insight.
            if same := found.get(each.text):
                found[each.text] = same._replace(tags=(*same.tags, *tags))
                continue
            found[each.text] = Insight(
                kind="comparison",
                subject=f"{each.id} {scope}",
                text=where + each.text,
                confidence=each.confidence,
                runs=len(window),
                tags=tags,
                patterns=(each.pattern,) if each.pattern else (),
                lesson=each.id,
            )
    return found.values()


def _trends(engine: Engine) -> Iterable[Insight]:
    history = history_of(engine, totals(engine.db, SCOPE), MAX_TAGS)
    return trend_insights(history) if history else ()


FINDERS: dict[str, Callable[[Engine], Iterable[Insight]]] = {
    "run": _pitfalls,
    "hourly": _new_and_surging,
    "daily": _compared_and_graded,
    "weekly": _trends,
}
