"""Each cadence runs once for all homes, and each home does its own chores."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from loopd.engine.analysis import schedule as analysis
from loopd.engine.analysis.schedule import CADENCES, run_cadence, seconds_until_due
from loopd.engine.remove.retention import expire
from tests.inbox.watching import await_log
from tests.making import dated


def test_homes_that_fall_due_together_run_each_cadence_once(open_home, monkeypatch):
    homes = [open_home(name) for name in "abc"]
    homes[0].ingest(*dated([{}] * 3))
    ran = Counter()
    for cadence in CADENCES:
        monkeypatch.setitem(analysis.FINDERS, cadence, lambda _, c=cadence: ran.update([c]) or ())

    def work(home):
        home.engine.is_scheduled = True
        for cadence in CADENCES:
            run_cadence(home.engine, cadence)
        home.db.close()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, homes))
    assert ran == dict.fromkeys(CADENCES, 1)
    assert all(any(home.home.reports.iterdir()) for home in homes)

    monkeypatch.setattr(time, "time", lambda real=time.time: real() - 600)
    assert all(seconds_until_due(home.engine, c) > 3000 for home in homes for c in CADENCES)
    run_cadence(open_home("by hand").engine, "daily")
    assert ran["daily"] == 2


def test_a_daemon_that_joins_does_its_chores_and_no_more(open_home, machine, shared):
    first = open_home("first")
    first.ingest(*dated([{}] * 3))
    first.rebuild()
    times = [analysis.last_run(first.engine, cadence) for cadence in CADENCES]
    joined = machine("joined", shared.url, jobs=True).start()
    await_log(joined, "job done", times=2)
    assert any((joined.home / "reports").iterdir()) and "hourly" not in joined.log()
    assert [analysis.last_run(first.engine, cadence) for cadence in CADENCES] == times


def test_retention_removes_a_homes_own_runs_alone(open_home):
    brief, lasting = open_home("brief", "retain_days = 30"), open_home("lasting")
    for home in (brief, lasting):
        name = home.home.root.name
        records = [{"task": f"{name} old"}, {"task": f"{name} new"}]
        home.ingest(*dated(records, step=timedelta(days=60)))
    run_cadence(brief.engine, "daily")
    assert lasting.tasks() == ["brief new", "lasting new", "lasting old"]
    assert not brief.files_with("brief old")


def test_a_run_that_two_homes_have_lasts_until_both_have_let_it_go(open_home):
    homes = [open_home(name, "retain_days = 30") for name in "ab"]
    for home in homes:
        home.ingest(*dated([{"task": "old"}, {"task": "new"}], step=timedelta(days=60)))
    for home, left in zip(homes, (["new", "old"], ["new"]), strict=True):
        expire(home.engine)
        assert home.tasks() == left
