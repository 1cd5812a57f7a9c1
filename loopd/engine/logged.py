"""Storing runs that were read from logs, which are read again each time that they grow."""

import io
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from loopd.engine.context import Engine
from loopd.engine.ingesting import Ingested, ingest
from loopd.record.identity import microseconds, moment, short_hash
from loopd.store.lookup import StoredRun, runs_with_ids

NOT_SOON = 86400


class Logged(NamedTuple):
    """`at` is the log's own time, for a run that has none."""

    record: dict[str, Any]
    at: int
    # The folder is gone, as a worktree soon is, so an earlier import knew the project better.
    project_is_a_guess: bool = False


def store_logged(engine: Engine, batch: Sequence[Logged], verdicts: Counter[str]) -> Ingested:
    """Archive only the runs that are new or have changed. Every run is counted in `verdicts`."""
    with engine.writing():
        stored = runs_with_ids(engine.db, [record["id"] for record, *_ in batch])
        news: dict[str, dict[str, Any]] = {}
        for record, at, is_a_guess in sorted(
            batch, key=lambda new: -new.record["metadata"]["steps"]
        ):
            old = next(iter(stored.get(record["id"], ())), None)
            if old and is_a_guess and old.run.project:
                tags = [tag for tag in record.get("tags", ()) if tag != record.get("project")]
                record |= {"project": old.run.project, "tags": [old.run.project, *tags]}
            record["metadata"]["digest"] = short_hash(record)
            if record["id"] in news or (old and not _supersedes(record["metadata"], at, old)):
                verdicts["already stored"] += 1
            else:
                # These make it the same run, even if a later version reads its prompt differently.
                same = {"timestamp": old.run.timestamp, "task": old.run.task} if old else {}
                news[record["id"]] = {"timestamp": moment(at)} | record | same
        if not news:
            return Ingested([], [], set())
        drop = io.BytesIO(b"\n".join(map(orjson.dumps, news.values())))
        ingested = ingest(engine, drop, "logs.jsonl", may_wait=False)
    verdicts.update(taken.status for taken in ingested.taken)
    return ingested


def database_stamp(engine: Engine) -> str:
    """It changes with each rebuild, after which runs that were imported may be gone."""
    return engine.db.recall(f"rebuilt {engine.db.home_id}", str) or ""


def note_import(engine: Engine) -> None:
    """The agents' usual folders have just been read."""
    with engine.writing():
        engine.db.remember(f"imported {engine.db.home_id}", time.time())


def seconds_until_import(engine: Engine) -> float:
    every = engine.settings.import_minutes * 60
    if not every:
        return NOT_SOON
    since = time.time() - (engine.db.recall(f"imported {engine.db.home_id}", float) or 0)
    return max(every - since, 0) if since >= 0 else 0


def _supersedes(new: dict[str, Any], written: int, old: StoredRun) -> bool:
    known = old.run.metadata if isinstance(old.run.metadata, dict) else {}
    if not isinstance(known.get("steps"), int) or new["steps"] > known["steps"]:
        return True
    # A fork repeats its parent's tasks, and may stop in the middle of the last.
    if known.get("session") != new.get("session") or known.get("digest") == new["digest"]:
        return False
    # A session may be rewound. But an old copy of its log, or a slower import, is just behind.
    return new["steps"] == known["steps"] or written > microseconds(old.dropped)
