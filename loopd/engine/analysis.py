"""The cadences: when each is due, and running one."""

import time
from typing import NamedTuple

from loopd.engine.context import Engine
from loopd.engine.publishing import Publisher
from loopd.store.index import all_runs

CADENCES = {"hourly": 3600, "daily": 86400, "weekly": 7 * 86400}


class LastRun(NamedTuple):
    time: float
    runs: int
    checksum: int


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


def analyze(engine: Engine, cadence: str) -> None:
    seen = all_runs(engine.db)
    with engine.writing():
        engine.db.remember(f"cadence {cadence}", LastRun(time.time(), seen.runs, seen.checksum))
        Publisher(engine).catch_up()
