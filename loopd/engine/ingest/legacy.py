"""Taking in the runs of a database of `loop` 0.1.0, as drops like any other."""

import io
import time
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from msgspec.structs import replace

from loopd.engine.core import Engine, Progress
from loopd.engine.ingest.file import ingest, publish_ingested
from loopd.engine.ingest.legacy_duplicates import is_stored
from loopd.engine.open import open_engine
from loopd.home import Home
from loopd.imports import mark_imported
from loopd.inbox.forgotten import forgotten_keys
from loopd.record.identity import Origin, identify
from loopd.record.old_runs import record_of
from loopd.record.run import Run
from loopd.record.times import read_time
from loopd.store.lookup import runs_with_ids
from loopd.store.old_database import Row, old_runs

DROP_NAME = "loop-0.1.0.jsonl"
# A record with a time or an id has a key that owes nothing to its drop.
ANY_DROP = Origin(0, 0, "", 0, "", DROP_NAME)
UTC_OFFSETS = [timedelta(minutes=m) for m in range(-12 * 60, 14 * 60 + 1, 15)]


class Imported(NamedTuple):
    verdicts: Counter[str]
    faults: list[str]


def import_database(home: Home, path: Path, progress: Progress) -> Imported:
    imported, scopes = Imported(Counter(), []), set[str]()
    with old_runs(path) as (stamp, pages):
        engine = open_engine(home, progress)
        for rows in pages:
            with engine.writing():
                lines = _news(engine, rows, imported.verdicts)
                if lines:
                    drop = io.BytesIO(b"".join(lines))
                    ingested = ingest(engine, drop, DROP_NAME, may_wait=False)
                    imported.verdicts.update(taken.status for taken in ingested.taken)
                    imported.faults.extend(ingested.faults)
                    scopes |= ingested.scopes
    publish_ingested(engine, scopes)
    mark_imported(home, path, stamp)
    return imported


def _news(engine: Engine, rows: list[Row], passed_over: Counter[str]) -> list[bytes]:
    """The rows that the archive lacks, as JSON lines. The others are counted."""
    offset, limits = time.localtime().tm_gmtoff, engine.limits
    read = [record_of(row, offset, limits) for row in rows]
    keys = [identify(record, run, ANY_DROP, 0).key for record, run in read]
    ids = [run.id or key for (_, run), key in zip(read, keys, strict=True)]
    namesakes = runs_with_ids(engine.db, ids)
    forgotten = forgotten_keys(engine.home.archive)
    lines = []
    for (record, run), key, name in zip(read, keys, ids, strict=True):
        if is_stored(run, key, namesakes.get(name, [])):
            passed_over["already stored"] += 1
        elif forgotten and not forgotten.isdisjoint(_keys_in_any_zone(record, run)):
            passed_over["forgotten"] += 1
        else:
            lines.append(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
    return lines


def _keys_in_any_zone(record: dict[str, Any], run: Run) -> Iterator[str]:
    """A time with no zone gives another key once the clocks have changed."""
    written = record.get("timestamp")
    in_utc = read_time(written, utc_offset=0)
    yield identify(record, run, ANY_DROP, 0).key
    if in_utc and in_utc != read_time(written, utc_offset=3600):
        for offset in UTC_OFFSETS:
            yield identify(record, replace(run, timestamp=in_utc - offset), ANY_DROP, 0).key
