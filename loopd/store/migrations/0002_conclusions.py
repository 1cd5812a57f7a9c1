"""Lessons are concluded a key at a time, and kept. These models are a frozen copy."""

import zlib
from collections import defaultdict
from contextlib import suppress
from operator import add

import msgspec
from peewee import (
    BigIntegerField,
    BlobField,
    CompositeKey,
    Database,
    Model,
    SqliteDatabase,
    TextField,
)

ALL_TIME = -(10**9)
RUNS = "SELECT number, home, facts FROM run WHERE number > %s ORDER BY number LIMIT 500"
TALLY = """INSERT INTO tally (kind, day, name, home, runs, successes, failures, unknown, timed,
    seconds, checksum) VALUES ('project', %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)"""


class OldFacts(msgspec.Struct):
    outcome: str
    project: str = ""
    seconds: int | None = None


class ConclusionRow(Model):
    key = TextField()
    kind = TextField()
    scope = TextField()
    shelf = TextField()
    at = BigIntegerField()
    body = BlobField()

    class Meta:
        table_name = "conclusion"
        primary_key = CompositeKey("key", "kind", "scope")
        indexes = ((("shelf", "scope", "at", "key"), False),)


class AcrossRow(Model):
    scope = TextField(primary_key=True)
    stamp = TextField()
    digest = BigIntegerField()
    body = BlobField()

    class Meta:
        table_name = "across_keys"


def up(migrator: object, db: Database) -> None:
    with db.bind_ctx([ConclusionRow, AcrossRow]):
        db.create_tables([ConclusionRow, AcrossRow], safe=False)
    db.execute_sql("ALTER TABLE entry ADD COLUMN summary TEXT NOT NULL DEFAULT ''")
    # A home's own database is emptied and filled again after this.
    if not isinstance(db, SqliteDatabase):
        _tally_projects(db)


def _tally_projects(db: Database) -> None:
    """Projects had no tallies, and a run that is replaced or removed is taken off its project's."""
    sums: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0] * 7)
    after = 0
    while page := db.execute_sql(RUNS, [after]).fetchall():
        for _, home, encoded in page:
            # A damaged run is for its home's rebuild to find.
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                run = msgspec.json.decode(encoded, type=OldFacts)
                outcomes = (run.outcome == each for each in ("success", "failure", "unknown"))
                its = 1, *outcomes, run.seconds is not None, run.seconds or 0, zlib.crc32(encoded)
                sums[run.project, home] = list(map(add, sums[run.project, home], its))
        after = page[-1][0]
    for (project, home), totals in sums.items():
        if project:
            db.execute_sql(TALLY, [ALL_TIME, project, home, *totals])
