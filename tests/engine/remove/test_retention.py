from datetime import timedelta

from tests.inbox.watching import stored
from tests.making import dated

RUNS = dated(
    [{"task": "ancient"}, {"task": "middling"}, {"task": "fresh"}], step=timedelta(days=20)
)


def test_runs_are_kept_unless_retention_is_asked_for(loopd):
    loopd.ingest(*RUNS)
    loopd("analyze")
    assert len(stored(loopd)) == 3


def test_age_is_counted_from_the_newest_run_and_expired_runs_leave_the_archive(loopd):
    (loopd.home / "config.toml").write_text("retain_days = 30")
    loopd.ingest(*RUNS, {"task": "misdated", "outcome": "success", "timestamp": "2099-01-01"})
    loopd("analyze", "--cadence", "daily")
    assert stored(loopd) == ["fresh", "middling", "misdated"]
    assert "\n3 runs" in loopd.brief()
    [archived] = (loopd.home / "archive").glob("*/*/*/*")
    assert "ancient" not in archived.read_text()
    loopd("rebuild")
    assert len(stored(loopd)) == 3
