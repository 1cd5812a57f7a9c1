from msgspec.structs import replace

from loopd.learn.insights.from_pitfalls import (
    grading_insights,
    pitfall_insights,
    retirement_insights,
)
from loopd.learn.lessons.evidence import evidence_of
from loopd.learn.lessons.kinds import scope_of
from loopd.learn.lessons.pitfalls import Cure, Pitfall
from tests.making import window

RUNS = window([{"tags": ["db"]}] * 3 + [{}] * 8)
ACTIVITY = scope_of(RUNS).activity
SETTING = ACTIVITY.setting
CURE = Cure("make db", "first `make db`; worked in 7 of 8", 7, 8, True)
REFUSED = Pitfall("k3f9a2", evidence_of(RUNS[8:]), "Connection refused", True, cost=9, tags=("db",))


def test_a_cure_is_as_sure_as_its_record():
    (insight,) = pitfall_insights([replace(REFUSED, cure=CURE)], SETTING)
    assert insight.text == "`Connection refused` (3 runs) → first `make db`; worked in 7 of 8."
    assert (insight.confidence, insight.runs, insight.tags) == (0.8, 3, ("db",))
    assert [insight.id] == [each.id for each in pitfall_insights([REFUSED], SETTING)]


def test_what_is_faded_or_seen_once_is_no_pitfall():
    unfit = [replace(REFUSED, faded=True), replace(REFUSED, recurs=False)]
    assert list(pitfall_insights(unfit, SETTING)) == []


def test_a_rare_error_is_told_only_with_its_cure():
    found = pitfall_insights(
        [REFUSED, replace(REFUSED, cure=CURE)], SETTING._replace(sessions=1000)
    )
    assert [insight.confidence for insight in found] == [0.8]


def test_only_a_warning_that_often_fails_is_graded():
    graded = [replace(REFUSED, warned=warned, warned_in_vain=3) for warned in (4, 40)]
    assert [insight.text for insight in grading_insights(graded, 40)] == [
        "`Connection refused` came back in 3 of the 4 runs that had been warned of it."
    ]


def test_faded_lessons_and_retired_cures_are_announced():
    retired = replace(REFUSED, retired=CURE._replace(worked=3))
    found = retirement_insights([REFUSED, replace(REFUSED, faded=True), retired], ACTIVITY)
    assert [insight.text for insight in found] == [
        "`Connection refused` has faded: last seen on 2026-03-02, 8 runs ago.",
        "`make db` has stopped curing `Connection refused`, and is no longer offered: "
        "it worked in 3 of 8.",
    ]
