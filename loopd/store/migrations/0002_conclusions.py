"""Lessons are concluded a key at a time, and kept. These models are a frozen copy."""

from peewee import BigIntegerField, BlobField, CompositeKey, Database, Model, TextField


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
