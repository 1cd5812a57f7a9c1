"""Made-up runs, reduced to facts, for testing the pure functions."""

from datetime import UTC, datetime, timedelta

from loopd.learn.extract.facts import Rules, facts_of
from loopd.learn.lessons.kinds import lessons_of, scope_of
from loopd.learn.lessons.pitfalls import pitfalls_in
from loopd.record.tidy import tidy_run

START = datetime(2026, 3, 2, tzinfo=UTC)


def dated(records, start=START, step=timedelta(hours=1)):
    """Records, given oldest first, each with a task, an outcome and a time of its own."""
    return [
        {"task": f"task {n}", "outcome": "success", "timestamp": (start + n * step).isoformat()} | r
        for n, r in enumerate(records)
    ]


def window(records):
    """The facts of records that are given oldest first, as lessons take them: newest first."""
    runs = [tidy_run(record, utc_offset=0).run for record in dated(records)]
    facts = [facts_of(run, f"key{n:05}", (), Rules()) for n, run in enumerate(runs)]
    return sorted(facts, key=lambda run: (run.at, run.key), reverse=True)


def lessons_in(records, kind, **options):
    """What the records teach, of one kind."""
    return [x for x in lessons_of(scope_of(window(records), **options)) if x.kind == kind]


def pitfalls_among(records):
    return pitfalls_in(scope_of(window(records), rules=Rules()))
