"""The full-text index of runs. The rules are forgotten, so that a rebuild fills it."""

from peewee import Database


def up(migrator: object, db: Database) -> None:
    db.execute_sql(
        "CREATE VIRTUAL TABLE search USING fts5"
        "(task, errors, notes, labels, tokenize='porter unicode61 remove_diacritics 2')"
    )
    db.execute_sql("DELETE FROM memo WHERE name LIKE 'rules %'")
