"""How runs have fared day by day, and which changes are more than chance."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts
from loopd.learn.insights.model import Insight
from loopd.learn.stats.shares import Share, chance_of_change, percent
from loopd.learn.stats.totals import Totals
from loopd.text import plain

WEEKS_KEPT, WEEKS_COMPARED = 12, 4
# It is strict because the page makes the test again after every drop.
SIGNIFICANCE = 0.01
SMALLEST_CHANGE = 0.02
# Two periods are unlike when one agent's, model's or project's share of them differs by this much.
UNLIKE = 0.5


class Period(NamedTuple):
    """`repeats` is the sampled runs that hit an error which an earlier run had hit."""

    days: range
    totals: Totals
    repeats: Share

    @property
    def successes(self) -> Share:
        return Share(self.totals.successes, self.totals.decided)

    @property
    def dates(self) -> str:
        first, last = date_of(self.days[0]), date_of(self.days[-1])
        return f"{first}" if first == last else f"{first} to {last}"


class History(NamedTuple):
    """The last WEEKS_KEPT weeks up to `last_day`. Days are UTC, and counted from 1970."""

    first_day: int
    last_day: int
    totals: dict[str, dict[int, Totals]]
    repeats: dict[int, Share]

    def over(self, days: range, scope: str = GENERAL) -> Period:
        days = range(max(days.start, self.kept.start), min(days.stop, self.last_day + 1))
        daily = self.totals[scope]
        repeats = [self.repeats[day] for day in days if day in self.repeats and scope == GENERAL]
        return Period(
            days,
            Totals.sum(daily[day] for day in days if day in daily),
            Share(sum(each.hits for each in repeats), sum(each.runs for each in repeats)),
        )

    def before(self, week: range, scope: str = GENERAL) -> Period:
        """The weeks up to the last earlier run, so that a pause leaves something to compare."""
        end = 1 + max((d for d in self.totals[GENERAL] if d < week.start), default=week.start - 1)
        return self.over(range(end - 7 * WEEKS_COMPARED, end), scope)

    @property
    def kept(self) -> range:
        return kept_days(self.first_day, self.last_day)

    @property
    def this_week(self) -> range:
        return range(self.last_day - 6, self.last_day + 1)

    @property
    def step(self) -> int:
        """The days that one point of a chart stands for."""
        return 1 if self.last_day - min(self.totals[GENERAL], default=self.last_day) < 14 else 7

    def series(self, scope: str = GENERAL) -> list[Period]:
        """Oldest first."""
        oldest, step = min(self.totals[GENERAL], default=self.last_day), self.step
        ends = reversed(range(self.last_day + 1, oldest, -step))
        return [self.over(range(end - step, end), scope) for end in ends]


class Trend(NamedTuple):
    scope: str
    of_repeats: bool
    now: Share
    before: Share
    # That a change so large arises with no cause, corrected for the number of tests.
    chance: float

    @property
    def is_better(self) -> bool:
        return (self.now.rate > self.before.rate) != self.of_repeats

    @property
    def text(self) -> str:
        what = "The share of runs that hit a known error" if self.of_repeats else "Success"
        where = "" if self.scope == GENERAL else f" in {plain(self.scope, 80)}"
        way = "rose" if self.now.rate > self.before.rate else "fell"
        return f"{what}{where} {way} from {_counts(self.before)} to {_counts(self.now)}."


class Shift(NamedTuple):
    """An agent, model or project whose share of the runs has changed enough to explain a trend."""

    kind: str
    name: str
    now: float
    before: float


def shift_between(now: Sequence[Facts], before: Sequence[Facts]) -> Shift | None:
    for kind in ("agent", "model", "project") if now and before else ():
        ours, theirs = (Counter(getattr(run, kind) for run in runs) for runs in (now, before))
        names = sorted(filter(None, ours + theirs))
        shifts = (Shift(kind, n, ours[n] / len(now), theirs[n] / len(before)) for n in names)
        largest = max(shifts, key=lambda shift: abs(shift.now - shift.before), default=None)
        if largest and abs(largest.now - largest.before) >= UNLIKE:
            return largest
    return None


def kept_days(first: int, last: int) -> range:
    return range(max(first, last + 1 - 7 * WEEKS_KEPT), last + 1)


def date_of(day: int) -> date:
    return date(1970, 1, 1) + timedelta(days=day)


def calendar_week(day: int) -> range:
    monday = day - date_of(day).weekday()
    return range(monday, monday + 7)


def week_name(week: range) -> str:
    year, number, _ = date_of(week.start).isocalendar()
    return f"{year}-W{number:02}"


def week_named(name: str) -> range | None:
    try:
        return calendar_week((date.fromisoformat(name) - date_of(0)).days)
    except ValueError:
        return None


def trends_of(history: History, week: range) -> list[Trend]:
    """The changes from the weeks before `week`: those of all runs, then the tags', surest first."""
    now, before = history.over(week), history.before(week)
    overall = [Trend(GENERAL, False, now.successes, before.successes, 1)]
    # No error is known at first, so a rise from the first week says only that loopd has learnt.
    if now.repeats.rate < before.repeats.rate or before.days.start >= history.first_day + 7:
        overall.append(Trend(GENERAL, True, now.repeats, before.repeats, 1))
    by_tag = []
    for scope in sorted(history.totals.keys() - {GENERAL}):
        shares = history.over(week, scope).successes, history.before(week, scope).successes
        if all(share.runs for share in shares) and shares != (now.successes, before.successes):
            by_tag.append(Trend(scope, False, *shares, 1))
    return [*_tested(overall), *sorted(_tested(by_tag), key=lambda trend: trend.chance)]


def trend_insights(history: History) -> Iterator[Insight]:
    week = history.this_week
    for trend in trends_of(history, week):
        yield Insight(
            kind="trend",
            subject=f"{trend.of_repeats} {trend.scope}",
            text=f"{history.over(week).dates}, against the weeks before: {trend.text}",
            confidence=1 - trend.chance,
            runs=trend.now.runs + trend.before.runs,
            tags=() if trend.scope == GENERAL else (trend.scope,),
        )


def _tested(candidates: list[Trend]) -> Iterator[Trend]:
    for trend in candidates:
        if abs(trend.now.rate - trend.before.rate) >= SMALLEST_CHANGE:
            chance = chance_of_change(trend.now, trend.before) * len(candidates)
            if chance < SIGNIFICANCE:
                yield trend._replace(chance=chance)


def _counts(share: Share) -> str:
    return f"{percent(share.rate)} ({share.hits:,} of {share.runs:,})"
