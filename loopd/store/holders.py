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
    """An id of this home's kin that nobody claims is one that it had itself, before it moved."""
    query = Holder.select(Holder.key, Holder.home).order_by(Holder.key, Holder.home)
    rows = db.rows(query.where(db.among(Holder.key, keys), Holder.home != db.home_id))
    kin = {home for _, home in rows if are_kin(home, db.home_id)}
    former = {home for home in kin if not place_claimed(db, home)}
    return {key: home for key, home in rows if home not in former}


def place_claimed(db: Database, home_id: str = "") -> str | None:
    """A hash of the host and the folder from which this id was last used."""
    return db.recall(f"place {home_id or db.home_id}", str)


def claim_id(db: Database, place: str) -> None:
    db.remember(f"place {db.home_id}", place)


def hold_nothing(db: Database) -> None:
    db.run(Holder.delete().where(Holder.home == db.home_id))
