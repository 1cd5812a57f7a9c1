"""Reading runs back."""

from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace
from peewee import chunked

from loopd.home import GENERAL
from loopd.learn.facts import Facts
from loopd.record.identity import moment
from loopd.record.run import Action, Run
from loopd.store.database import Database
from loopd.store.index import SCOPE
from loopd.store.models import Entry, RunRow
from loopd.store.runs import decode_facts, decode_run

WHOLE = (RunRow.record, RunRow.facts, RunRow.dropped)
NEWEST_FIRST = (Entry.at.desc(), Entry.key.desc())


class StoredRun(NamedTuple):
    run: Run
    facts: Facts
    dropped: datetime


def newest_facts(
    db: Database, kind: str, name: str, most: int, *, until: int | None = None
) -> list[Facts]:
    query = _newest(kind, name, RunRow.facts).limit(most)
    if until is not None:
        query = query.where(Entry.at <= until)
    return [decode_facts(facts) for (facts,) in db.rows(query)]


def latest_facts(db: Database, most: int) -> list[Facts]:
    """Of the runs that were stored last, whenever they ran."""
    query = RunRow.select(RunRow.facts).order_by(RunRow.number.desc()).limit(most)
    return [decode_facts(facts) for (facts,) in db.rows(query)]


def newest_runs(db: Database, *, most: int | None, outcome: str | None = None) -> list[StoredRun]:
    query = _newest(SCOPE, GENERAL, *WHOLE).limit(most)
    if outcome:
        query = query.where(RunRow.outcome == outcome)
    return [_stored(*row) for row in db.rows(query)]


def runs_named(db: Database, name: str) -> list[StoredRun]:
    """The run with this key, or the runs with this id, newest first and with their actions."""
    query = RunRow.select(*WHOLE, RunRow.actions).order_by(RunRow.at.desc(), RunRow.key.desc())
    rows = db.rows(query.where(RunRow.key == name)) or db.rows(query.where(RunRow.id == name))
    return [_stored(*row) for row in rows]


def ids_of(db: Database, keys: list[str]) -> dict[str, str]:
    query = RunRow.select(RunRow.key, RunRow.id)
    return {
        k: i for some in chunked(keys, 500) for k, i in db.rows(query.where(RunRow.key.in_(some)))
    }


def _newest(kind: str, name: str, *columns: Any) -> Any:
    joined = Entry.select(*columns).join(RunRow, on=RunRow.key == Entry.key)
    return joined.where(Entry.kind == kind, Entry.name == name).order_by(*NEWEST_FIRST)


def _stored(record: bytes, facts: bytes, dropped: int, actions: bytes = b"[]") -> StoredRun:
    run = replace(decode_run(record), actions=msgspec.json.decode(actions, type=tuple[Action, ...]))
    return StoredRun(run, decode_facts(facts), moment(dropped))
