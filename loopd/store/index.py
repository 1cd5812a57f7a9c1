"""The entries and tallies that are kept in step with the runs."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from operator import add
from typing import NamedTuple

from peewee import EXCLUDED, fn

from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.activity import summary_of
from loopd.learn.lessons.kinds import keys_of
from loopd.learn.stats.totals import DAY, Totals
from loopd.store.conclusions import mark_stale
from loopd.store.database import Database, insert_into
from loopd.store.models import Entry, Tally

SCOPE, PROJECT, PATTERN, LESSON, CLAIM = "scope", "project", "pattern", "lesson", "claim"
# The tags that import made up: those that bring a run into a brief, and those that do not.
MADE_UP, HIDDEN = "made up", "hidden"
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
TIMES = Entry.select(Entry.at).where(Entry.kind == "", Entry.name == "", Entry.at <= 0).limit(1)
ENDS = TIMES.order_by(Entry.at), TIMES.order_by(Entry.at.desc())


class Indexed(NamedTuple):
    facts: Facts
    encoded: bytes
    home: str


def reindex(db: Database, removed: list[Indexed], added: list[Indexed]) -> None:
    touched: set[tuple[str, str, str]] = set()
    db.run_many(DELETE_ENTRY, [e[:4] for run in removed for e in _entries(run.facts, touched)])
    # Facts from an earlier miner may have had entries that this one would not give them.
    insert = insert_into(Entry, if_new=True)
    db.run_many(insert, [entry for run in added for entry in _entries(run.facts, touched)])
    mark_stale(db, touched)

    changes: dict[tuple[str, int, str, str], list[Totals]] = defaultdict(list)
    for sign, runs in ((-1, removed), (1, added)):
        for facts, encoded, home in runs:
            change = Totals.of(facts, zlib.crc32(encoded), sign)
            for kind, names in ((SCOPE, facts.scopes), (PATTERN, facts.patterns)):
                for name in names:
                    changes[kind, ALL_TIME, name, home].append(change)
                    changes[kind, facts.at // DAY, name, home].append(change)
            if facts.project:
                changes[PROJECT, ALL_TIME, facts.project, home].append(change)
    rows = [(*row, *map(sum, zip(*each, strict=True))) for row, each in changes.items()]
    db.run_many(ADD_TO_TALLY, rows)
    if removed:
        db.run_many(DELETE_EMPTY_TALLY, [(*row, 0) for row in changes])


def totals(db: Database, kind: str, names: list[str] | None = None) -> dict[str, Totals]:
    """All-time totals by name."""
    query = Tally.select(Tally.name, *map(fn.SUM, SUMS))
    query = query.where(Tally.kind == kind, Tally.day == ALL_TIME).group_by(Tally.name)
    # A home of release 0.2.0 adds nothing to a project's tally, yet forgetting its run subtracts.
    query = query.having(fn.SUM(Tally.runs) > 0)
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
    first, last = (db.rows(end, kind, name, until, 1) for end in ENDS)
    return (first[0][0], last[0][0]) if first and last else None


def observations_in(scope: str) -> str:
    """The kind of the entries that lead from a key to its runs in this scope."""
    return LESSON if scope == GENERAL else f"{LESSON} in {scope}"


def _entries(
    facts: Facts, touched: set[tuple[str, str, str]]
) -> Iterator[tuple[str, str, int, str, str]]:
    at, run, summary, keys = facts.at, facts.key, summary_of(facts), keys_of(facts)
    for scope in facts.scopes:
        yield SCOPE, scope, at, run, summary
        observations = observations_in(scope)
        for kind, key in keys:
            touched.add((key, kind, scope))
            yield observations, key, at, run, ""
    for name in facts.patterns:
        yield PATTERN, name, at, run, ""
    for task in {task for task, *_ in facts.claims}:
        yield CLAIM, task, at, run, ""
    for tag in facts.made_up:
        yield HIDDEN if tag in facts.hidden else MADE_UP, tag, at, run, ""
