"""The entries and tallies that are kept in step with the runs."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from operator import add
from typing import NamedTuple

from peewee import EXCLUDED, fn

from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.notes import note_id
from loopd.learn.stats.totals import DAY, Totals
from loopd.store.database import Database, insert_into
from loopd.store.models import Entry, Tally

SCOPE, PATTERN, LESSON, CLAIM = "scope", "pattern", "lesson", "claim"
ALL_TIME = -(10**9)
SUMS = [getattr(Tally, name) for name in Totals._fields]
DELETE_ENTRY = Entry.delete().where(
    Entry.kind == "", Entry.name == "", Entry.at == 0, Entry.key == ""
)
ADD_TO_TALLY = insert_into(Tally).on_conflict(
    conflict_target=[Tally.kind, Tally.day, Tally.name, Tally.home],
    update={field: add(field, getattr(EXCLUDED, field.name)) for field in SUMS},
)
DELETE_EMPTY_TALLY = Tally.delete().where(
    Tally.kind == "", Tally.day == 0, Tally.name == "", Tally.home == "", Tally.runs == 0
)


class Indexed(NamedTuple):
    facts: Facts
    encoded: bytes
    home: str


def reindex(db: Database, removed: list[Indexed], added: list[Indexed]) -> None:
    db.run_many(DELETE_ENTRY, [entry for run in removed for entry in _entries(run.facts)])
    # Facts from an earlier miner may have had entries that this one would not give them.
    insert = insert_into(Entry, if_new=True)
    db.run_many(insert, [entry for run in added for entry in _entries(run.facts)])

    changes: dict[tuple[str, int, str, str], list[Totals]] = defaultdict(list)
    for sign, runs in ((-1, removed), (1, added)):
        for facts, encoded, home in runs:
            change = Totals.of(facts, zlib.crc32(encoded), sign)
            for kind, names in ((SCOPE, facts.scopes), (PATTERN, facts.patterns)):
                for name in names:
                    changes[kind, ALL_TIME, name, home].append(change)
                    changes[kind, facts.at // DAY, name, home].append(change)
    rows = [(*row, *map(sum, zip(*each, strict=True))) for row, each in changes.items()]
    db.run_many(ADD_TO_TALLY, rows)
    if removed:
        db.run_many(DELETE_EMPTY_TALLY, [(*row, 0) for row in changes])


def totals(db: Database, kind: str, names: list[str] | None = None) -> dict[str, Totals]:
    """All-time totals by name."""
    query = Tally.select(Tally.name, *map(fn.SUM, SUMS))
    query = query.where(Tally.kind == kind, Tally.day == ALL_TIME).group_by(Tally.name)
    if names is not None:
        query = query.where(Tally.name.in_(names))
    return {name: Totals(*sums) for name, *sums in db.rows(query.order_by(Tally.name))}


def all_runs(db: Database) -> Totals:
    return totals(db, SCOPE, [GENERAL]).get(GENERAL, Totals())


def own_runs(db: Database) -> int:
    general = Tally.select(Tally.runs).where(Tally.kind == SCOPE, Tally.name == GENERAL)
    rows = db.rows(general.where(Tally.day == ALL_TIME, Tally.home == db.home_id))
    return sum(runs for (runs,) in rows)


def daily_totals(db: Database, names: list[str], days: range) -> dict[str, dict[int, Totals]]:
    """Each scope's totals by day, with days counted from 1970."""
    query = (
        Tally.select(Tally.name, Tally.day, *map(fn.SUM, SUMS))
        .where(Tally.kind == SCOPE, Tally.day.in_(list(days)), Tally.name.in_(names))
        .group_by(Tally.name, Tally.day)
        .order_by(Tally.name, Tally.day)
    )
    found: dict[str, dict[int, Totals]] = {name: {} for name in names}
    for name, day, *sums in db.rows(query):
        found[name][day] = Totals(*sums)
    return found


def first_and_last(
    db: Database, kind: str, name: str, *, until: int = 2**62
) -> tuple[int, int] | None:
    times = Entry.select(Entry.at).where(Entry.kind == kind, Entry.name == name, Entry.at <= until)
    first, last = (db.rows(times.order_by(order).limit(1)) for order in (Entry.at, Entry.at.desc()))
    return (first[0][0], last[0][0]) if first and last else None


def _entries(facts: Facts) -> Iterator[tuple[str, str, int, str]]:
    lessons = {lesson_id("pitfall", error.signature) for error in facts.errors}
    lessons.update(map(note_id, facts.notes))
    claimed = {task for task, *_ in facts.claims}
    by_kind = {SCOPE: facts.scopes, PATTERN: facts.patterns, LESSON: lessons, CLAIM: claimed}
    for kind, names in by_kind.items():
        for name in names:
            yield kind, name, facts.at, facts.key
