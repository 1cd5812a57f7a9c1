"""Storing runs that were read from logs, which are read again each time that they grow."""

import io
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from loopd.engine.core import Engine
from loopd.engine.ingest.file import Ingested, ingest
from loopd.inbox.archive import archive_name, origin_ranked
from loopd.inbox.forgotten import erase, forgotten_keys
from loopd.record.identity import (
    STATED_KEY,
    Origin,
    microseconds,
    moment,
    short_hash,
    unredacted_key,
)
from loopd.record.privacy import PRIVATE_KEYS
from loopd.record.times import read_time
from loopd.store.drops import committed_among, mark_committed
from loopd.store.inventory import ranks_of, strike_off
from loopd.store.lookup import StoredRun, runs_with_ids

NOT_SOON = 86400
DROP_NAME = "logs.jsonl"


class Logged(NamedTuple):
    """`at` is the log's own time, for a run that has none."""

    record: dict[str, Any]
    at: int
    # The folder is gone, as a worktree soon is, so an earlier import knew the project better.
    project_is_a_guess: bool = False
    unredacted_task: str = ""


def store_logged(engine: Engine, batch: Sequence[Logged], verdicts: Counter[str]) -> Ingested:
    """Archive only the runs that are new or have changed. Every run is counted in `verdicts`."""
    with engine.writing():
        stored = runs_with_ids(engine.db, [record["id"] for record, *_ in batch])
        news: dict[str, dict[str, Any]] = {}
        forgotten = forgotten_keys(engine.home.archive)
        for record, at, is_a_guess, task in sorted(
            batch, key=lambda new: -new.record["metadata"]["steps"]
        ):
            began = read_time(record.get("timestamp"), utc_offset=0) or moment(at)
            if (key := unredacted_key(record["id"], began, task)) in forgotten:
                verdicts["forgotten"] += 1
                continue
            old = next(iter(stored.get(record["id"], ())), None)
            if old and is_a_guess and old.run.project:
                tags = [tag for tag in record.get("tags", ()) if tag != record.get("project")]
                record |= {"project": old.run.project, "tags": [old.run.project, *tags]}
            gains = old and _gains_detail(record, old)
            if not engine.settings.keep_conversation:
                record = {key: record[key] for key in record if key not in PRIVATE_KEYS}
            record["metadata"]["digest"] = short_hash(record)
            is_behind = old and not (gains or _supersedes(record["metadata"], at, old))
            if record["id"] in news or is_behind:
                verdicts["already stored"] += 1
            else:
                # These make it the same run, even if a later version reads its prompt differently.
                same = {"timestamp": old.run.timestamp, "task": old.run.task} if old else {}
                news[record["id"]] = {"timestamp": moment(at)} | record | same
                news[record["id"]][STATED_KEY] = old.facts.key if old else key
        if not news:
            return Ingested([], [], set())
        drop = io.BytesIO(b"\n".join(map(orjson.dumps, news.values())))
        earlier = [stored[name][0] for name in news if name in stored]
        ranks = ranks_of(engine.db, [old.facts.key for old in earlier])
        ingested = ingest(engine, drop, DROP_NAME, may_wait=False)
        superseded = _superseded(engine, earlier, ingested)
        _erase_versions(engine, {key: rank for key, rank in ranks.items() if key in superseded})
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


def _superseded(engine: Engine, earlier: list[StoredRun], ingested: Ingested) -> set[str]:
    """The keys of the earlier versions that a rebuild can now do without."""
    updated = {taken.key: taken.id for taken in ingested.taken if taken.status == "updated"}
    namesakes = runs_with_ids(engine.db, list(updated.values())).values()
    claims = {new.facts.key: new.facts.claims for runs in namesakes for new in runs}
    # A rewound session may have lost a claim, which alone keeps an agent's own record absorbed.
    return {
        old.facts.key
        for old in earlier
        if old.facts.key in updated
        and all(claim in claims.get(old.facts.key, ()) for claim in old.facts.claims)
    }


def _erase_versions(engine: Engine, ranks: dict[str, str]) -> None:
    """Otherwise a task that grows with each turn would be archived whole once a turn."""
    db, archive = engine.db, engine.home.archive
    drops: defaultdict[Origin, set[str]] = defaultdict(set)
    for key, rank in ranks.items():
        if origin := origin_ranked(archive, rank, DROP_NAME):
            drops[origin].add(key)
    for origin, keys in drops.items():
        name = archive_name(origin)
        was_committed = committed_among(db, [name])
        # First, so that a kill leaves a drop to be read again, and not one that seems lost.
        with db.transaction():
            strike_off(db, [name])
        erase(archive, origin, engine.limits, keys)
        if (archive / name).exists():
            with db.transaction():
                mark_committed(db, was_committed)


def _gains_detail(record: dict[str, Any], old: StoredRun) -> bool:
    """0.2.0 stored runs with no `session`, and counted some refused calls among their steps."""
    known = old.run.metadata.get("steps") if isinstance(old.run.metadata, dict) else None
    refusals = sum(message["kind"] == "refusal" for message in record.get("messages", ()))
    calls: int = record["metadata"]["steps"] + refusals
    return not old.run.session and isinstance(known, int) and calls >= known


def _supersedes(new: dict[str, Any], written: int, old: StoredRun) -> bool:
    known = old.run.metadata if isinstance(old.run.metadata, dict) else {}
    if not isinstance(known.get("steps"), int) or new["steps"] > known["steps"]:
        return True
    # A fork repeats its parent's tasks, and may stop in the middle of the last.
    if known.get("session") != new.get("session") or known.get("digest") == new["digest"]:
        return False
    # A session may be rewound. But an old copy of its log, or a slower import, is just behind.
    return new["steps"] == known["steps"] or written > microseconds(old.dropped)
