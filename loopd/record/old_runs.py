"""A row of `loop` 0.1.0 as a record, and whether another record is the same run."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import orjson

from loopd.errors import LoopdError
from loopd.record.drop import understand
from loopd.record.framing import Limits
from loopd.record.run import Run
from loopd.record.times import read_time

# Marks an imported run, and holds what its row said that the record's own keys cannot.
FROM_LOOP = "from_loop"
JSON_COLUMNS = ("tools_used", "files_touched", "tags", "metadata")
CHECKS = ("tests_passed", "lint_passed")
TEXTS = ("id", "task", "outcome", "error_message", "agent", "model")
FIELDS = (*TEXTS, "duration_seconds", *CHECKS, *JSON_COLUMNS)
# The old tool read the clock for a missing timestamp, and then SQLite did for created_at.
DEFAULT_LAG = timedelta(seconds=10)
_BEYOND_64_BITS = re.compile(r"\d{19}")


def record_of(row: dict[str, Any], utc_offset: int, limits: Limits) -> tuple[dict[str, Any], Run]:
    """The record to archive, and the run that it will be read as."""
    for record in _wordings(row, limits):
        if run := run_of(record, utc_offset, limits):
            return record, run
    raise LoopdError(
        f"The old run {row['id']!r} is beyond the limits", cure="Raise `max_depth` in config.toml"
    )


def run_of(record: dict[str, Any], utc_offset: int, limits: Limits) -> Run | None:
    try:
        run, _ = understand(record, utc_offset, limits)
    except LoopdError:
        return None
    return run if isinstance(run, Run) else None


def as_the_old_tool_read(record: dict[str, Any]) -> dict[str, Any]:
    return {k.lower(): v for k, v in record.items() if k.lower() in (*FIELDS, "timestamp")}


def provenance(run: Run) -> dict[str, Any]:
    """Empty for a run that was not imported."""
    kept = run.extra.get(FROM_LOOP)
    return kept if isinstance(kept, dict) else {}


def first_stored(run: Run) -> datetime | None:
    """When the old tool stored it."""
    return read_time(provenance(run).get("created_at"), utc_offset=0)


def say_the_same(one: Run, other: Run) -> bool:
    """In all that the old tool kept, but for the time."""
    return all(getattr(one, field) == getattr(other, field) for field in FIELDS)


def may_have_had_no_time(run: Run) -> bool:
    stored = first_stored(run)
    return bool(stored and run.timestamp and abs(stored - run.timestamp) <= DEFAULT_LAG)


def _wordings(row: dict[str, Any], limits: Limits) -> Iterator[dict[str, Any]]:
    """The row as it stands, and then with more and more of what intake would refuse set aside."""
    kept = {name: row[name] for name in ("created_at", "timestamp")}
    record = {name: row[name] for name in TEXTS} | {"duration_seconds": row["duration_s"]}
    record |= {name: {0: False, 1: True}.get(row[name], row[name]) for name in CHECKS}
    if read_time(row["timestamp"], utc_offset=0):
        record["timestamp"] = row["timestamp"]
    elif created := read_time(row["created_at"], utc_offset=0):
        record["timestamp"] = created.isoformat()
    for name in JSON_COLUMNS:
        record[name], is_whole = _decoded(row[name])
        if not is_whole:
            kept[name] = row[name]
    record = {name: value for name, value in record.items() if value not in (None, "", [], {})}
    record = {"outcome": "unknown"} | record
    yield record | {FROM_LOOP: kept}

    tags = record.get("tags")
    for name, stand_in in (
        ("tags", tags[: limits.tags] if isinstance(tags, list) else tags),
        ("task", row["task"] if str(row["task"] or "").strip() else "(no task)"),
        *((name, None) for name in reversed(JSON_COLUMNS)),
        ("task", "(no task)"),
    ):
        if record.get(name) != stand_in:
            record, kept = record | {name: stand_in}, kept | {name: row[name]}
            yield record | {FROM_LOOP: kept}


def _decoded(text: object) -> tuple[Any, bool]:
    """A JSON column's value, and whether that is all that its text said."""
    if not isinstance(text, str) or not text:
        return text, True
    try:
        return orjson.loads(text), not _BEYOND_64_BITS.search(text)
    except orjson.JSONDecodeError:
        return text, False
