import random

from loopd.learn.insights.trends import History, calendar_week, trends_of, week_name
from loopd.learn.stats.shares import Share
from loopd.learn.stats.totals import Totals

LAST = 20_514  # Monday, 2026-03-02


def history(first=LAST - 60, repeats=None, **scopes):
    """Each scope has its successes and runs before this week, and in it."""
    totals = {
        scope: {LAST - 20: Totals(*before[::-1]), LAST: Totals(*now[::-1])}
        for scope, (before, now) in scopes.items()
    }
    return History(first, LAST, totals, dict(zip((LAST - 20, LAST), repeats or (), strict=False)))


def said(history):
    return [trend.text for trend in trends_of(history, history.this_week)]


def test_a_tag_that_fell_is_named_and_a_steady_one_is_not():
    steady, fallen = ((80, 100), (23, 30)), ((90, 100), (12, 30))
    assert said(history(_general=((800, 1000), (230, 300)), web=steady, auth=fallen)) == [
        "Success in auth fell from 90% (90 of 100) to 40% (12 of 30)."
    ]


def test_a_project_that_is_all_the_runs_is_not_said_twice():
    risen = ((50, 100), (45, 50))
    assert said(history(_general=risen, shop=risen)) == [
        "Success rose from 50% (50 of 100) to 90% (45 of 50)."
    ]


def test_a_tiny_change_is_no_trend_however_sure():
    assert said(history(_general=((800_000, 10**6), (805_000, 10**6)))) == []


def test_more_known_errors_are_no_trend_against_the_first_week():
    runs = {"_general": ((80, 100), (80, 100)), "repeats": (Share(5, 100), Share(40, 100))}
    assert said(history(first=LAST - 20, **runs)) == []
    assert said(history(**runs)) == [
        "The share of runs that hit a known error rose from 5% (5 of 100) to 40% (40 of 100)."
    ]


def test_coin_flips_seldom_make_a_trend():
    flips = random.Random(1)

    def flipped(runs):
        return sum(flips.random() < 0.7 for _ in range(runs)), runs

    names = ["_general", *"abcdefghij"]
    sets = [history(**{n: (flipped(120), flipped(30)) for n in names}) for _ in range(500)]
    assert sum(bool(said(each)) for each in sets) <= 10


def test_a_week_is_named_by_its_iso_year():
    assert week_name(calendar_week(LAST + 6)) == "2026-W10"
    assert week_name(calendar_week(20_819)) == "2026-W53"  # 2027-01-01
