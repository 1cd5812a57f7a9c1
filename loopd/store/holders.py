"""Records that several homes have archived. A row has one owner, and outlives the owner's copy."""

from collections.abc import Mapping

from loopd.store.database import Database, insert_into
from loopd.store.models import Holder


def are_kin(one: str, other: str) -> bool:
    """Whether two ids are those of a home and of its copy, or of one home before it moved."""
    return one.partition("@")[0] == other.partition("@")[0]


def note_holders(db: Database, owners: Mapping[str, str]) -> None:
    """This home has the records with these keys too."""
    theirs = [(key, owner) for key, owner in owners.items() if owner != db.home_id]
    rows = [*theirs, *((key, db.home_id) for key, _ in theirs)]
    db.run_many(insert_into(Holder, if_new=True), rows)


def other_holders(db: Database, keys: list[str]) -> dict[str, str]:
    query = Holder.select(Holder.key, Holder.home).order_by(Holder.key, Holder.home)
    return dict(db.rows(query.where(db.among(Holder.key, keys), Holder.home != db.home_id)))


def hold_nothing(db: Database) -> None:
    db.run(Holder.delete().where(Holder.home == db.home_id))
