"""The first schema. These models are a frozen copy: later changes go in later scripts."""

from peewee import (
    AutoField,
    BigIntegerField,
    BlobField,
    BooleanField,
    CompositeKey,
    Database,
    IntegerField,
    Model,
    SqliteDatabase,
    TextField,
)


class RunRow(Model):
    number = AutoField()
    key = TextField(unique=True)
    id = TextField(index=True)
    home = TextField()
    rank = TextField()
    content = TextField()
    at = BigIntegerField()
    dropped = BigIntegerField()
    outcome = TextField()
    agent = TextField()
    task_key = TextField()
    retry = BooleanField()
    facts = BlobField()
    record = BlobField()
    actions = BlobField()

    class Meta:
        table_name = "run"
        indexes = ((("task_key", "at", "key"), False),)


class Entry(Model):
    kind = TextField()
    name = TextField()
    at = BigIntegerField()
    key = TextField()

    class Meta:
        primary_key = CompositeKey("kind", "name", "at", "key")


class Tally(Model):
    kind = TextField()
    day = IntegerField()
    name = TextField()
    home = TextField()
    runs = BigIntegerField()
    successes = BigIntegerField()
    failures = BigIntegerField()
    unknown = BigIntegerField()
    timed = BigIntegerField()
    seconds = BigIntegerField()
    checksum = BigIntegerField()

    class Meta:
        primary_key = CompositeKey("kind", "day", "name", "home")


class DirectiveRow(Model):
    key = TextField(primary_key=True)
    home = TextField()
    kind = TextField(index=True)
    at = BigIntegerField()
    body = BlobField()

    class Meta:
        table_name = "directive"


class DropRow(Model):
    home = TextField()
    name = TextField()

    class Meta:
        table_name = "committed_drop"
        primary_key = CompositeKey("home", "name")


class Memo(Model):
    name = TextField(primary_key=True)
    value = BlobField()


class Holder(Model):
    key = TextField()
    home = TextField()

    class Meta:
        primary_key = CompositeKey("key", "home")


class Forgotten(Model):
    key = TextField(primary_key=True)
    traces = TextField()


class InsightRow(Model):
    id = TextField(primary_key=True)
    cadence = TextField()
    holds = BooleanField()
    created = BigIntegerField()
    updated = BigIntegerField()
    expires = BigIntegerField()
    body = BlobField()

    class Meta:
        table_name = "insight"


SQLITE = [
    "CREATE VIRTUAL TABLE search USING fts5"
    "(task, errors, notes, labels, tokenize='porter unicode61 remove_diacritics 2')"
]
POSTGRES = [
    "CREATE TABLE search (rowid bigint PRIMARY KEY, words tsvector NOT NULL)",
    "CREATE INDEX search_words ON search USING gin (words)",
    # The built-in `english` leaves out words such as "down", "out" and "up".
    "DROP TEXT SEARCH DICTIONARY IF EXISTS loopd CASCADE",
    "CREATE TEXT SEARCH DICTIONARY loopd (TEMPLATE = snowball, LANGUAGE = english)",
    "CREATE TEXT SEARCH CONFIGURATION loopd (COPY = english)",
    "ALTER TEXT SEARCH CONFIGURATION loopd ALTER MAPPING REPLACE english_stem WITH loopd",
    "CREATE TABLE loopd_version (schema integer NOT NULL, miner integer NOT NULL)",
]


def up(migrator: object, db: Database) -> None:
    is_sqlite = isinstance(db, SqliteDatabase)
    for table in (Entry, Tally, DropRow):
        table._meta.without_rowid = is_sqlite
    tables = [RunRow, Entry, Tally, DirectiveRow, DropRow, Holder, Forgotten, Memo, InsightRow]
    with db.bind_ctx(tables):
        db.create_tables(tables, safe=False)
    for statement in SQLITE if is_sqlite else POSTGRES:
        db.execute_sql(statement)
