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
        without_rowid = True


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
        without_rowid = True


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
        without_rowid = True


class Memo(Model):
    name = TextField(primary_key=True)
    value = BlobField()


def up(migrator: object, db: Database) -> None:
    tables = [RunRow, Entry, Tally, DirectiveRow, DropRow, Memo]
    with db.bind_ctx(tables):
        db.create_tables(tables)
