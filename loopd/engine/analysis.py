"""The cadences: when each is due, and running one."""

import time
from typing import NamedTuple

from loopd.engine.cadences import FINDERS
from loopd.engine.context import Engine
from loopd.engine.guiding import guidance
from loopd.engine.history import now
from loopd.engine.publishing import Publisher
from loopd.engine.retention import expire
from loopd.engine.weekly import keep_reports
from loopd.learn.totals import DAY, HOUR
from loopd.locks import daemon_pid
from loopd.record.identity import short_hash
from loopd.store.index import all_runs
from loopd.store.insights import put_insights

# Those that the clock makes due. `run` is due whenever a run is new, and goes with each of them.
CADENCES = {"hourly": 3600, "daily": 86400, "weekly": 7 * 86400}
# An insight outlives two missed runs of its cadence.
LIFETIMES = {"run": 30 * DAY, "hourly": 3 * HOUR, "daily": 3 * DAY, "weekly": 21 * DAY}


class LastRun(NamedTuple):
    time: float
    runs: int
    checksum: int
    dismissed: str = ""


def last_run(engine: Engine, cadence: str) -> LastRun | None:
    return engine.db.recall(f"cadence {cadence}", LastRun)


def seconds_until_due(engine: Engine, cadence: str) -> float:
    last = last_run(engine, cadence)
    since = time.time() - last.time if last else -1
    # A last run in the future means that the clock was set back.
    return max(CADENCES[cadence] - since, 0) if since >= 0 else 0


def has_new_runs(engine: Engine, cadence: str) -> bool:
    last = last_run(engine, cadence)
    return last is None or last.checksum != all_runs(engine.db).checksum


def is_stale(engine: Engine, cadence: str) -> bool:
    """A dismissed note must also leave the insights that quote it."""
    last = last_run(engine, cadence)
    return not last or has_new_runs(engine, cadence) or last.dismissed != _dismissed(engine)


def analyze(engine: Engine, cadence: str) -> None:
    if cadence == "daily":
        expire(engine)
    if cadence == "weekly":
        keep_reports(engine)
    # Hourly renews what `run` found, even when no run is new.
    if cadence == "hourly" or (cadence != "run" and is_stale(engine, "run")):
        renew(engine, "run")
    renew(engine, cadence)
    # A daemon publishes in short turns. Doing it here would hold up its drops.
    if daemon_pid(engine.home) is None:
        Publisher(engine).catch_up()


def renew(engine: Engine, cadence: str, *, patience: float | None = None) -> None:
    """Find this cadence's insights, and store them in place of the last."""
    seen, dismissed = all_runs(engine.db), _dismissed(engine)
    found = list(FINDERS[cadence](engine))
    with engine.writing(patience=patience), engine.db.transaction():
        moment = now()
        put_insights(engine.db, cadence, found, moment, moment + LIFETIMES[cadence])
        done = LastRun(time.time(), seen.runs, seen.checksum, dismissed)
        engine.db.remember(f"cadence {cadence}", done)


def _dismissed(engine: Engine) -> str:
    return short_hash(sorted(guidance(engine).dismissed))
