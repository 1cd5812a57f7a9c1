"""Knowing a run again that came both from a database of `loop` 0.1.0 and from its own file."""

import time
from typing import IO

import orjson

from loopd.engine.core import Engine
from loopd.record import old_runs
from loopd.record.run import Run
from loopd.store.lookup import StoredRun, runs_with_ids


def imported_duplicate(engine: Engine, drop: IO[bytes], size: int) -> StoredRun | None:
    """The imported run of which this drop is the original: one JSON object, as 0.1.0 took."""
    if size > engine.limits.record_bytes or not engine.home.imports.exists():
        return None
    drop.seek(0)
    try:
        raw = orjson.loads(drop.read())
    except orjson.JSONDecodeError:
        return None
    if not isinstance(raw, dict) or old_runs.FROM_LOOP in raw:
        return None
    known = old_runs.as_the_old_tool_read(raw)
    run = old_runs.run_of(known, time.localtime().tm_gmtoff, engine.limits)
    if run is None or not run.id:
        return None
    for stored in runs_with_ids(engine.db, [run.id]).get(run.id, ()):
        kept = old_runs.provenance(stored.run)
        if not kept or not old_runs.say_the_same(run, stored.run):
            continue
        if not known.get("timestamp"):
            if old_runs.may_have_had_no_time(stored.run):
                return stored
        # With a readable time, keys that 0.1.0 dropped can go on to update the imported run.
        elif known["timestamp"] == kept.get("timestamp") and not (
            run.timestamp == stored.run.timestamp and len(raw) > len(known)
        ):
            return stored
    return None


def is_stored(old: Run, key: str, namesakes: list[StoredRun]) -> bool:
    """Whether a row of the old database has nothing to add to the runs that have its id."""
    for run, facts, dropped in namesakes:
        kept, same = old_runs.provenance(run), old_runs.say_the_same(old, run)
        if facts.key == key and (same or not kept):
            return True
        if same and kept == old_runs.provenance(old):
            return True
        if same and not kept and run.timestamp == dropped and old_runs.may_have_had_no_time(old):
            return True
    return False
