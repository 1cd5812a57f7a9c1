import os
import time

import pytest

from loopd.daemon.scheduler import Job, Scheduler
from loopd.engine.analysis.schedule import LastRun
from loopd.engine.open import open_engine
from loopd.home import Home
from tests.inbox.watching import await_log, await_stored, line, numbered, prepare, run
from tests.points import instead, setting


def test_jobs_missed_during_downtime_run_at_the_start_and_others_do_not(loopd, unforked):
    engine = open_engine(Home(prepare(loopd).home), lambda *_: None)
    for cadence in ("hourly", "daily", "weekly"):
        engine.db.remember(f"cadence {cadence}", LastRun(time.time() - 2 * 86400, 0, 0))
    engine.db.close()
    before = loopd.json("status")["jobs"]
    await_log(loopd.start(), "job done", times=2)
    now = loopd.json("status")["jobs"]
    assert {cadence for cadence in now if now[cadence] != before[cadence]} == {"hourly", "daily"}


def test_jobs_that_hang_or_fail_hold_up_neither_the_others_nor_intake(loopd):
    pid_file = loopd.home / "hanging.pid"
    jobs = f"""
from loopd.daemon.scheduler import Job
hangs = "echo $$ > {pid_file}; exec sleep 99"
scripts = dict(hangs=hangs, fails="echo no luck >&2; false", works=":")
return [Job(n, 60, ["sh", "-c", s], lambda: 0) for n, s in scripts.items()]
"""
    daemon = prepare(loopd, patch=instead("jobs", jobs)).start()
    await_log(daemon, "job=works")
    await_log(daemon, "The fails job failed, and will be tried again: no luck")
    daemon.drop(run("a"))
    await_stored(daemon, "a")
    assert "no luck" in daemon("status", "--check", code=1).stdout
    daemon.wait_until(lambda: pid_file.exists() and pid_file.read_text(), "the hanging job")
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid_file.read_text()), 0)


@pytest.mark.parametrize(("seconds", "waits"), [(600, True), (0, False)])
def test_jobs_wait_for_a_backlog_but_not_for_ever(loopd, seconds, waits):
    seen = loopd.home / "seen"
    jobs = f"""
from loopd.daemon.scheduler import Job
from loopd.store.index import all_runs
def due():
    print(all_runs(args[0].db).runs, file=open({str(seen)!r}, "a"), flush=True)
    return 0
return [Job("counts", 60, ["true"], due)]
"""
    patch = instead("jobs", jobs) + setting("job hold seconds", seconds)
    prepare(loopd, patch=patch + setting("batch records", 10))
    for task in numbered(100):
        (loopd.home / f"inbox/{task}.json").write_text(line(task))
    await_log(loopd.start(), "job=counts")
    assert (seen.read_text().split()[0] == "100") == waits


def test_job_past_its_time_limit_is_ended_and_not_retried_at_once(loopd, set_point, monkeypatch):
    set_point("job time limit", 0)
    set_point("job check seconds", 0)
    scheduler = Scheduler([Job("hangs", 60, ["sleep", "99"], lambda: 0)])
    loopd.wait_until(lambda: scheduler.run_pending() or scheduler.failures, "the job ended")
    monkeypatch.setattr("subprocess.Popen", None)
    scheduler.run_pending()
