"""Which archived drops are committed, and the directives that they held."""

from collections.abc import Iterable

import msgspec
from peewee import EXCLUDED

from loopd.learn.guidance import Given
from loopd.record.directives import Directive
from loopd.store.database import Database, insert_into
from loopd.store.models import DirectiveRow, DropRow


def mark_committed(db: Database, names: Iterable[str]) -> None:
    db.run_many(insert_into(DropRow).on_conflict_ignore(), [(db.home_id, name) for name in names])


def committed_on(db: Database, day: str) -> set[str]:
    that_day = DropRow.name.between(f"{day}/", f"{day}0")
    query = DropRow.select(DropRow.name).where(DropRow.home == db.home_id, that_day)
    return {name for (name,) in db.rows(query)}


def put_directive(db: Database, given: Given) -> bool:
    """False if it was there already."""
    known = db.rows(DirectiveRow.select(DirectiveRow.key).where(DirectiveRow.key == given.key))
    body = msgspec.json.encode(given.directive)
    kind = given.directive.__struct_config__.tag
    insert = DirectiveRow.insert(key=given.key, home=db.home_id, kind=kind, at=given.at, body=body)
    earlier = EXCLUDED.at < DirectiveRow.at
    db.run(
        insert.on_conflict(
            conflict_target=[DirectiveRow.key], preserve=[DirectiveRow.at], where=earlier
        )
    )
    return not known


def remove_directives(db: Database, keys: list[str]) -> None:
    db.run(DirectiveRow.delete().where(DirectiveRow.key.in_(keys)))


def directives(db: Database, *, kind: str | None = None) -> list[Given]:
    """Oldest first."""
    columns = DirectiveRow.select(DirectiveRow.key, DirectiveRow.at, DirectiveRow.body)
    if kind:
        columns = columns.where(DirectiveRow.kind == kind)
    rows = db.rows(columns.order_by(DirectiveRow.at, DirectiveRow.key))
    return [Given(key, at, msgspec.json.decode(body, type=Directive)) for key, at, body in rows]
