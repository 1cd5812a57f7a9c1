"""One week against those before it, as both the page and the weekly report tell it."""

from collections.abc import Iterator
from typing import NamedTuple

from loopd.home import GENERAL
from loopd.learn.insights.trends import History, Period, Shift, Trend
from loopd.learn.lessons.evidence import Evidence
from loopd.learn.lessons.pitfalls import Pitfall
from loopd.learn.stats.shares import Share, percent
from loopd.learn.stats.totals import DAY
from loopd.publish.figures import NOTHING
from loopd.publish.markdown import table
from loopd.text import plain

PLAIN_TO_SEE = 0.05


class Week(NamedTuple):
    """`pitfalls` were hit in these days, and `new` has the ids of those never seen before."""

    history: History
    days: range
    trends: list[Trend]
    pitfalls: list[Pitfall]
    new: set[str]
    shift: Shift | None = None

    @property
    def now(self) -> Period:
        return self.history.over(self.days)

    @property
    def before(self) -> Period:
        return self.history.before(self.days)

    def hits(self, pitfall: Pitfall) -> Evidence:
        return pitfall.seen.during(range(self.days.start * DAY, self.days.stop * DAY))

    def most_hit(self, *, new: bool) -> list[Pitfall]:
        chosen = (pitfall for pitfall in self.pitfalls if (pitfall.id in self.new) == new)
        return sorted(chosen, key=lambda pitfall: self.hits(pitfall).sessions, reverse=True)


def progress(week: Week) -> Iterator[str]:
    """The answer to "is it getting better?", and the figures behind it."""
    yield _verdict(week)
    periods = {"This week": week.now, "Before": week.before}
    yield table(
        ("", "Dates", "Runs:", "Succeeded:", "Hit a known error:"),
        (
            (name, each.dates, f"{each.totals.runs:,}", rate(each.successes), _repeats(each))
            for name, each in periods.items()
            if each.totals.runs
        ),
    )


def tag_trends(week: Week) -> list[str]:
    return [trend.text for trend in week.trends if trend.scope != GENERAL]


def rate(share: Share) -> str:
    return percent(share.rate) if share.runs else NOTHING


def _verdict(week: Week) -> str:
    if not week.before.totals.runs:
        return "**Too early to say:** no recent week has runs to compare this one with."
    overall = [trend for trend in week.trends if trend.scope == GENERAL]
    if not overall:
        return "**No clear change** from the weeks before: any difference below could be chance."
    said, ways = [trend.text for trend in overall], {trend.is_better for trend in overall}
    # "Better" must not stand over a table in which success has plainly fallen.
    now, before = week.now.successes, week.before.successes
    gain = now.rate - before.rate if now.runs and before.runs else 0
    if all(trend.of_repeats for trend in overall) and abs(gain) >= PLAIN_TO_SEE:
        ways.add(gain > 0)
        said.append(f"Success {'rose' if gain > 0 else 'fell'}, but that could be chance.")
    answer = "Mixed" if len(ways) > 1 else "Better" if True in ways else "Worse"
    if shift := week.shift:
        said.append(
            f"The work differed too: {shift.kind} {plain(shift.name, 60)} went from"
            f" {shift.before:.0%} to {shift.now:.0%} of the runs, which may be the cause."
        )
    return " ".join([f"**{answer}.**", *said])


def _repeats(period: Period) -> str:
    sampled = period.repeats.runs
    of_sample = f" of {sampled:,} sampled" if sampled < period.totals.runs else ""
    return rate(period.repeats) + of_sample
