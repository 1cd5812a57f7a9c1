"""Which archived drops the stored runs came from."""

from collections.abc import Collection, Iterator

from loopd.store.database import Database
from loopd.store.models import DropRow, RunRow


def ranks_of(db: Database, keys: Collection[str]) -> dict[str, str]:
    return dict(db.rows(RunRow.select(RunRow.key, RunRow.rank).where(db.among(RunRow.key, keys))))


def unmark_committed(db: Database, name: str) -> None:
    db.run(DropRow.delete().where(DropRow.home == db.home_id, DropRow.name == name))


def committed_names(db: Database) -> Iterator[str]:
    ours = DropRow.select(DropRow.name).where(DropRow.home == db.home_id).order_by(DropRow.name)
    after = ""
    while page := db.rows(ours.where(DropRow.name > after).limit(5000)):
        yield from (name for (name,) in page)
        after = page[-1][0]
