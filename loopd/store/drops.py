"""Which archived drops are committed, and the directives that they held."""

from collections.abc import Collection, Container, Iterable

import msgspec
from peewee import EXCLUDED

from loopd.learn.lessons.overrides import StoredDirective
from loopd.record.directives import Directive
from loopd.store.database import Database, insert_into
from loopd.store.holders import note_holders, other_holders
from loopd.store.models import DirectiveRow, DropRow

DIRECTIVES = DirectiveRow.select(DirectiveRow.key, DirectiveRow.at, DirectiveRow.body).order_by(
    DirectiveRow.at, DirectiveRow.key
)
DIRECTIVES_OF_A_KIND = DIRECTIVES.where(DirectiveRow.kind == "")


def mark_committed(db: Database, names: Iterable[str]) -> None:
    db.run_many(insert_into(DropRow, if_new=True), [(db.home_id, name) for name in names])


def committed_among(db: Database, names: Collection[str]) -> set[str]:
    ours = DropRow.select(DropRow.name).where(DropRow.home == db.home_id)
    return {name for (name,) in db.rows(ours.where(db.among(DropRow.name, names)))}


def put_directive(db: Database, given: StoredDirective) -> bool:
    """False if it was there already."""
    known = db.rows(DirectiveRow.select(DirectiveRow.home).where(DirectiveRow.key == given.key))
    if known:
        note_holders(db, {given.key: known[0][0]})
    body = msgspec.json.encode(given.directive)
    kind = given.directive.__struct_config__.tag
    insert = DirectiveRow.insert(key=given.key, home=db.home_id, kind=kind, at=given.at, body=body)
    earlier = EXCLUDED.at < DirectiveRow.at
    db.run(
        insert.on_conflict(
            conflict_target=[DirectiveRow.key],
            preserve=[DirectiveRow.at, DirectiveRow.body],
            where=earlier,
        )
    )
    return not known


def remove_directives(db: Database, keys: list[str]) -> None:
    db.run(DirectiveRow.delete().where(db.among(DirectiveRow.key, keys)))


def keep_directives(db: Database, keys: Container[str]) -> None:
    """Of this home's others, each goes to another home that has it, or else for good."""
    ours = DirectiveRow.select(DirectiveRow.key).where(DirectiveRow.home == db.home_id)
    gone = [key for (key,) in db.rows(ours) if key not in keys]
    heirs = other_holders(db, gone)
    update = DirectiveRow.update(home="").where(DirectiveRow.key == "")
    db.run_many(update, [(home, key) for key, home in heirs.items()])
    remove_directives(db, [key for key in gone if key not in heirs])


def directives(db: Database, *, kind: str | None = None) -> list[StoredDirective]:
    """Oldest first."""
    rows = db.rows(DIRECTIVES_OF_A_KIND, kind) if kind else db.rows(DIRECTIVES)
    return [
        StoredDirective(key, at, msgspec.json.decode(body, type=Directive))
        for key, at, body in rows
    ]
