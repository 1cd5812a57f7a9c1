"""The table of insights."""

from peewee import BigIntegerField, BlobField, BooleanField, Database, Model, TextField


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


def up(migrator: object, db: Database) -> None:
    with db.bind_ctx([InsightRow]):
        db.create_tables([InsightRow])
