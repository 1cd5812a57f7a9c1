"""All that one home has stored, for holding against its archive."""

from collections.abc import Collection, Iterator

from loopd.record.identity import Identity
from loopd.store.database import Database
from loopd.store.models import DirectiveRow, DropRow, RunRow
from loopd.store.runs import own_pages

PAGE = 5000


def committed_names(db: Database) -> Iterator[str]:
    """In order, and so a day's together."""
    ours = DropRow.select(DropRow.name).where(DropRow.home == db.home_id).order_by(DropRow.name)
    after = ""
    while page := db.rows(ours.where(DropRow.name > after).limit(PAGE)):
        yield from (name for (name,) in page)
        after = page[-1][0]


def strike_off(db: Database, names: list[str]) -> None:
    """These drops have left the archive."""
    strike = DropRow.delete().where(DropRow.home == "", DropRow.name == "")
    db.run_many(strike, [(db.home_id, name) for name in names])


def ranks_of(db: Database, keys: Collection[str]) -> dict[str, str]:
    return dict(db.rows(RunRow.select(RunRow.key, RunRow.rank).where(db.among(RunRow.key, keys))))


def own_identities(db: Database) -> Iterator[Identity]:
    columns = RunRow.select(RunRow.key, RunRow.rank, RunRow.content)
    for keys in filter(None, own_pages(db)):
        yield from map(Identity._make, db.rows(columns.where(db.among(RunRow.key, keys))))


def own_directive_keys(db: Database) -> set[str]:
    ours = DirectiveRow.select(DirectiveRow.key).where(DirectiveRow.home == db.home_id)
    return {key for (key,) in db.rows(ours)}
