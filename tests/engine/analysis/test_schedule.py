import shutil
import time
from datetime import UTC, datetime, timedelta

from loopd.engine.analysis.insights import insights_of
from loopd.engine.analysis.schedule import run_cadence
from loopd.engine.open import open_engine
from loopd.home import Home
from tests.making import START, dated

PSYCOPG = {"outcome": "failure", "error_message": "ModuleNotFoundError: No module named 'psycopg'"}
DISK = {"outcome": "error", "error_message": "OSError: [Errno 28] No space left on device"}
STEADY = {"outcome": "failure", "error_message": "bash: rg: command not found"}
FAILED = {"outcome": "failure"}


def ago(**time):
    return datetime.now(UTC) - timedelta(**time)


def timeless(insights):
    return [{k: v for k, v in each.items() if not k.endswith("_at")} for each in insights]


def of(loopd, cadence):
    return [each for each in loopd.json("insights") if each["cadence"] == cadence]


def test_analyze_sums_up_only_what_is_new(loopd):
    db = {"tags": ["db"], "duration_seconds": 100, "tests_passed": False}
    loopd.ingest(*dated([PSYCOPG | db, PSYCOPG | db, {"duration_seconds": 400}, {}]))
    loopd("run", "--once")
    assert loopd.json("analyze", "--cadence", "run")["runs_analyzed"] == 4

    first = loopd.json("analyze")
    assert (first["runs_analyzed"], first["insights_created"]) == (4, 1)
    assert {"name": "tests-failed", "count": 2, "impact": "high"} in first["patterns_found"]
    assert first["stats"] == {
        "total_runs": 4,
        "success_rate": 0.5,
        "failure_rate": 0.5,
        "avg_duration_seconds": 200,
        "top_tags": [{"tag": "db", "count": 2}],
    }
    again = loopd.json("analyze")
    assert (again["runs_analyzed"], again["insights_created"], again["patterns_found"]) == (
        0,
        0,
        [],
    )
    assert not any(again["stats"].values())

    loopd.ingest({"task": "one more", "outcome": "success", "tags": ["web"]})
    assert loopd.json("analyze")["stats"]["top_tags"] == [{"tag": "web", "count": 1}]
    assert loopd.json("report")["insights"] == 1


def test_an_insight_is_updated_in_place_and_found_by_its_tags(loopd):
    runs = dated([PSYCOPG | {"tags": ["db"]}] * 3)
    loopd.ingest(*runs[:2])
    (before,) = loopd.json("insights")
    loopd.ingest(runs[2])
    (after,) = loopd.json("insights", "--tags", "web,DB")

    assert (after["id"], after["created_at"]) == (before["id"], before["created_at"])
    assert (before["based_on_runs"], after["based_on_runs"]) == (2, 3)
    assert (after["cadence"], after["confidence"], after["active"]) == ("run", 0.8, True)
    assert after["expires_at"] > before["expires_at"]
    assert loopd.json("insights", "--tags", "web") == []


def test_hourly_tells_new_and_surging_errors_from_steady_ones(loopd, monkeypatch):
    usual = dated([PSYCOPG] + [STEADY, {}, {}] * 30, start=ago(days=9))
    lately = [PSYCOPG] * 8 + [DISK] * 2 + [STEADY] * 5
    loopd.ingest(*usual, *dated(lately, start=ago(minutes=30), step=timedelta(minutes=1)))
    loopd("analyze", "--cadence", "hourly")

    surge, new = of(loopd, "hourly")
    assert "'psycopg'` hit 8 of 15 runs in the last 24 hours, against 1 of 91" in surge["text"]
    assert (new["kind"], new["based_on_runs"]) == ("new", 2)
    assert "No space left on device" in new["text"]

    engine, later = open_engine(Home(loopd.home), lambda *_: None), time.time_ns() + 10**14
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert {each.cadence for each in insights_of(engine)} == {"run"}
    run_cadence(engine, "hourly")
    engine.db.close()
    inactive = [each["id"] for each in loopd.json("insights", "--all") if not each["active"]]
    assert inactive == [surge["id"], new["id"]]


def test_daily_compares_each_scope_and_says_a_finding_once(loopd):
    good, bad = {"model": "large", "tags": ["db"]}, {"model": "small", "tags": ["db"]}
    loopd.ingest(*dated([good, bad | FAILED, good, bad | FAILED, good, bad] * 25))
    loopd("analyze", "--cadence", "daily")

    (found,) = of(loopd, "daily")
    assert (found["kind"], found["tags"], found["based_on_runs"]) == ("comparison", ["db"], 150)
    assert "33%" in found["text"]


def test_weekly_finds_a_trend_in_old_history_and_keeps_reports(loopd):
    earlier = dated([{}] * 9 + [FAILED] + [{}] * 30, step=timedelta(hours=8))
    last = dated([FAILED, PSYCOPG, {}] * 8, start=START + timedelta(weeks=3))
    loopd.ingest(*earlier, *last, {"task": "x", "outcome": "success", "timestamp": "2099-01-01"})
    loopd("analyze", "--cadence", "weekly")

    fell = "Success fell from 98% (39 of 40) to 33% (8 of 24)."
    assert [each["text"] for each in of(loopd, "weekly")] == [
        f"2026-03-17 to 2026-03-23, against the weeks before: {fell}"
    ]
    reports = loopd.home / "reports"
    assert sorted(path.name for path in reports.glob("*.md")) == ["2026-W11.md", "2026-W13.md"]
    report = loopd("report", "--weekly").stdout
    assert report == (reports / "2026-W13.md").read_text()
    assert f"**Worse.** {fell}" in report
    assert "## New errors\n\n- `ModuleNotFoundError: No module named 'psycopg'` (8 runs)" in report
    week = loopd.json("report", "--weekly")["week"]
    assert (week["name"], week["runs"], week["before"]["runs"]) == ("2026-W13", 24, 40)


def test_a_lost_database_gives_the_same_insights_and_page(loopd):
    runs = dated([{}, {}, STEADY] * 20 + [PSYCOPG, DISK, FAILED] * 9, step=timedelta(hours=6))
    for part in (runs[60:], runs[:30], runs[30:60]):
        loopd.ingest(*part)
        loopd("analyze")
    insights, page = loopd.json("insights"), (loopd.home / "LEARNINGS.md").read_text()
    assert {"run", "weekly"} <= {each["cadence"] for each in insights}

    shutil.rmtree(loopd.home / "state")
    for path in loopd.home.glob("loopd.db*"):
        path.unlink()
    loopd("rebuild")
    assert timeless(loopd.json("insights")) == timeless(insights)
    assert (loopd.home / "LEARNINGS.md").read_text() == page


def test_a_dismissed_lesson_is_in_no_insight_and_not_on_the_page(loopd):
    loopd.ingest(*dated([STEADY | {"outcome": "success"}] * 3))
    (insight,) = loopd.json("insights")
    loopd("lesson", "dismiss", insight["lesson"])
    assert loopd.json("insights") == []
    assert "rg: command" not in (loopd.home / "LEARNINGS.md").read_text()
