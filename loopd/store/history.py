"""Questions about all of history, answered from the index of entries."""

from collections.abc import Collection, Iterator

from peewee import ValuesList, fn

from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts
from loopd.store.database import Database
from loopd.store.encoding import decode_facts
from loopd.store.index import LESSON, SCOPE
from loopd.store.models import Entry, RunRow

PAGE = 500


def first_seen(db: Database, lessons: Collection[str]) -> dict[str, int]:
    """When each was first met. GROUP BY would read every entry; this seeks one a lesson."""
    names = [(name,) for name in lessons]
    found: dict[str, int | None] = {}
    for start in range(0, len(names), PAGE):
        wanted = ValuesList(names[start : start + PAGE]).alias("wanted")
        its = Entry.select(fn.MIN(Entry.at)).where(
            Entry.kind == LESSON, Entry.name == wanted.c.column1
        )
        found.update(db.rows(wanted.select(wanted.c.column1, its)))
    return {name: at for name, at in found.items() if at is not None}


def count_during(db: Database, kind: str, name: str, times: range) -> int:
    count: int = db.rows(Entry.select(fn.COUNT(Entry.at)).where(_during(kind, name, times)))[0][0]
    return count


def facts_during(db: Database, times: range, most: int) -> list[Facts]:
    """Newest first."""
    joined = Entry.select(RunRow.facts).join(RunRow, on=RunRow.key == Entry.key)
    query = joined.where(_during(SCOPE, GENERAL, times)).order_by(Entry.at.desc(), Entry.key.desc())
    return [decode_facts(facts) for (facts,) in db.rows(query.limit(most))]


def last_stored(db: Database, most: int) -> Iterator[Facts]:
    """The runs that were stored last, a page at a time."""
    query = RunRow.select(RunRow.number, RunRow.facts).order_by(RunRow.number.desc())
    below = 2**62
    while most > 0 and (page := db.rows(query.where(RunRow.number < below).limit(min(most, PAGE)))):
        yield from (decode_facts(facts) for _, facts in page)
        below, most = page[-1][0], most - len(page)


def _during(kind: str, name: str, times: range) -> object:
    within = Entry.at.between(times.start, times.stop - 1)
    return (Entry.kind == kind) & (Entry.name == name) & within
